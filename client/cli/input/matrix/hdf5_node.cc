#include "client/cli/input/matrix/hdf5_node.h"

#include <hdf5.h>

#include <array>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <utility>

#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

template <typename Result>
Result Checked(Result result) {
  if (result < 0) throw Failure("the HDF5 file is damaged or cut short");
  return result;
}

// Owns anything that HDF5 has opened.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(Checked(id)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  hid_t id_;
};

// Reads values of a type in memory into a buffer.
using ReadValues = std::function<void(hid_t type, void* buffer)>;

std::vector<std::string> ReadStrings(hid_t stored, size_t count, const ReadValues& read) {
  const Handle type(H5Tcopy(stored));
  std::vector<std::string> strings;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(count);
    read(type, static_cast<void*>(pointers.data()));
    for (char* pointer : pointers) {
      strings.emplace_back(pointer == nullptr ? "" : pointer);
      H5free_memory(pointer);
    }
    return strings;
  }
  const size_t width = H5Tget_size(type);
  std::string bytes(count * width, '\0');
  read(type, bytes.data());
  for (size_t i = 0; i < count; ++i)
    strings.emplace_back(&bytes[i * width], strnlen(&bytes[i * width], width));
  return strings;
}

template <typename Number, typename Spell>
std::function<std::string(size_t)> ReadNumbers(hid_t type, size_t count, const ReadValues& read,
                                               const Spell& spell) {
  std::vector<Number> numbers(count);
  read(type, numbers.data());
  return
      [numbers = std::move(numbers), spell](size_t i) -> std::string { return spell(numbers[i]); };
}

// Returns null for values of any other type, such as arrays.
std::function<std::string(size_t)> ReadCells(hid_t stored, size_t count, const ReadValues& read) {
  const auto plainly = [](auto one) { return std::isnan(one) ? "" : fmt::format("{}", one); };
  switch (H5Tget_class(stored)) {
    case H5T_STRING:
      return [strings = ReadStrings(stored, count, read)](size_t i) { return strings[i]; };
    case H5T_ENUM:  // h5py saves booleans so.
      return ReadNumbers<int8_t>(H5T_NATIVE_INT8, count, read,
                                 [](int8_t one) { return one != 0 ? "true" : "false"; });
    case H5T_INTEGER:
      if (H5Tget_sign(stored) == H5T_SGN_NONE)
        return ReadNumbers<uint64_t>(H5T_NATIVE_UINT64, count, read, plainly);
      return ReadNumbers<int64_t>(H5T_NATIVE_INT64, count, read, plainly);
    case H5T_FLOAT:
      if (H5Tget_size(stored) <= sizeof(float))
        return ReadNumbers<float>(H5T_NATIVE_FLOAT, count, read, plainly);
      return ReadNumbers<double>(H5T_NATIVE_DOUBLE, count, read, plainly);
    default:
      return nullptr;
  }
}

// Returns how many rows one chunk of the dataset spans, and its size in bytes.
std::pair<size_t, double> ChunkOf(hid_t dataset, const std::string& name) {
  const Handle layout(H5Dget_create_plist(dataset));
  if (H5Pget_external_count(layout) != 0 || H5Pget_layout(layout) == H5D_VIRTUAL)
    throw Failure("{} is stored in other files", Quoted(name));
  if (H5Pall_filters_avail(layout) <= 0)
    throw Failure("{} is compressed in a way that cannot be read; save it with gzip", Quoted(name));
  std::array<hsize_t, H5S_MAX_RANK> sides = {1};
  const int axes =
      H5Pget_layout(layout) == H5D_CHUNKED ? H5Pget_chunk(layout, H5S_MAX_RANK, sides.data()) : 0;
  auto bytes = static_cast<double>(H5Tget_size(Handle(H5Dget_type(dataset))));
  for (int axis = 0; axis < axes; ++axis) bytes *= static_cast<double>(sides[axis]);
  return {std::max<size_t>(1, sides[0]), bytes};
}

}  // namespace

struct Hdf5Node::File {
  void Count(double bytes) { limit.Check(unpacked += bytes, size); }

  UnpackLimit limit;
  uint64_t size;
  double unpacked = 0;
};

Hdf5Node::Hdf5Node(std::shared_ptr<File> file, int64_t id, std::string name)
    : file_(std::move(file)),
      id_(new hid_t(Checked(id)),
          [](const hid_t* one) { H5Idec_ref(*std::unique_ptr<const hid_t>(one)); }),
      name_(std::move(name)) {}

Hdf5Node Hdf5Node::Open(const std::string& path, const UnpackLimit& limit) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  H5PLset_loading_state(0);  // A file must not choose a plug-in to load.
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, false, true);  // A notebook may have the file open.
  const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
  return {std::make_shared<File>(limit, std::filesystem::file_size(path)),
          H5Oopen(file, "/", H5P_DEFAULT), ""};
}

bool Hdf5Node::Has(const std::string& name) const {
  if (!is_group()) return false;
  const std::string first = name.substr(0, name.find('/'));
  H5L_info_t link;
  if (first.empty() || H5Lget_info(*id_, first.c_str(), &link, H5P_DEFAULT) < 0 ||
      link.type != H5L_TYPE_HARD) {
    return false;
  }
  return first == name || (*this)[first].Has(name.substr(first.size() + 1));
}

Hdf5Node Hdf5Node::operator[](const std::string& name) const {
  const std::string path = name_.empty() ? name : name_ + '/' + name;
  if (!Has(name)) throw Failure("it has no {}", Quoted(path));
  return {file_, H5Oopen(*id_, name.c_str(), H5P_DEFAULT), path};
}

bool Hdf5Node::is_group() const { return H5Iget_type(*id_) == H5I_GROUP; }

std::vector<std::string> Hdf5Node::Children() const {
  std::vector<std::string> names;
  if (!is_group()) return names;
  const auto add = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* list) {
    if (link->type == H5L_TYPE_HARD)
      static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  Checked(H5Literate(*id_, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
  return names;
}

std::vector<std::string> Hdf5Node::Attribute(const char* name) const {
  if (H5Aexists(*id_, name) <= 0) return {};
  const Handle attribute(H5Aopen(*id_, name, H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  const size_t count = Checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))));
  file_->Count(static_cast<double>(count) * (sizeof(std::string) + H5Tget_size(type)));
  if (count == 0) return {};
  const auto cell = ReadCells(type, count, [&](hid_t in_memory, void* buffer) {
    Checked(H5Aread(attribute, in_memory, buffer));
  });
  std::vector<std::string> texts;
  for (size_t i = 0; i < count && cell; ++i) texts.push_back(cell(i));
  return texts;
}

std::string Hdf5Node::FirstOf(const char* attribute) const {
  const std::vector<std::string> texts = Attribute(attribute);
  return texts.empty() ? "" : texts[0];
}

std::vector<size_t> Hdf5Node::shape() const {
  if (H5Iget_type(*id_) != H5I_DATASET) return {};
  std::array<hsize_t, H5S_MAX_RANK> sides = {};
  const int axes =
      Checked(H5Sget_simple_extent_dims(Handle(H5Dget_space(*id_)), sides.data(), nullptr));
  return {sides.begin(), sides.begin() + axes};
}

bool Hdf5Node::holds_numbers() const {
  if (shape().empty()) return false;
  const H5T_class_t kind = H5Tget_class(Handle(H5Dget_type(*id_)));
  return kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM;
}

std::vector<std::string> Hdf5Node::Members() const {
  std::vector<std::string> names;
  if (shape().empty()) return names;
  const Handle type(H5Dget_type(*id_));
  for (int i = 0; H5Tget_class(type) == H5T_COMPOUND && i < H5Tget_nmembers(type); ++i) {
    char* name = H5Tget_member_name(type, i);
    names.emplace_back(name == nullptr ? "" : name);
    H5free_memory(name);
  }
  return names;
}

NumberList Hdf5Node::Numbers() const {
  if (!holds_numbers()) throw Failure("{} does not hold numbers", Quoted(name_));
  const std::vector<size_t> sides = shape();
  double row_size = 1;
  for (size_t axis = 1; axis < sides.size(); ++axis) row_size *= static_cast<double>(sides[axis]);
  const auto [chunk_rows, chunk_bytes] = ChunkOf(*id_, name_);
  // Each value counts as a float at least, which is what it becomes.
  file_->Count(chunk_bytes + std::max<double>(1, sides[0]) * row_size *
                                 std::max(sizeof(float), H5Tget_size(Handle(H5Dget_type(*id_)))));
  // A block ends with a chunk, so that none is unpacked twice, unless that would make it too large.
  constexpr double kBlockValues = 1 << 20;
  auto block_rows = static_cast<size_t>(std::ceil(kBlockValues / std::max(1.0, row_size)));
  block_rows = std::min((block_rows + chunk_rows - 1) / chunk_rows * chunk_rows, 32 * block_rows);
  return {
      static_cast<size_t>(row_size) * sides[0],
      [node = *this, sides, width = static_cast<size_t>(row_size), block_rows,
       block = std::vector<double>(), next = size_t{0}, row = size_t{0}]() mutable {
        if (next < block.size()) return block[next++];
        std::vector<hsize_t> start(sides.size());
        std::vector<hsize_t> count(sides.begin(), sides.end());
        start[0] = row;
        count[0] = std::min(block_rows, sides[0] - row);
        row += count[0];
        block.resize(count[0] * width);
        if (block.empty()) throw Failure("{} is cut short", Quoted(node.name_));
        const Handle chosen(H5Dget_space(*node.id_));
        Checked(H5Sselect_hyperslab(chosen, H5S_SELECT_SET, start.data(), nullptr, count.data(),
                                    nullptr));
        const Handle all(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
        Checked(H5Dread(*node.id_, H5T_NATIVE_DOUBLE, all, chosen, H5P_DEFAULT, block.data()));
        next = 1;
        return block[0];
      }};
}

std::function<std::string(size_t)> Hdf5Node::Cells(const std::string& member) const {
  const std::vector<size_t> sides = shape();
  if (sides.size() != 1) return nullptr;
  const Handle whole(H5Dget_type(*id_));
  const Handle type(member.empty() ? H5Tcopy(whole)
                                   : H5Tget_member_type(whole, Checked(H5Tget_member_index(
                                                                   whole, member.c_str()))));
  const size_t each = H5Tget_size(type) + (H5Tget_class(type) == H5T_STRING ? 32 : 8);
  file_->Count(static_cast<double>(sides[0]) * each + ChunkOf(*id_, name_).second);
  return ReadCells(type, sides[0], [&](hid_t in_memory, void* buffer) {
    const Handle wanted(member.empty() ? H5Tcopy(in_memory)
                                       : H5Tcreate(H5T_COMPOUND, H5Tget_size(in_memory)));
    if (!member.empty()) Checked(H5Tinsert(wanted, member.c_str(), 0, in_memory));
    if (sides[0] > 0) Checked(H5Dread(*id_, wanted, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer));
  });
}

std::vector<std::string> Hdf5Node::Texts(const std::string& member) const {
  const auto cell = Cells(member);
  if (cell == nullptr) throw Failure("{} is not a list of names", Quoted(name_));
  std::vector<std::string> texts(shape()[0]);
  for (size_t i = 0; i < texts.size(); ++i) texts[i] = cell(i);
  return texts;
}

}  // namespace lowdim::cli
