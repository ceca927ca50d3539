#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "client/cli/input/matrix/sparse_reader.h"
#include "client/cli/input/unpack_limit.h"

namespace lowdim::cli {

// A group or a dataset of an HDF5 file, which stays open as long as any of its nodes. Links to
// other files are not followed.
class Hdf5Node {
 public:
  // Returns the root group. All that is read from the file counts toward the limit.
  static Hdf5Node Open(const std::string& path, const UnpackLimit& limit);

  // A name may be a path such as "raw/X".
  bool Has(const std::string& name) const;
  Hdf5Node operator[](const std::string& name) const;
  bool is_group() const;
  std::vector<std::string> Children() const;

  // These return nothing if there is no such attribute.
  std::vector<std::string> Attribute(const char* name) const;
  std::string FirstOf(const char* attribute) const;

  // The rest is for datasets. One of records has `members`, any of which can be read by its name.
  std::vector<size_t> shape() const;
  bool holds_numbers() const;
  std::vector<std::string> Members() const;
  // Streams all values, row after row.
  NumberList Numbers() const;
  // Loads one axis of strings, numbers or booleans, and returns a function that spells each.
  std::function<std::string(size_t)> Cells(const std::string& member = "") const;
  std::vector<std::string> Texts(const std::string& member = "") const;

 private:
  struct File;

  Hdf5Node(std::shared_ptr<File> file, int64_t id, std::string name);

  std::shared_ptr<File> file_;
  std::shared_ptr<const int64_t> id_;
  std::string name_;
};

}  // namespace lowdim::cli
