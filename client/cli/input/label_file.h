#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "client/cli/input/array_header.h"
#include "client/cli/input/row_splitter.h"

namespace lowdim::cli {

// Labels in a file of their own: one a line under an optional header "label", or a .npy or IDX
// array.
class LabelFile {
 public:
  LabelFile(const std::string& path, const std::string& encoding);

  std::optional<std::string> Next();
  size_t count() const { return count_; }

 private:
  std::optional<std::string> NextInArray(const ArrayHeader& array);
  std::optional<std::string> NextLine();
  void CheckNotNumbered(const Line& line);

  ByteStream stream_;
  std::optional<ArrayHeader> array_;
  RowSplitter splitter_{'\x1F'};  // Only undoes quotes: no text holds this separator.
  size_t count_ = 0;
  size_t numbered_lines_ = 0;
  size_t last_number_ = 0;
};

}  // namespace lowdim::cli
