#include "core/eigen/substitution_kernels.h"

#include <algorithm>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/eigen/substitution_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array drops the alignment of vector types.
namespace lowdim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The columns of a block are taken this many at a time, and their rows of X stay in registers.
constexpr size_t kColumns = 8;

// Some columns of a block, and the rows of X that its rows and its columns stand for.
template <typename T, typename RowOf>
struct Strip {
  const T* values;
  size_t stride;
  size_t rows;
  RowOf row_of;
  T* of_columns;
};

// Subtracts the strip times its columns' rows of X from its rows', or with kIsTransposed the other
// way round.
template <bool kIsTransposed, size_t kCount, typename T, typename RowOf>
HWY_INLINE void SubtractStrip(const Strip<T, RowOf>& strip) {
  const hn::CappedTag<T, kSides> d;
  for (size_t side = 0; side < kSides; side += hn::Lanes(d)) {
    hn::Vec<decltype(d)> held[kCount];
    HWY_UNROLL(8)
    for (size_t c = 0; c < kCount; ++c)
      held[c] = hn::LoadU(d, strip.of_columns + c * kSides + side);
    for (size_t i = 0; i < strip.rows; ++i) {
      auto row = hn::LoadU(d, strip.row_of(i) + side);
      HWY_UNROLL(8)
      for (size_t c = 0; c < kCount; ++c) {
        const auto entry = hn::Set(d, strip.values[c * strip.stride + i]);
        if constexpr (kIsTransposed) {
          held[c] = hn::NegMulAdd(entry, row, held[c]);
        } else {
          row = hn::NegMulAdd(entry, held[c], row);
        }
      }
      if constexpr (!kIsTransposed) hn::StoreU(row, d, strip.row_of(i) + side);
    }
    HWY_UNROLL(8)
    for (size_t c = 0; kIsTransposed && c < kCount; ++c)
      hn::StoreU(held[c], d, strip.of_columns + c * kSides + side);
  }
}

template <bool kIsTransposed, typename T, typename RowOf>
HWY_INLINE void Subtract(Strip<T, RowOf> strip, size_t columns) {
  const auto skip = [&](size_t count) {
    strip.values += count * strip.stride;
    strip.of_columns += count * kSides;
    return count;
  };
  for (; columns >= kColumns; columns -= skip(kColumns))
    SubtractStrip<kIsTransposed, kColumns>(strip);
  for (; columns >= 3; columns -= skip(3)) SubtractStrip<kIsTransposed, 3>(strip);
  for (; columns >= 1; columns -= skip(1)) SubtractStrip<kIsTransposed, 1>(strip);
}

// Applies the rows [top, bottom) of the square's columns [left, right).
template <bool kIsTransposed, typename T>
HWY_INLINE void SubtractInSquare(const Trapezoid<T>& part, size_t top, size_t bottom, size_t left,
                                 size_t right, T* own) {
  const auto row_of = [=](size_t i) { return own + (top + i) * kSides; };
  Subtract<kIsTransposed>(
      Strip<T, decltype(row_of)>{part.square + left * part.square_stride + top, part.square_stride,
                                 bottom - top, row_of, own + left * kSides},
      right - left);
}

template <bool kIsTransposed, typename T>
HWY_INLINE void SubtractBelow(const Trapezoid<T>& part, T* own, T* x) {
  const auto row_of = [border = part.border.data(), x](size_t i) { return x + border[i] * kSides; };
  Subtract<kIsTransposed>(
      Strip<T, decltype(row_of)>{part.below, part.below_stride, part.border.size(), row_of, own},
      part.width);
}

template <typename T>
HWY_INLINE void DivideByPivot(const Trapezoid<T>& part, size_t col, T* own) {
  const T pivot = part.square[col * part.square_stride + col];
  for (size_t side = 0; side < kSides; ++side) own[col * kSides + side] /= pivot;
}

template <typename T>
HWY_INLINE void Forward(const Trapezoid<T>& part, size_t first, T* x) {
  T* own = x + first * kSides;
  for (size_t left = 0; left < part.width; left += kColumns) {
    const size_t right = std::min(part.width, left + kColumns);
    if (part.is_upper) SubtractInSquare<true>(part, 0, left, left, right, own);
    for (size_t col = left; col < right; ++col) {
      if (part.is_upper) {
        SubtractInSquare<true>(part, left, col, col, col + 1, own);
        DivideByPivot(part, col, own);
      } else {
        SubtractInSquare<false>(part, col + 1, right, col, col + 1, own);
      }
    }
    if (!part.is_upper) SubtractInSquare<false>(part, right, part.width, left, right, own);
  }
  SubtractBelow<false>(part, own, x);
}

template <typename T>
HWY_INLINE void Backward(const Trapezoid<T>& part, size_t first, T* x) {
  T* own = x + first * kSides;
  SubtractBelow<true>(part, own, x);
  for (size_t right = part.width; right > 0; right -= std::min(right, kColumns)) {
    const size_t left = right - std::min(right, kColumns);
    if (!part.is_upper) SubtractInSquare<true>(part, right, part.width, left, right, own);
    for (size_t col = right; col-- > left;) {
      if (part.is_upper) {
        DivideByPivot(part, col, own);
        SubtractInSquare<false>(part, left, col, col, col + 1, own);
      } else {
        SubtractInSquare<true>(part, col + 1, right, col, col + 1, own);
      }
    }
    if (part.is_upper) SubtractInSquare<false>(part, 0, left, left, right, own);
  }
}

void ForwardFloats(const Trapezoid<float>& part, size_t first, float* x) {
  Forward(part, first, x);
}
void ForwardDoubles(const Trapezoid<double>& part, size_t first, double* x) {
  Forward(part, first, x);
}
void BackwardFloats(const Trapezoid<float>& part, size_t first, float* x) {
  Backward(part, first, x);
}
void BackwardDoubles(const Trapezoid<double>& part, size_t first, double* x) {
  Backward(part, first, x);
}

}  // namespace
}  // namespace lowdim::HWY_NAMESPACE
// NOLINTEND(modernize-avoid-c-arrays)
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lowdim {

HWY_EXPORT(ForwardFloats);
HWY_EXPORT(ForwardDoubles);
HWY_EXPORT(BackwardFloats);
HWY_EXPORT(BackwardDoubles);

void SubstituteForward(const Trapezoid<float>& part, size_t first, float* x) {
  HWY_DYNAMIC_DISPATCH(ForwardFloats)(part, first, x);
}

void SubstituteForward(const Trapezoid<double>& part, size_t first, double* x) {
  HWY_DYNAMIC_DISPATCH(ForwardDoubles)(part, first, x);
}

void SubstituteBackward(const Trapezoid<float>& part, size_t first, float* x) {
  HWY_DYNAMIC_DISPATCH(BackwardFloats)(part, first, x);
}

void SubstituteBackward(const Trapezoid<double>& part, size_t first, double* x) {
  HWY_DYNAMIC_DISPATCH(BackwardDoubles)(part, first, x);
}

}  // namespace lowdim
#endif
