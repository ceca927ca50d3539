#include <algorithm>

#include "core/base/priority.h"
#include "core/eigen/lu_panel.h"
#include "core/eigen/sparse_lu.h"
#include "core/eigen/substitution_kernels.h"

namespace lowdim {

// Forward and back substitution for a few right-hand sides, held row by row in position order.
template <typename T>
class SparseLu<T>::Solver {
 public:
  explicit Solver(const SparseLu& lu)
      : lu_(lu), plan_(*lu.plan_), x_(Rows::Zero(plan_.row_at.size(), kSides)) {}

  void Run(LuSystem system, Eigen::Ref<RowMajorMatrix> x) {
    if (system == LuSystem::kTransposed) SolvePeeledFirst(x);
    for (Eigen::Index at = 0; at < x_.rows(); ++at)
      x_.row(at).head(x.cols()) = x.row(plan_.row_at[at]).template cast<T>();
    for (size_t panel = 0; panel < plan_.panels(); ++panel) Forward(system, PanelOf(panel));
    for (size_t panel = plan_.panels(); panel-- > 0;) Backward(system, PanelOf(panel));
    for (Eigen::Index at = 0; at < x_.rows(); ++at)
      x.row(plan_.row_at[at]) = x_.row(at).head(x.cols()).template cast<double>();
    if (system == LuSystem::kPlain) SolvePeeledLast(x);
  }

 private:
  using Panel = LuPanel<const T>;
  using Rows = Eigen::Matrix<T, Eigen::Dynamic, kSides, Eigen::RowMajor>;

  Panel PanelOf(size_t panel) const { return {plan_, panel, lu_.storage_.data()}; }

  void SolvePeeledFirst(Eigen::Ref<RowMajorMatrix>& x) const {
    const SparseMatrix& rows = lu_.peeled_;
    for (size_t i = 0; i < rows.size(); ++i) {
      auto own = x.row(plan_.peeled[i]);
      own /= lu_.peeled_diagonal_[i];
      for (size_t j = 0; j < rows.columns[i].size(); ++j)
        x.row(rows.columns[i][j]) -= rows.RowValues(i)[j] * own;
    }
  }

  void SolvePeeledLast(Eigen::Ref<RowMajorMatrix>& x) const {
    const SparseMatrix& rows = lu_.peeled_;
    for (size_t i = rows.size(); i-- > 0;) {
      auto own = x.row(plan_.peeled[i]);
      for (size_t j = 0; j < rows.columns[i].size(); ++j)
        own -= rows.RowValues(i)[j] * x.row(rows.columns[i][j]);
      own /= lu_.peeled_diagonal_[i];
    }
  }

  // Moves the panel's rows as P does, or as P' does.
  void Pivot(const Panel& panel, bool is_transposed) {
    const std::span<const int> pivots = std::span(lu_.pivots_).subspan(panel.first, panel.width);
    if (std::ranges::is_sorted(pivots)) return;
    auto own = x_.middleRows(panel.first, panel.width);
    const Rows before = own;
    for (Eigen::Index i = 0; i < panel.width; ++i)
      own.row(is_transposed ? i : pivots[i]) = before.row(is_transposed ? pivots[i] : i);
  }

  // Returns the panel's part of U', or of L.
  static Trapezoid<T> PartOf(const Panel& panel, bool is_upper) {
    const auto height = static_cast<size_t>(panel.lower.rows());
    return {.width = static_cast<size_t>(panel.width),
            .square = panel.lower.data(),
            .square_stride = height,
            .is_upper = is_upper,
            .border = panel.border,
            .below = is_upper ? panel.upper.data() : panel.lower.data() + panel.width,
            .below_stride = is_upper ? panel.border.size() : height};
  }

  void Forward(LuSystem system, const Panel& panel) {
    YieldToQueries();
    if (system == LuSystem::kPlain) Pivot(panel, false);
    SubstituteForward(PartOf(panel, system == LuSystem::kTransposed), panel.first, x_.data());
  }

  void Backward(LuSystem system, const Panel& panel) {
    YieldToQueries();
    SubstituteBackward(PartOf(panel, system == LuSystem::kPlain), panel.first, x_.data());
    if (system == LuSystem::kTransposed) Pivot(panel, true);
  }

  const SparseLu& lu_;
  const FactorPlan& plan_;
  Rows x_;
};

template <typename T>
Status SparseLu<T>::Solve(LuSystem system, Matrix<double>& x, const Context& context) const {
  // Each thread takes its own columns. Smaller groups would only read the factor more often.
  return context.ParallelFor(x.cols(), kSides, [&](size_t begin, size_t end) {
    Solver(*this).Run(system, AsEigen(x).middleCols(begin, end - begin));
  });
}

template Status SparseLu<float>::Solve(LuSystem, Matrix<double>&, const Context&) const;
template Status SparseLu<double>::Solve(LuSystem, Matrix<double>&, const Context&) const;

}  // namespace lowdim
