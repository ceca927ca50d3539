#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "client/cli/input/matrix/array_header.h"
#include "client/cli/input/table/table_rows.h"

namespace lowdim::cli {

// Reads labels from a file of their own, which is a .npy or IDX array, or has one label a line
// under an optional header "label".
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
  RowSplitter splitter_{'\x1F'};  // No text holds this separator, so it only removes quotes.
  size_t count_ = 0;
  size_t numbered_lines_ = 0;
  size_t last_number_ = 0;
};

}  // namespace lowdim::cli
