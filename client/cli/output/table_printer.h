#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/output/destination.h"
#include "client/cli/output/parquet_writer.h"

namespace lowdim::cli {

// Writes rows under a header as an aligned table, as CSV or as Parquet, and nothing in other
// formats. Text is escaped so that it cannot steer a terminal or run as a formula in a spreadsheet.
class TablePrinter {
 public:
  TablePrinter(Destination& destination, Format format, const std::vector<OutputColumn>& header);

  // Cells beyond the header's are dropped.
  void AddRow(std::vector<std::string> cells);
  // Writes the rows added so far. A table's columns are aligned over them, and never narrow again.
  void Flush();
  // Ends a file of Parquet. Other formats need no end.
  void Finish();

 private:
  void WriteAligned();

  Destination& destination_;
  Format format_;
  std::vector<std::vector<std::string>> rows_;
  std::vector<size_t> widths_;
  std::optional<ParquetWriter> parquet_;
};

}  // namespace lowdim::cli
