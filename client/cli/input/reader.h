#pragma once

#include <string>
#include <vector>

#include "lowdim/v1/records.pb.h"

namespace lowdim::cli {

// Reads the records of one file format. Rows are finite and all of one length, or it throws a
// Failure that says where they are not.
class Reader {
 public:
  virtual ~Reader() = default;

  // Appends the next row to `values`, and sets what else the file says of it in `record`.
  // Returns false at the end.
  virtual bool Next(std::vector<float>& values, v1::Record& record) = 0;

  // One for each value, or none.
  virtual std::vector<std::string> ColumnNames() const { return {}; }

  // What the file was taken for, such as "comma-separated, header on line 1".
  virtual std::string Describe() const = 0;
};

}  // namespace lowdim::cli
