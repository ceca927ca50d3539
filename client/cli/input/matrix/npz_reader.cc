// An .npz file is a zip archive of .npy arrays: a user's own, or the parts of one sparse matrix.
#include <map>
#include <utility>

#include "client/cli/input/matrix/annotated_matrix.h"
#include "client/cli/input/matrix/sparse_reader.h"
#include "client/cli/input/zip_archive.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

struct ArchivedArray {
  ArchivedArray(const ZipArchive& archive, const std::string& name)
      : stream(archive.Open(name + ".npy")), header(WithErrorPrefix("array " + Quoted(name), [&] {
          const std::optional<ArrayHeader> found = ReadArrayHeader(*stream);
          if (!found) throw Failure("it is not a .npy array");
          return *found;
        })) {
    archive.CheckUnpacked(1.0 * header.rows * header.columns * header.type.bytes);
  }

  // The checksum is tested only at the entry's end.
  std::string_view ReadWhole() const {
    const size_t size = header.rows * header.columns * header.type.bytes;
    stream->Peek(size + 1);
    return ReadArrayBytes(*stream, size, header, 0);
  }

  std::shared_ptr<ByteStream> stream;
  ArrayHeader header;
};

NumberList NumbersOf(const ArchivedArray& array) {
  if (array.header.type.is_text()) throw Failure("the sparse matrix holds text, not numbers");
  return {array.header.rows * array.header.columns, [array] {
            array.stream->Peek(array.header.type.bytes + 1);
            return static_cast<double>(array.header.type.ToNumber(
                ReadArrayBytes(*array.stream, array.header.type.bytes, array.header, 0).data()));
          }};
}

AnnotatedMatrix ReadSparseNpz(const ZipArchive& archive) {
  const ArchivedArray format(archive, "format");
  const NumberList shape = NumbersOf({archive, "shape"});
  if (shape.size != 2 || !format.header.type.is_text())
    throw Failure("the sparse array is not a matrix");
  const double rows = shape.next();
  const double columns = shape.next();
  AnnotatedMatrix file;
  file.matrix = MakeSparseReader(format.header.type.ToText(format.ReadWhole()), rows, columns,
                                 [&](const char* name) { return NumbersOf({archive, name}); });
  file.format = "NumPy archive, " + file.matrix->Describe();
  file.rows = static_cast<size_t>(rows);
  return file;
}

AnnotatedMatrix ReadDenseNpz(const ZipArchive& archive, const InputOptions& options) {
  std::vector<std::string> matrices;
  std::map<std::string, size_t> lists;
  for (const std::string& entry : archive.names()) {
    const std::string name = entry.substr(0, entry.rfind('.'));
    const ArrayHeader header = ArchivedArray(archive, name).header;
    if (header.columns > 1 && !header.type.is_text()) matrices.push_back(name);
    if (header.columns == 1 && header.axes > 0) lists[name] = header.rows;
  }
  const std::string name = ChooseArray(matrices, options);
  const ArchivedArray array(archive, name);
  AnnotatedMatrix file{.format = "NumPy archive, array " + Quoted(name),
                       .rows = array.header.rows,
                       .matrix = MakeArrayReader(*array.stream, array.header)};
  file.matrix->Keep(array.stream);
  for (const auto& [key, rows] : lists) {
    if (rows != file.rows) continue;
    const ArchivedArray list(archive, key);
    file.annotations.push_back(
        {key, [type = list.header.type, bytes = std::string(list.ReadWhole())](size_t row) {
           return type.ToText(std::string_view(bytes).substr(row * type.bytes, type.bytes));
         }});
  }
  return file;
}

}  // namespace

std::unique_ptr<Reader> MakeNpzReader(const ZipArchive& archive, const InputOptions& options,
                                      const ExpectedInput& expected) {
  const bool is_sparse = archive.Has("format.npy") && archive.Has("shape.npy");
  return MakeAnnotatedReader(is_sparse ? ReadSparseNpz(archive) : ReadDenseNpz(archive, options),
                             options, expected);
}

}  // namespace lowdim::cli
