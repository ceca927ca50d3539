#include "core/eigen/sparse_kernels.h"

#include <algorithm>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/eigen/sparse_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lowdim::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kBlockColumns>;

void MultiplyDoubles(const SparseMatrix& a, size_t begin, size_t end, MatrixView<double> x,
                     double* product) {
  for (size_t row = begin; row < end; ++row) {
    const auto columns_from = [&](auto d, size_t col) HWY_ATTR {
      for (; col + hn::Lanes(d) <= x.cols(); col += hn::Lanes(d)) {
        auto sum = hn::Zero(d);
        for (size_t at = a.columns.offsets[row]; at < a.columns.offsets[row + 1]; ++at) {
          sum =
              hn::MulAdd(hn::Set(d, a.values[at]), hn::LoadU(d, &x[a.columns.items[at]][col]), sum);
        }
        hn::StoreU(sum, d, product + row * x.cols() + col);
      }
      return col;
    };
    columns_from(hn::CappedTag<double, 1>(), columns_from(hn::ScalableTag<double>(), 0));
  }
}

// Returns one row of A times some columns of a block, which `x` points at.
HWY_INLINE hn::Vec<Tag> RowTimes(const SparseFloats& a, size_t row, const float* x) {
  constexpr size_t kFetchAhead = 80;  // So many entries take as long as one wait for memory.
  const Tag d;
  const RowId* columns = a.columns.items.data();
  const size_t last = a.values.size() - 1;
  auto sum = hn::Zero(d);
  for (size_t at = a.columns.offsets[row]; at < a.columns.offsets[row + 1]; ++at) {
    __builtin_prefetch(x + columns[std::min(at + kFetchAhead, last)] * kBlockColumns);
    sum = hn::MulAdd(hn::Set(d, a.values[at]), hn::Load(d, x + columns[at] * kBlockColumns), sum);
  }
  return sum;
}

void MultiplyFloats(const SparseFloats& a, size_t begin, size_t end, const float* x,
                    float* product) {
  const Tag d;
  for (size_t row = begin; row < end; ++row) {
    for (size_t col = 0; col < kBlockColumns; col += hn::Lanes(d)) {
      hn::Store(RowTimes(a, row, x + col), d, product + row * kBlockColumns + col);
    }
  }
}

void Step(const SparseFloats& a, size_t begin, size_t end, const float* t,
          const ChebyshevStep& step) {
  const Tag d;
  const auto keep = hn::Set(d, step.keep);
  const auto gain = hn::Set(d, step.gain);
  for (size_t row = begin; row < end; ++row) {
    for (size_t col = 0; col < kBlockColumns; col += hn::Lanes(d)) {
      const size_t at = row * kBlockColumns + col;
      const auto residual = hn::Sub(hn::Load(d, step.r + at), RowTimes(a, row, t + col));
      const auto move = hn::MulAdd(keep, hn::Load(d, step.d + at), hn::Mul(gain, residual));
      hn::Store(residual, d, step.r + at);
      hn::Store(move, d, step.d + at);
      hn::Store(hn::Add(hn::Load(d, step.x + at), move), d, step.x + at);
    }
  }
}

}  // namespace
}  // namespace lowdim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lowdim {

HWY_EXPORT(MultiplyDoubles);
HWY_EXPORT(MultiplyFloats);
HWY_EXPORT(Step);

void MultiplyRows(const SparseMatrix& a, size_t begin, size_t end, MatrixView<double> x,
                  double* product) {
  HWY_DYNAMIC_DISPATCH(MultiplyDoubles)(a, begin, end, x, product);
}

void MultiplyBlock(const SparseFloats& a, size_t begin, size_t end, const float* x,
                   float* product) {
  HWY_DYNAMIC_DISPATCH(MultiplyFloats)(a, begin, end, x, product);
}

void TakeChebyshevStep(const SparseFloats& a, size_t begin, size_t end, const float* t,
                       const ChebyshevStep& step) {
  HWY_DYNAMIC_DISPATCH(Step)(a, begin, end, t, step);
}

}  // namespace lowdim
#endif
