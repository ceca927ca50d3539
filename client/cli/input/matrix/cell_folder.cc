// Cell Ranger writes counts as a folder of three files, each perhaps gzipped: a Matrix Market file
// with a column for each cell, the cells' barcodes, and the genes.
#include <fmt/core.h>

#include <filesystem>

#include "client/cli/input/matrix/annotated_matrix.h"

namespace lowdim::cli {
namespace {

std::string FileIn(const std::string& folder, std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    for (const char* ending : {"", ".gz"}) {
      std::string path = fmt::format("{}/{}{}", folder, name, ending);
      if (std::error_code missing; std::filesystem::exists(path, missing)) return path;
    }
  }
  return "";
}

std::vector<std::string> FirstCells(const std::string& path) {
  std::vector<std::string> cells;
  ByteStream stream(path);
  for (Line line; stream.ReadNonBlankLine(line);)
    cells.push_back(line.text.substr(0, line.text.find('\t')));
  return cells;
}

}  // namespace

std::unique_ptr<Reader> MakeCellFolderReader(const InputOptions& options,
                                             const ExpectedInput& expected) {
  const std::string matrix = FileIn(options.path, {"matrix.mtx"});
  const std::string barcodes = FileIn(options.path, {"barcodes.tsv"});
  const std::string genes = FileIn(options.path, {"features.tsv", "genes.tsv"});
  if (matrix.empty() || barcodes.empty() || genes.empty()) return nullptr;
  AnnotatedMatrix file{.format = "Cell Ranger's folder",
                       .row_names = FirstCells(barcodes),
                       .column_names = FirstCells(genes),
                       .is_of_cells = true};
  const auto stream = std::make_shared<ByteStream>(matrix, options.unpack_limit);
  MatrixShape shape;
  file.matrix = MakeMatrixMarketReader(*stream, true, &shape);
  file.matrix->Keep(stream);
  file.rows = shape.rows;
  file.columns = shape.columns;
  return MakeAnnotatedReader(std::move(file), options, expected);
}

}  // namespace lowdim::cli
