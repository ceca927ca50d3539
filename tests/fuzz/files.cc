#include <absl/strings/str_split.h>
#include <zip.h>

#include <cstdlib>
#include <fstream>

#include "client/cli/arguments/filter_parser.h"
#include "client/cli/failure.h"
#include "client/cli/input/input.h"
#include "client/cli/input/judgements.h"
#include "core/base/utf8.h"
#include "core/features/image/decoder.h"
#include "core/features/text/passages.h"
#include "server/convert/filter.h"
#include "server/convert/markup.h"
#include "tests/fuzz/targets.h"
#include "tests/support/temp_folder.h"

namespace lowdim::fuzz {
namespace {

std::string Saved(const char* name, std::string_view start, std::string_view rest) {
  static const test::TempFolder folder;
  std::ofstream(folder.path() / name, std::ios::binary) << start << rest;
  return folder.path() / name;
}

constexpr cli::UnpackLimit kSmall{1 << 20};

std::string Zipped(std::string_view entries) {
  const std::string path = Saved("archive.zip", "", "");
  zip_t* archive = zip_open(path.c_str(), ZIP_TRUNCATE, nullptr);
  for (const absl::string_view entry :
       absl::StrSplit(absl::string_view(entries.data(), entries.size()), "\n--\n")) {
    const std::string name(entry.substr(0, entry.find('\n')));
    const absl::string_view content = entry.substr(std::min(entry.size(), name.size() + 1));
    zip_source_t* source = zip_source_buffer(archive, content.data(), content.size(), 0);
    const zip_int64_t index = zip_file_add(archive, name.c_str(), source, ZIP_FL_OVERWRITE);
    index < 0 ? zip_source_free(source)
              : void(zip_set_file_compression(archive, index, ZIP_CM_STORE, 0));
  }
  if (zip_close(archive) != 0) zip_discard(archive);
  return path;
}

// Any other exception is a fault.
template <typename Work>
void AllowingFailure(const Work& work) {
  try {
    work();
  } catch (const cli::Failure&) {
    return;
  }
}

void ReadAll(const cli::InputOptions& options, const cli::ExpectedInput& expected = {}) {
  AllowingFailure([&] {
    cli::Input input(options, expected);
    for (cli::InputBatch batch; input.Read(64, batch);) {
      const size_t rows = batch.records.size();
      if (batch.columns > 0 && rows > 0 && batch.values.size() != rows * batch.columns)
        std::abort();
    }
    input.Summary();
  });
}

}  // namespace

void Table(std::string_view bytes) {
  const std::string path = Saved("table.csv", "", bytes);
  ReadAll({.path = path});
  ReadAll({.path = path},
          {.kind = v1::INPUT_KIND_VECTOR, .column_names = {"x", "y"}, .columns = 2});
  ReadAll({.path = path}, {.kind = v1::INPUT_KIND_TEXT});
  cli::ExpectedInput table{.kind = v1::INPUT_KIND_TABLE, .column_names = {"x", "day"}};
  for (const auto& [name, type] :
       {std::pair("x", v1::COLUMN_TYPE_NUMBERS), std::pair("day", v1::COLUMN_TYPE_DATES),
        std::pair("y", v1::COLUMN_TYPE_NAMES)}) {
    table.table.emplace_back().set_name(name);
    table.table.back().set_type(type);
  }
  ReadAll({.path = path}, table);
  AllowingFailure([&] { cli::ReadJudgements(path, ""); });
}

void Npy(std::string_view bytes) {
  const std::string path = Saved("array.npy", "\x93NUMPY", bytes);
  ReadAll({.path = path});
  ReadAll({.path = Saved("rows.csv", "", "1,2\n3,4\n"), .labels_path = path});
}

void Idx(std::string_view bytes) {
  const std::string path = Saved("array.idx", {"\0\0", 2}, bytes);
  ReadAll({.path = path});
  ReadAll({.path = Saved("rows.csv", "", "1,2\n3,4\n"), .labels_path = path});
}

void MatrixMarket(std::string_view bytes) {
  // A million empty rows are allowed, and to read them all would slow the fuzzer to a crawl.
  AllowingFailure([&] {
    cli::InputBatch batch;
    cli::Input({.path = Saved("matrix.mtx", "%%MatrixMarket matrix ", bytes)}).Read(1000, batch);
  });
}

void Xlsx(std::string_view bytes) {
  const std::string path = Zipped(bytes);
  ReadAll({.path = path, .unpack_limit = kSmall});
  ReadAll({.path = path, .unpack_limit = kSmall}, {.kind = v1::INPUT_KIND_TEXT});
}

void Npz(std::string_view bytes) {
  AllowingFailure([&] {
    cli::InputBatch batch;
    cli::Input({.path = Zipped(bytes), .unpack_limit = kSmall}).Read(1000, batch);
  });
}

void Image(std::string_view file) {
  constexpr double kMostPixels = 4e6;  // More would slow the fuzzer to a crawl.
  const StatusOr<StoredImage> image = InspectImage(file);
  if (!image.ok() || 1.0 * image->width * image->height > kMostPixels) return;
  for (const ImageShape& shape : {ImageShape{3, 2, false}, ImageShape{4, 5, true}}) {
    std::vector<float> values(shape.values());
    if (!DecodeImage(file, shape, values).ok()) return;
    if (!std::ranges::all_of(values, [](float one) { return one >= 0 && one <= 255; }))
      std::abort();
  }
}

void Markup(std::string_view bytes) {
  if (!IsUtf8(bytes)) return;
  for (const auto read : {server::TextOfHtml, server::TextOfMarkdown}) {
    const std::string text = read(bytes).value_or("");
    if (!std::ranges::all_of(SplitPassages(text, kLeastPassageBytes), IsUtf8)) std::abort();
  }
}

void FilterText(std::string_view bytes) {
  AllowingFailure([&] { server::FilterFromProto(cli::ParseFilter(bytes), {}).IgnoreError(); });
}

}  // namespace lowdim::fuzz
