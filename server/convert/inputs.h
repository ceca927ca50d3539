// The inputs of a request's records, of whatever kind.
#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <utility>
#include <vector>

#include "core/features/records.h"
#include "server/convert/vectors.h"

namespace lowdim::server {

// Checks the limits on a text, a sparse vector or an image. It reads only an image's header.
Status CheckInput(Input input, InputKind kind, const Limits& limits);

// Notes in `columns` what the first of a model's records shows: the size of sparse vectors, or that
// of the vectors beside texts. Returns the kind of input, if that settles it.
StatusOr<std::optional<InputKind>> NoteFirstRecord(const Repeated<v1::Record>& records,
                                                   const v1::PackedMatrix* packed, Columns& columns,
                                                   const Limits& limits);

// A request's inputs, checked: of one kind, well formed, and within the limits. It may point into
// the request.
class InputBatch {
 public:
  // `packed` is null if the request has none. Without a `kind`, the first row sets it.
  static StatusOr<InputBatch> From(const Repeated<v1::Record>& records,
                                   const v1::PackedMatrix* packed, std::optional<InputKind> kind,
                                   const BatchRules& rules, const Limits& limits);

  InputKind kind() const { return kind_; }
  size_t size() const { return inputs_.size(); }
  Input operator[](size_t row) const { return inputs_[row]; }

  // Returns the bytes that it takes beside the request.
  size_t own_bytes() const { return own_bytes_ + (owned_ ? owned_->bytes().size() : 0); }

  void SetEncoding(size_t row, std::vector<float> encoding);

  InputList Copy() const;
  // Moves out the cells of a table's row that are no features.
  Metadata TakeMetadata(size_t row) {
    return metadata_.empty() ? Metadata() : std::move(metadata_[row]);
  }

 private:
  explicit InputBatch(InputKind kind) : kind_(kind) {}

  explicit InputBatch(InputList owned);

  static StatusOr<InputBatch> OfKind(const Repeated<v1::Record>& records,
                                     const v1::PackedMatrix* packed, InputKind kind,
                                     const BatchRules& rules, const Limits& limits);
  static StatusOr<InputBatch> OfTable(const Repeated<v1::Record>& records,
                                      const v1::PackedMatrix* packed, InputKind kind,
                                      const BatchRules& rules, const Limits& limits);
  static StatusOr<InputBatch> WithVectors(const Repeated<v1::Record>& records,
                                          const v1::PackedMatrix* packed, InputKind kind,
                                          const BatchRules& rules, const Limits& limits);
  Status Add(const v1::Record& record, size_t sparse_size, const Limits& limits);
  Status AddWithVector(const v1::Record& record, std::optional<Input> vector,
                       const BatchRules& rules, const Limits& limits);
  Status ReadMarkup(v1::Markup markup, const Limits& limits);
  StatusOr<InputBatch> AsSparse(const BatchRules& rules) const;
  StatusOr<InputBatch> AsDense(const BatchRules& rules, const Limits& limits) const;

  InputKind kind_;
  std::vector<Input> inputs_;
  // These own the data of the inputs that do not point into the request.
  std::optional<VectorBatch> vectors_;
  std::vector<std::vector<SparseEntry>> sparse_;
  std::optional<InputList> owned_;
  std::list<std::string> texts_;
  std::vector<std::vector<float>> encodings_;
  size_t own_bytes_ = 0;  // This counts the last two.
  std::vector<Metadata> metadata_;
};

}  // namespace lowdim::server
