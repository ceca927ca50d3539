#include <algorithm>

#include "core/eigen/lu_panel.h"
#include "core/eigen/sparse_lu.h"

namespace lowdim {

// Forward and back substitution for a few right-hand sides, held row by row in position order.
class SparseLu::Solver {
 public:
  Solver(const SparseLu& lu, Eigen::Index cols)
      : lu_(lu), plan_(*lu.plan_), x_(plan_.row_at.size(), cols) {}

  void Run(System system, Matrix<double>& x, size_t first_col) {
    auto columns = AsEigen(x).middleCols(static_cast<Eigen::Index>(first_col), x_.cols());
    for (Eigen::Index at = 0; at < x_.rows(); ++at) x_.row(at) = columns.row(plan_.row_at[at]);
    for (size_t panel = 0; panel < plan_.panels(); ++panel) Forward(system, PanelOf(panel));
    for (size_t panel = plan_.panels(); panel-- > 0;) Backward(system, PanelOf(panel));
    for (Eigen::Index at = 0; at < x_.rows(); ++at) columns.row(plan_.row_at[at]) = x_.row(at);
  }

 private:
  using Panel = LuPanel<const double>;

  Panel PanelOf(size_t panel) const {
    return {plan_, panel, lu_.storage_.data() + lu_.offsets_[panel]};
  }

  Eigen::PermutationMatrix<Eigen::Dynamic> PivotsOf(const Panel& panel) const {
    return Eigen::PermutationMatrix<Eigen::Dynamic>(
        Eigen::Map<const Eigen::VectorXi>(&lu_.pivots_[panel.first], panel.width));
  }

  Eigen::Map<RowMajorMatrix> BorderScratch(const Panel& panel) {
    scratch_.resize(std::max(scratch_.size(), panel.border.size() * x_.cols()));
    return {scratch_.data(), std::ssize(panel.border), x_.cols()};
  }

  void Forward(System system, Panel panel) {
    auto own = x_.middleRows(panel.first, panel.width);
    auto update = BorderScratch(panel);
    if (system == System::kPlain) {
      own = PivotsOf(panel) * own;
      panel.Diagonal().triangularView<Eigen::UnitLower>().solveInPlace(own);
      update.noalias() = panel.Below() * own;
    } else {
      panel.Diagonal().transpose().triangularView<Eigen::Lower>().solveInPlace(own);
      update.noalias() = panel.upper * own;
    }
    for (Eigen::Index i = 0; i < update.rows(); ++i) x_.row(panel.border[i]) -= update.row(i);
  }

  void Backward(System system, Panel panel) {
    auto own = x_.middleRows(panel.first, panel.width);
    auto known = BorderScratch(panel);
    for (Eigen::Index i = 0; i < known.rows(); ++i) known.row(i) = x_.row(panel.border[i]);
    if (system == System::kPlain) {
      own.noalias() -= panel.upper.transpose() * known;
      panel.Diagonal().triangularView<Eigen::Upper>().solveInPlace(own);
    } else {
      own.noalias() -= panel.Below().transpose() * known;
      panel.Diagonal().transpose().triangularView<Eigen::UnitUpper>().solveInPlace(own);
      own = PivotsOf(panel).transpose() * own;
    }
  }

  const SparseLu& lu_;
  const FactorPlan& plan_;
  RowMajorMatrix x_;
  std::vector<double> scratch_;
};

Status SparseLu::Solve(System system, Matrix<double>& x, const Context& context) const {
  // Each thread takes its own columns. Fewer than these would only read the factor more often.
  constexpr size_t kColumnsPerPass = 8;
  return context.ParallelFor(x.cols(), kColumnsPerPass, [&](size_t begin, size_t end) {
    Solver(*this, static_cast<Eigen::Index>(end - begin)).Run(system, x, begin);
  });
}

}  // namespace lowdim
