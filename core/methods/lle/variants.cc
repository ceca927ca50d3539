#include "core/methods/lle/variants.h"

#include <Eigen/QR>

#include "core/eigen/dense.h"
#include "core/neighbors/weights.h"
#include "core/reducers/reducer.h"

namespace lowdim {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Returns the Gram matrix of the patch's rows less its first row. Its first row and column are
// therefore 0.
MatrixXd PatchGram(FeatureRows rows, std::span<const RowId> patch) {
  RowMajorMatrix lower = RowMajorMatrix::Zero(patch.size(), patch.size());
  FillGram(rows[patch[0]], rows, patch, lower.data());
  return lower.selfadjointView<Eigen::Lower>();
}

StatusOr<Spectrum> NeighborSpectrum(FeatureRows rows, std::span<const RowId> patch) {
  const size_t k = patch.size() - 1;
  return SymmetricSpectrum(PatchGram(rows, patch).bottomRightCorner(k, k));
}

double TailRatio(const VectorXd& ascending, Eigen::Index tail) {
  return std::max(0.0, ascending.head(tail).sum()) /
         std::max(ascending.tail(ascending.size() - tail).sum(),
                  std::numeric_limits<double>::min());
}

// Returns a block with a column for each row of A. `standard` is the patch's row of I - W.
MatrixXd ModifiedBlock(const Spectrum& spectrum, std::span<const double> standard, size_t dim,
                       double typical_ratio) {
  constexpr double kRounding = 1e-12;
  const Eigen::Index k = spectrum.values.size();
  Eigen::Index s = k - dim;
  while (s > 1 && TailRatio(spectrum.values, s) > typical_ratio + kRounding) --s;
  const MatrixXd v = spectrum.vectors.leftCols(s);
  const VectorXd sums = v.colwise().sum();
  const double a = sums.norm() / std::sqrt(s);
  VectorXd h = a - sums.array();
  h = h.norm() < kRounding ? VectorXd::Zero(s) : h.normalized();

  MatrixXd block = MatrixXd::Ones(k + 1, s);
  block.bottomRows(k) = (2 * (v * h) * h.transpose() - v).colwise() +
                        (1 - a) * Eigen::Map<const VectorXd>(&standard[1], k);
  return block;
}

StatusOr<MatrixXd> TangentBlock(v1::LleVariant variant, FeatureRows rows,
                                std::span<const RowId> patch, size_t dim) {
  MatrixXd gram = PatchGram(rows, patch);
  gram.rowwise() -= gram.colwise().mean().eval();
  gram.colwise() -= gram.rowwise().mean().eval();
  // The shift keeps the constant vector from being taken for a tangent.
  gram.array() -= gram.trace() / patch.size();
  LOWDIM_ASSIGN_OR_RETURN(const Spectrum spectrum, SymmetricSpectrum(std::move(gram)));
  if (variant == v1::LLE_VARIANT_LTSA)
    return MatrixXd(spectrum.vectors.middleCols(1, patch.size() - 1 - dim));

  const MatrixXd u = spectrum.vectors.rightCols(dim);
  const size_t products = dim * (dim + 1) / 2;
  MatrixXd terms = MatrixXd::Ones(patch.size(), 1 + dim + products);
  terms.middleCols(1, dim) = u;
  for (size_t i = 0, next = 1 + dim; i < dim; ++i) {
    for (size_t j = 0; j <= i; ++j) terms.col(next++) = u.col(i).cwiseProduct(u.col(j));
  }
  return MatrixXd(Orthonormalized(terms).rightCols(products));
}

// Calls `work` for each row in parallel, and returns its results.
template <typename T, typename Work>
StatusOr<std::vector<T>> ForEachPatch(size_t count, const Context& context, const Work& work) {
  std::vector<StatusOr<T>> attempts(count);
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(count, 64, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) attempts[row] = work(row);
  }));
  std::vector<T> results(count);
  for (size_t row = 0; row < count; ++row) {
    LOWDIM_ASSIGN_OR_RETURN(results[row], std::move(attempts[row]));
  }
  return results;
}

StatusOr<std::vector<MatrixXd>> Blocks(v1::LleVariant variant, FeatureRows rows,
                                       const SparseMatrix& standard, size_t dim,
                                       const Context& context) {
  const RowLists& patches = standard.columns;
  if (variant != v1::LLE_VARIANT_MODIFIED) {
    return ForEachPatch<MatrixXd>(patches.size(), context, [&](size_t row) {
      return TangentBlock(variant, rows, patches[row], dim);
    });
  }
  LOWDIM_ASSIGN_OR_RETURN(const std::vector<Spectrum> spectra,
                          ForEachPatch<Spectrum>(patches.size(), context, [&](size_t row) {
                            return NeighborSpectrum(rows, patches[row]);
                          }));
  std::vector<double> ratios(spectra.size());
  std::ranges::transform(spectra, ratios.begin(), [&](const Spectrum& one) {
    return TailRatio(one.values, one.values.size() - dim);
  });
  const double typical = Median(std::move(ratios));
  return ForEachPatch<MatrixXd>(patches.size(), context.Silent(), [&](size_t row) {
    return ModifiedBlock(spectra[row], standard.RowValues(row), dim, typical);
  });
}

}  // namespace

size_t LeastNeighbors(v1::LleVariant variant, size_t dim) {
  if (variant == v1::LLE_VARIANT_STANDARD) return 1;
  return variant == v1::LLE_VARIANT_HESSIAN ? dim * (dim + 3) / 2 + 1 : dim + 1;
}

StatusOr<SparseMatrix> AlignmentRows(v1::LleVariant variant, FeatureRows rows,
                                     const SparseMatrix& standard, size_t dim,
                                     const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(const std::vector<MatrixXd> blocks,
                          Blocks(variant, rows, standard, dim, context));
  SparseMatrix a;
  for (size_t row = 0; row < blocks.size(); ++row) {
    for (Eigen::Index i = 0; i < blocks[row].cols(); ++i) a.columns.Append(standard.columns[row]);
    a.values.insert(a.values.end(), blocks[row].data(), blocks[row].data() + blocks[row].size());
  }
  a.extra_rows = static_cast<ptrdiff_t>(a.size() - blocks.size());
  return a;
}

}  // namespace lowdim
