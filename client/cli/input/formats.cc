#include "client/cli/input/formats.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>

#include "client/cli/failure.h"
#include "client/cli/input/binary_readers.h"
#include "client/cli/input/file_readers.h"
#include "client/cli/input/jsonl_reader.h"
#include "client/cli/input/row_splitter.h"
#include "client/cli/input/table_reader.h"
#include "client/cli/input/text_table_reader.h"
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

std::string FileName(const std::string& path) {
  return path == "-" ? "" : std::filesystem::path(path).filename().string();
}

// For standard input, which has no name to tell a table by.
bool BeginsWithTextHeader(ByteStream& stream) {
  const std::string_view start = stream.Peek(1024);
  Line line{.text = std::string(start.substr(0, start.find_first_of("\r\n")))};
  if (line.text.starts_with(kByteOrderMark)) line.text.erase(0, kByteOrderMark.size());
  return line.text.size() < start.size() &&
         std::ranges::any_of(
             std::string_view(",;\t|"),
             [&](char separator) { return HasCell(SplitPlainly(line, separator), "text"); });
}

// Null for a text file. Only .fvecs has no mark of its own, and goes by its name.
std::unique_ptr<Reader> MakeBinaryReader(ByteStream& stream, const std::string& path,
                                         v1::InputKind expected) {
  // For a model of images, the server says what is wrong with a file that is none.
  if (expected == v1::INPUT_KIND_IMAGE || BeginsAsImage(stream.Peek(1024))) {
    return MakeWholeFileReader(stream, true, FileName(path));
  }
  if (HasExtension(path, ".fvecs")) return MakeFvecsReader(stream);
  if (const auto header = ReadArrayHeader(stream)) return MakeArrayReader(stream, *header);
  if (stream.Peek(4) == "PK\x03\x04") {
    throw Failure("this is a zip archive, such as .npz or .xlsx; save it with np.save, or as CSV");
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<Reader> MakeFileReader(ByteStream& stream, const InputOptions& options,
                                       const ExpectedInput& expected) {
  const std::string& path = options.path;
  TableOptions table = options.table;
  if (std::unique_ptr<Reader> reader = MakeBinaryReader(stream, path, expected.kind)) {
    CheckNoTableFlags(table, "this binary file");
    return reader;
  }
  stream.DecodeFrom(options.encoding);
  if (options.lines) {
    CheckNoTableFlags(table, "--lines");
    return MakeLinesReader(stream);
  }
  const std::string start = FirstVisibleBytes(stream);
  const bool wants_texts = expected.kind == v1::INPUT_KIND_TEXT;
  if (HasExtension(path, ".jsonl") || start.starts_with("{\"")) {
    const std::string text_key = std::exchange(table.text_column, "");
    CheckNoTableFlags(table, "JSON Lines");
    return MakeJsonlReader(stream, text_key.empty() && wants_texts ? "text" : text_key);
  }
  if (start.starts_with("[[") || start.starts_with("[{")) {
    throw Failure("this is one JSON array; write JSON Lines, with one object on each line");
  }
  if (wants_texts && table.text_column.empty()) {
    const bool is_table = HasExtension(path, ".csv") || HasExtension(path, ".tsv") ||
                          (path == "-" && BeginsWithTextHeader(stream));
    if (table == TableOptions() && !is_table) {
      return MakeWholeFileReader(stream, false, FileName(path));
    }
    table.text_column = "text";
  }
  return table.text_column.empty() ? MakeTableReader(stream, table, expected.column_names)
                                   : MakeTextTableReader(stream, table);
}

void CheckNoTableFlags(const TableOptions& options, std::string_view what) {
  if (options == TableOptions()) return;
  throw Failure("flags about columns, headers and separators apply only to tables, not to {}",
                what);
}

}  // namespace lowdim::cli
