// Short codes of dense rows, from which a squared distance is estimated in a few nanoseconds.
//
// With the mean taken out, split a query q and a row x into their projections on some orthonormal
// axes, Q and X, and the residuals q' and x' that those leave:
//
//     |q - x|^2 = |Q|^2 + |X|^2 - 2 Q.X + |q' - x'|^2.
//
// A code holds Y, a rounded X: on each axis, Y = scale * step * (value - mask / 2). The step
// follows the axis's deviation, and the scale is the row's own. Nothing is kept of x' but its
// length, so the last term is taken as a share s of |q'|^2 + |x'|^2. That leaves
//
//     estimate = (|Q|^2 + s |q'|^2) + (|Y|^2 + s |x'|^2) - 2 Q.Y,
//
// whose brackets are the query's *offset* and the code's *bias*. Q.Y is a sum of the values, with
// the *weights* Q * step, which are rounded to 16 bits.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/context.h"
#include "core/base/matrix.h"
#include "core/base/status.h"
#include "core/neighbors/codes/axes.h"
#include "core/neighbors/codes/code_kernels.h"

namespace lowdim {

class SectionReader;
class SectionWriter;

// What is learnt from the rows in order to code them. It is immutable, and so thread-safe.
class Codebook {
 public:
  // Codes take `lines` >= kMinCodeLines cache lines.
  Codebook(const CodeAxes& axes, size_t lines);

  static StatusOr<Codebook> Load(size_t cols, SectionReader& reader);
  void Save(SectionWriter& writer) const;

  std::span<const CodeField> fields() const { return fields_; }
  // Returns the number of 16-bit lanes in a code.
  size_t lanes() const;

  StatusOr<Matrix<uint16_t>> Encode(MatrixView<float> rows, const Context& context) const;

  void PrepareQuery(std::span<const float> row, CodeQuery& query) const;
  // This takes far less time, and stands for the row as it was rounded.
  void PrepareQuery(std::span<const uint16_t> code, CodeQuery& query) const {
    WeighCode(fields_, steps_.data(), code.data(), query);
  }

 private:
  Codebook() = default;

  // Sets `slots` to the row's projection, and returns the row's squared length about the mean.
  float Project(std::span<const float> row, std::vector<float>& slots) const;

  std::vector<float> center_;
  std::vector<CodeField> fields_;
  std::vector<float> steps_;  // It is 0 for a slot that has no axis.
  Matrix<int16_t> basis_;     // See ProjectOnBasis. It has no rows if the axes are the columns.
};

// Rows as short codes.
struct CodedRows {
  Codebook book;
  Matrix<uint16_t> codes;

  static StatusOr<CodedRows> Load(MatrixView<float> rows, SectionReader& reader);
  void Save(SectionWriter& writer) const;
};

}  // namespace lowdim
