#pragma once

#include <optional>
#include <string>

#include "client/cli/commands/session.h"
#include "client/cli/input/input.h"

namespace lowdim::cli {

// Input for a model that exists: read as the kind that it takes, with columns in its order.
class ModelInput {
 public:
  ModelInput(const v1::Model& model, const InputOptions& options, Session& session);

  // Shows the progress so far, and reads the next batch. Returns false at the end.
  bool NextBatch(size_t max_rows);
  InputBatch& batch() { return batch_; }
  const InputBatch& batch() const { return batch_; }
  std::string Summary() const { return input_.Summary(); }

 private:
  Messages& messages_;
  v1::InputKind kind_;
  size_t columns_;
  Input input_;
  InputBatch batch_;
};

// Counts the rows that a reply set aside, for one warning at the end.
class RowErrorTally {
 public:
  void Add(const std::string& id, const v1::RowError& error);
  // `outcome` is what became of them, such as "had no answer".
  void Warn(std::string_view outcome, Messages& messages) const;

 private:
  size_t count_ = 0;
  std::string first_;
};

}  // namespace lowdim::cli
