// Dense batches, in either of their two forms on the wire.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/matrix.h"
#include "core/features/columns.h"
#include "core/features/input.h"
#include "lowdim/v1/records.pb.h"
#include "server/limits.h"

namespace lowdim::server {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

struct BatchRules {
  size_t columns = 0;        // Rows must have this length. If 0, the first row sets it.
  std::string_view wants;    // It says who wants that length, as in "this model takes".
  size_t first_row = 0;      // This many rows came before the batch.
  const Limit& max_rows;     // It bounds the earlier rows and the batch together.
  const Limit& max_columns;  // It bounds a length that the first row sets.
  // These are the columns of the model or of the upload. An InputBatch needs them.
  const Columns* known = nullptr;
  bool is_for_model = false;  // A model takes dense vectors for sparse ones, and the reverse.
  // The rows are to be stored. So cells of a table that are no features become metadata, and a
  // text needs its vector.
  bool are_documents = false;

  Status CheckRowCount(size_t rows) const {
    return max_rows.Check(first_row + rows, "the number of rows");
  }
};

// A request's vectors, checked: of one length, and finite but for any gaps. It may point into the
// request.
class VectorBatch {
 public:
  // `packed` is null if the request has none.
  static StatusOr<VectorBatch> From(const Repeated<v1::Record>& records,
                                    const v1::PackedMatrix* packed, const BatchRules& rules);
  static StatusOr<VectorBatch> From(const Repeated<v1::Vector>& coordinates,
                                    const v1::PackedMatrix* packed, const BatchRules& rules);

  size_t size() const { return columns_ == 0 ? 0 : bytes_.size() / row_bytes(); }
  Input operator[](size_t row) const {
    return Input(bytes_.substr(row * row_bytes(), row_bytes()), precision_);
  }

 private:
  VectorBatch(std::string_view bytes, size_t columns, Precision precision)
      : bytes_(bytes), columns_(columns), precision_(precision) {}
  explicit VectorBatch(Matrix<float> copy)
      : copy_(std::move(copy)),
        bytes_(Input(copy_.view().values()).bytes()),
        columns_(copy_.cols()) {}

  static StatusOr<VectorBatch> View(const v1::PackedMatrix& packed, const BatchRules& rules,
                                    bool may_have_gaps);
  size_t row_bytes() const { return columns_ * BytesPerValue(precision_); }

  Matrix<float> copy_;
  std::string_view bytes_;
  size_t columns_;
  Precision precision_ = Precision::kSingle;
};

template <typename Request>
const v1::PackedMatrix* PackedOrNull(const Request& request) {
  return request.has_packed() ? &request.packed() : nullptr;
}

// Fills in a reply's vectors, packed or not. A row that is never set stays empty, or NaN if packed.
// Different rows may be set from different threads.
class VectorWriter {
 public:
  VectorWriter(size_t rows, size_t columns, Repeated<v1::Vector>& vectors,
               v1::PackedMatrix* packed);
  void Set(size_t row, std::span<const float> values) const;

 private:
  Repeated<v1::Vector>& vectors_;
  char* packed_data_ = nullptr;
};

}  // namespace lowdim::server
