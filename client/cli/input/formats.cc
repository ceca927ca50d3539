#include "client/cli/input/formats.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/foreign_formats.h"
#include "client/cli/input/stream_formats.h"
#include "client/cli/input/table/workbook.h"

namespace lowdim::cli {
namespace {

// Returns null unless the file is a table or a matrix that is not read from start to end.
std::unique_ptr<Reader> MakeContainerReader(ByteStream& stream, const InputOptions& options,
                                            const ExpectedInput& expected) {
  const Container container = ContainerOf(stream.Peek(8));
  TableOptions table = options.table;
  if (expected.kind == v1::INPUT_KIND_TEXT && table.text_column.empty()) table.text_column = "text";
  if (container == Container::kArrow) {
    CheckFormatFlags(options, "");
    return MakeArrowReader(stream.SeekablePath(), options.unpack_limit, table, expected);
  }
  if (container == Container::kHdf5) {
    CheckFormatFlags(options, "--array");
    return MakeHdf5Reader(stream.SeekablePath(), options, expected);
  }
  if (container != Container::kZip) return nullptr;
  const ZipArchive archive(stream.SeekablePath(), options.unpack_limit);
  if (archive.Has(kWorkbookEntry)) {
    CheckFormatFlags(options, "--sheet");
    return MakeSheetReader(archive, options, table, expected);
  }
  if (!std::ranges::all_of(archive.names(), [](auto& name) { return name.ends_with(".npy"); }))
    RefuseForeignArchive(archive.names());
  CheckFormatFlags(options, "--array");
  return MakeNpzReader(archive, options, expected);
}

}  // namespace

std::unique_ptr<Reader> MakeReader(const InputOptions& options, const ExpectedInput& expected,
                                   std::unique_ptr<ByteStream>& stream) {
  if (options.path.empty()) {
    CheckNoTableFlags(options.table, "--text");
    return MakeArgumentsReader(options.texts);
  }
  if (std::error_code left_to_the_stream;
      !std::filesystem::is_directory(options.path, left_to_the_stream)) {
    if (!options.excluded.empty()) throw Failure("--exclude applies only to a folder");
    stream = std::make_unique<ByteStream>(options.path, options.unpack_limit);
    std::unique_ptr<Reader> reader = MakeContainerReader(*stream, options, expected);
    return reader != nullptr ? std::move(reader) : MakeStreamReader(*stream, options, expected);
  }
  CheckFormatFlags(options, "");
  if (options.lines) throw Failure("--lines applies to a file, not to a folder");
  if (std::unique_ptr<Reader> cells = MakeCellFolderReader(options, expected)) return cells;
  CheckNoTableFlags(options.table, "a folder");
  return MakeFolderReader(options, expected.kind);
}

}  // namespace lowdim::cli
