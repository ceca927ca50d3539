#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "client/cli/output/destination.h"

namespace lowdim::cli {

// Rows of cells under a header, as an aligned table or as CSV. Text stays text in both: it cannot
// steer a terminal, and a spreadsheet will not run it as a formula. In any other format it
// writes nothing.
class Grid {
 public:
  Grid(Destination& destination, Format format, std::vector<std::string> header);

  // Cells beyond the header's are dropped.
  void AddRow(std::vector<std::string> cells);
  // Writes the rows added so far. A table's columns are aligned over them, and never narrow again.
  void Flush();

 private:
  void WriteAligned();
  void WriteCsv();

  Destination& destination_;
  Format format_;
  std::vector<std::vector<std::string>> rows_;
  std::vector<size_t> widths_;
};

}  // namespace lowdim::cli
