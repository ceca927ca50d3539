// Reads three layouts of HDF5: AnnData's .h5ad, Cell Ranger's .h5, and plain arrays.
//
// AnnData keeps the matrix in X, and a table each for the rows and the columns in obs and var. Such
// a table is a group with a dataset for each column, or before version 0.7 one dataset of records.
#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "client/cli/input/matrix/annotated_matrix.h"
#include "client/cli/input/matrix/hdf5_node.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

using CellOfRow = std::function<std::string(size_t)>;

class DenseListReader final : public Reader {
 public:
  DenseListReader(NumberList numbers, size_t rows)
      : numbers_(std::move(numbers)), rows_(numbers_.size == 0 ? 0 : rows) {}

  bool Next(DenseValues& values, v1::Record& /*record*/) override {
    if (row_ == rows_) return false;
    for (size_t col = 0; col < numbers_.size / rows_; ++col) {
      const double value = numbers_.next();
      if (!std::isfinite(static_cast<float>(value))) RefuseValue(row_, col, value);
      values.Append(value);
    }
    ++row_;
    return true;
  }

  std::string Describe() const override { return "dense"; }

 private:
  NumberList numbers_;
  size_t rows_;
  size_t row_ = 0;
};

std::string SparseFormatOf(const Hdf5Node& node) {
  const std::string encoding = node.FirstOf("encoding-type");
  if (encoding.ends_with("_matrix")) return encoding.substr(0, encoding.find('_'));
  return node.FirstOf("h5sparse_format");
}

void ReadSparse(const Hdf5Node& node, const std::string& format,
                const std::vector<std::string>& shape, AnnotatedMatrix& file) {
  if (shape.size() != 2 || !absl::SimpleAtoi(shape[0], &file.rows) ||
      !absl::SimpleAtoi(shape[1], &file.columns)) {
    throw Failure("the sparse matrix has no shape");
  }
  file.matrix = MakeSparseReader(format, file.rows, file.columns,
                                 [&](const char* name) { return node[name].Numbers(); });
}

void ReadMatrix(const Hdf5Node& node, AnnotatedMatrix& file) {
  if (node.is_group()) {
    const std::vector<std::string> shape = node.Attribute("shape");
    ReadSparse(node, SparseFormatOf(node), shape.empty() ? node.Attribute("h5sparse_shape") : shape,
               file);
    return;
  }
  NumberList numbers = node.Numbers();
  file.rows = node.shape()[0];
  file.columns = numbers.size / std::max<size_t>(1, file.rows);
  file.matrix = std::make_unique<DenseListReader>(std::move(numbers), file.rows);
}

// Lists the matrices at the top of the file, and in its groups such as "layers".
void FindMatrices(const Hdf5Node& group, const std::string& prefix,
                  std::vector<std::string>& paths) {
  for (const std::string& name : group.Children()) {
    const Hdf5Node node = group[name];
    if (!SparseFormatOf(node).empty() || (node.holds_numbers() && node.shape().size() > 1)) {
      paths.push_back(prefix + name);
    } else if (prefix.empty() && name != "uns" && name != "varm" && name != "varp") {
      FindMatrices(node, name + '/', paths);
    }
  }
}

// A code below 0 is a gap.
CellOfRow Decoded(CellOfRow codes, std::vector<std::string> categories) {
  if (codes == nullptr) return nullptr;
  return [codes = std::move(codes), categories = std::move(categories)](size_t row) {
    int64_t code = 0;
    if (!absl::SimpleAtoi(codes(row), &code) || code >= std::ssize(categories))
      throw Failure("row {} (counting from 0) has a code that is no category's", row);
    return code < 0 ? "" : categories[code];
  };
}

// Returns null unless it is one simple value for each row.
CellOfRow CellsOf(const Hdf5Node& node, size_t rows) {
  if (!node.is_group()) return node.shape() == std::vector{rows} ? node.Cells() : nullptr;
  if (node.Has("codes") && !node["codes"].is_group())
    return Decoded(CellsOf(node["codes"], rows), node["categories"].Texts());
  if (!node.Has("mask") || node["mask"].is_group() || node["values"].is_group()) return nullptr;
  CellOfRow values = CellsOf(node["values"], rows);
  CellOfRow is_gap = CellsOf(node["mask"], rows);
  if (values == nullptr || is_gap == nullptr) return nullptr;
  return [values = std::move(values), is_gap = std::move(is_gap)](size_t row) {
    return is_gap(row) == "true" ? "" : values(row);
  };
}

std::string IndexNameOf(const Hdf5Node& table) {
  if (table.is_group()) return table.FirstOf("_index");
  const std::vector<std::string> members = table.Members();
  return members.empty() ? "" : members[0];
}

std::vector<std::string> IndexOf(const Hdf5Node& table) {
  if (!table.is_group()) return table.Texts(IndexNameOf(table));
  const Hdf5Node index = table[IndexNameOf(table)];
  return index.is_group() ? index["values"].Texts() : index.Texts();
}

void ReadObservations(const Hdf5Node& root, AnnotatedMatrix& file) {
  const Hdf5Node table = root["obs"];
  file.row_names = IndexOf(table);
  if (file.row_names.size() != file.rows) return;  // The reader refuses the file.
  for (const std::string& name :
       table.is_group() ? table.Attribute("column-order") : table.Members()) {
    if (name == IndexNameOf(table)) continue;
    CellOfRow cells = table.is_group() ? CellsOf(table[name], file.rows) : table.Cells(name);
    // Older versions keep a column's categories apart from it.
    for (const std::string& path : {"obs/__categories/" + name, "uns/" + name + "_categories"}) {
      if (root.Has(path) && (!table.is_group() || path.starts_with("obs")))
        cells = Decoded(std::move(cells), root[path].Texts());
    }
    if (cells != nullptr) file.annotations.push_back({name, std::move(cells)});
  }
}

// Its matrix has a column for each cell, so its "csc" is our "csr".
AnnotatedMatrix ReadCellRanger(const Hdf5Node& matrix) {
  AnnotatedMatrix file{.format = "Cell Ranger's HDF5",
                       .row_names = matrix["barcodes"].Texts(),
                       .column_names = matrix["features/id"].Texts(),
                       .is_of_cells = true};
  std::vector<std::string> shape = matrix["shape"].Texts();
  std::ranges::reverse(shape);
  ReadSparse(matrix, "csr", shape, file);
  return file;
}

}  // namespace

std::unique_ptr<Reader> MakeHdf5Reader(const std::string& path, const InputOptions& options,
                                       const ExpectedInput& expected) {
  const Hdf5Node root = Hdf5Node::Open(path, options.unpack_limit);
  if (root.Has("matrix/barcodes") && options.array.empty())
    return MakeAnnotatedReader(ReadCellRanger(root["matrix"]), options, expected);
  std::vector<std::string> matrices;
  FindMatrices(root, "", matrices);
  const std::string name = ChooseArray(matrices, options);
  AnnotatedMatrix file{.is_of_cells = root.Has("obs")};
  file.format = fmt::format("{}, array {}", file.is_of_cells ? "AnnData" : "HDF5", Quoted(name));
  ReadMatrix(root[name], file);
  if (file.is_of_cells) {
    ReadObservations(root, file);
    const std::string genes = name.starts_with("raw") ? name.substr(0, 4) + "var" : "var";
    if (!name.starts_with("obs") && root.Has(genes)) file.column_names = IndexOf(root[genes]);
  }
  for (const std::string& key : file.is_of_cells ? std::vector<std::string>() : root.Children()) {
    if (const CellOfRow cells = CellsOf(root[key], file.rows))
      file.annotations.push_back({key, cells});
  }
  return MakeAnnotatedReader(std::move(file), options, expected);
}

}  // namespace lowdim::cli
