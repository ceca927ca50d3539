#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/features/columns.h"
#include "lowdim/v1/service.pb.h"
#include "server/convert/table_batch.h"

namespace lowdim::server {

// Holds back the first batches of a table's upload, and then decides what each column is. That is
// done once, on the rows in the order that they came: a refit or a fold could no longer tell a row
// counter from a measurement.
class TableHead {
 public:
  TableHead(const v1::FitHeader& header, const Limits& limits);

  // `rules` count the rows from the start of the upload.
  Status Add(const v1::FitBatch& batch, const BatchRules& rules);
  size_t rows() const { return rows_; }
  bool is_full() const;
  const std::deque<v1::FitBatch>& batches() const { return batches_; }

  struct Verdict {
    Columns columns;
    InputKind kind;  // Numbers without gaps are kept as dense vectors, which take less room.
  };
  StatusOr<Verdict> Judge() const;

 private:
  Status AddName(const std::string& name);
  ColumnType TypeOf(size_t col, const std::vector<GivenCell>& cells, size_t rows) const;

  const Limits& limits_;
  bool takes_counts_;
  std::set<std::string> features_;
  std::set<std::string> categories_;
  std::vector<std::string> names_;  // They are in the header's order, and then in order of name.
  std::map<std::string, size_t> place_of_;
  std::deque<v1::FitBatch> batches_;
  std::vector<TableBatch> tables_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
};

}  // namespace lowdim::server
