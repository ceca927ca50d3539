#include "client/cli/input/stream_formats.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/foreign_formats.h"
#include "client/cli/input/table/table_rows.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

bool HasExtension(const std::string& path, const std::string& extension) {
  const std::string lower = absl::AsciiStrToLower(path);
  return lower.ends_with(extension) || lower.ends_with(extension + ".gz");
}

std::string FirstVisibleBytes(ByteStream& stream) {
  constexpr std::string_view kSpaceOrByteOrderMark = "\xEF\xBB\xBF \t\r\n";
  std::string start(stream.Peek(1024));
  std::erase_if(start,
                [&](char c) { return kSpaceOrByteOrderMark.find(c) != std::string_view::npos; });
  return start;
}

bool IsMostlyNumbers(std::string_view text) {
  const auto is_of_number = [](char byte) {
    return std::string_view("0123456789+-.,;").find(byte) != std::string_view::npos;
  };
  return std::cmp_greater(2 * std::ranges::count_if(text, is_of_number), text.size());
}

std::string FileName(const InputOptions& options) {
  if (options.path == "-" || !options.is_named) return "";
  return std::filesystem::path(options.path).filename().string();
}

// Standard input has no extension, so only a header with a "text" column shows it to be a table.
bool BeginsWithTextHeader(ByteStream& stream) {
  const std::string_view start = stream.Peek(1024);
  Line line{.text = std::string(start.substr(0, start.find_first_of("\r\n")))};
  if (line.text.starts_with(kByteOrderMark)) line.text.erase(0, kByteOrderMark.size());
  return line.text.size() < start.size() &&
         std::ranges::any_of(
             std::string_view(",;\t|"),
             [&](char separator) { return HasCell(SplitPlainly(line, separator), "text"); });
}

// Returns null if the file is in no other binary format. Formats are known by their first bytes,
// except .fvecs and its kin, which have no signature.
std::unique_ptr<Reader> MakeBinaryReader(ByteStream& stream, const InputOptions& options,
                                         v1::InputKind expected) {
  const std::string& path = options.path;
  // A model of images is sent any file, because the server can best say what is wrong with it.
  const bool is_array = HasExtension(path, ".npy");
  if ((expected == v1::INPUT_KIND_IMAGE && !is_array) || BeginsAsImage(stream.Peek(1024))) {
    return MakeWholeFileReader(stream, true, FileName(options));
  }
  for (const auto& [extension, type] :
       {std::pair(".fvecs", ElementType{'f', 4}), std::pair(".ivecs", ElementType{'i', 4}),
        std::pair(".bvecs", ElementType{'u', 1})}) {
    if (HasExtension(path, extension)) return MakeVecsReader(stream, extension, type);
  }
  if (const auto header = ReadArrayHeader(stream)) return MakeArrayReader(stream, *header);
  RefuseForeignFormat(stream.Peek(1024));
  return nullptr;
}

[[noreturn]] void RefuseOverHttp(std::string_view format) {
  throw Failure("this is {}, which only the command line reads; use that, or send CSV", format);
}

void RefuseUnstreamed(std::string_view start) {
  const Container container = ContainerOf(start);
  if (container == Container::kArrow) RefuseOverHttp("Parquet or Arrow");
  if (container == Container::kHdf5) RefuseOverHttp("HDF5");
  if (container == Container::kZip) RefuseOverHttp("a workbook or another zip archive");
  if (start.starts_with("\x1F\x8B")) RefuseOverHttp("gzip");
}

}  // namespace

Container ContainerOf(std::string_view start) {
  using namespace std::string_view_literals;
  if (start.starts_with("PAR1\x15") || start.starts_with("ARROW1\0"sv) ||
      start.starts_with("\xFF\xFF\xFF\xFF")) {
    return Container::kArrow;
  }
  if (start.starts_with("\x89HDF")) return Container::kHdf5;
  return start.starts_with("PK\x03\x04") ? Container::kZip : Container::kNone;
}

void CheckNoTableFlags(const TableOptions& options, std::string_view what) {
  if (options == TableOptions()) return;
  throw Failure("flags about columns, headers and separators apply only to tables, not to {}",
                what);
}

void CheckFormatFlags(const InputOptions& options, std::string_view allowed) {
  if (!options.sheet.empty() && allowed != "--sheet")
    throw Failure("--sheet applies only to .xlsx files");
  if (!options.array.empty() && allowed != "--array")
    throw Failure("--array applies only to .npz and HDF5 files");
  if (options.transposes && allowed != "--transpose")
    throw Failure("--transpose applies only to Matrix Market files");
}

std::unique_ptr<Reader> MakeStreamReader(ByteStream& stream, const InputOptions& options,
                                         const ExpectedInput& expected) {
  const std::string& path = options.path;
  TableOptions table = options.table;
  if (options.only_streamed) RefuseUnstreamed(stream.Peek(8));
  if (std::unique_ptr<Reader> reader = MakeBinaryReader(stream, options, expected.kind)) {
    CheckFormatFlags(options, "");
    CheckNoTableFlags(table, "this binary file");
    return reader;
  }
  stream.DecodeFrom(options.encoding);
  const std::string start = FirstVisibleBytes(stream);
  const bool is_matrix =
      EqualsIgnoringCase(start.substr(0, kMatrixMarketBanner.size()), kMatrixMarketBanner);
  CheckFormatFlags(options, is_matrix ? "--transpose" : "");
  if (options.lines) {
    CheckNoTableFlags(table, "--lines");
    return MakeLinesReader(stream);
  }
  if (is_matrix) {
    if (options.only_streamed) RefuseOverHttp("Matrix Market");
    CheckNoTableFlags(table, "Matrix Market");
    return MakeMatrixMarketReader(stream, options.transposes);
  }
  const bool is_prose = MarkupOf(path) != v1::MARKUP_UNSPECIFIED || options.markup ||
                        (expected.is_blank && HasExtension(path, ".txt") &&
                         table == TableOptions() && !IsMostlyNumbers(start));
  const bool wants_texts = expected.kind == v1::INPUT_KIND_TEXT ||
                           (expected.kind == v1::INPUT_KIND_UNSPECIFIED && is_prose);
  const bool has_markup = MarkupOf(path) != v1::MARKUP_UNSPECIFIED;
  if (HasExtension(path, ".jsonl") || (start.starts_with("{\"") && !has_markup)) {
    if (!wants_texts && table.text_column.empty()) {
      if (std::unique_ptr<Reader> rows = MakeJsonTableReader(stream, table, expected)) return rows;
    }
    const std::string text_key = std::exchange(table.text_column, "");
    std::vector<std::string> ignored_keys = std::exchange(table.ignored_columns, {});
    CheckNoTableFlags(table, "JSON Lines");
    return MakeJsonlReader(stream, text_key.empty() && wants_texts ? "text" : text_key, expected,
                           std::move(ignored_keys));
  }
  if ((start.starts_with("[[") || start.starts_with("[{")) && !has_markup) {
    throw Failure("this is one JSON array; write JSON Lines, with one object on each line");
  }
  if (wants_texts && table.text_column.empty()) {
    const bool is_table = HasExtension(path, ".csv") || HasExtension(path, ".tsv") ||
                          (path == "-" && BeginsWithTextHeader(stream));
    if (table == TableOptions() && !is_table) {
      return MakeWholeFileReader(stream, false, FileName(options));
    }
    table.text_column = "text";
  }
  return MakeTableReader(stream, table, expected);
}

}  // namespace lowdim::cli
