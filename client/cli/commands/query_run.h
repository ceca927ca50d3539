#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/commands/session.h"
#include "client/cli/input/input.h"
#include "client/cli/output/grid.h"

namespace lowdim::cli {

// What embed, classify and search share: reading batches, holding them to one version of the
// model, and writing a row of output for each row of input.
class QueryRun {
 public:
  QueryRun(const v1::Model& model, const InputOptions& input, const std::string& output_path,
           Format format, Session& session);

  Format format() const { return format_; }
  Destination& out() { return out_; }
  const InputBatch& batch() const { return batch_; }

  // Writes what the last batch left, and reads the next. Returns false at the end.
  bool NextBatch(size_t max_rows);

  // Takes the reply to the current batch.
  template <typename Response>
  Response Accept(absl::StatusOr<Response> reply) {
    Response response = session_.Check(std::move(reply));
    Accept(response.version(), response.row_errors());
    return response;
  }

  // Why this row of the batch has no answer, or null.
  const v1::RowError* ErrorOf(size_t row) const { return errors_[row] ? &*errors_[row] : nullptr; }

  // The grid, for a table or CSV. The first call gives it its header.
  Grid& GridWith(const std::vector<std::string>& header);

  // Commits the output, and says what was read and what had no answer.
  void Finish();

 private:
  void Accept(uint64_t version, const google::protobuf::RepeatedPtrField<v1::RowError>& errors);

  Session& session_;
  size_t input_size_;
  Format format_;
  Input input_;
  Destination out_;
  std::optional<Grid> grid_;
  InputBatch batch_;
  std::optional<uint64_t> version_;
  std::vector<std::optional<v1::RowError>> errors_;
  size_t unanswered_ = 0;
  std::string first_unanswered_;
};

}  // namespace lowdim::cli
