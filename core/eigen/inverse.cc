#include "core/eigen/inverse.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/components.h"
#include "core/base/random.h"
#include "core/eigen/sparse_lu.h"
#include "core/eigen/tall.h"

namespace lowdim {
namespace {

// p is zero outside the closed group of A's graph. Inside, it tends to be large where a random
// walk on the weights' sizes spends its time.
RowId GuessLargestNullEntry(const SparseMatrix& a) {
  const Components strong = StrongComponents(a.columns);
  const std::vector<bool> closed = FindClosedGroups(a.columns, strong);
  std::vector<double> visits(a.size());
  for (const RowId row : strong.members[std::ranges::find(closed, true) - closed.begin()]) {
    visits[row] = 1;
  }
  std::vector<double> row_sums(a.size());
  a.ForEachEntry([&](RowId row, RowId, double value) { row_sums[row] += std::abs(value); });
  for (int step = 0; step < 8; ++step) {
    std::vector<double> next(a.size());
    a.ForEachEntry([&](RowId row, RowId column, double value) {
      next[column] += visits[row] * std::abs(value) / row_sums[row];
    });
    visits = std::move(next);
  }
  return static_cast<RowId>(std::ranges::max_element(visits) - visits.begin());
}

using SharedPlan = std::shared_ptr<const FactorPlan>;

template <typename T>
class FactoredInverse : public Inverse {
 public:
  explicit FactoredInverse(SharedPlan plan) : plan_(std::move(plan)) {}

  size_t factor_bytes() const override { return lu_.bytes(); }

  Status Factor(const SparseMatrix& matrix, const Context& context) {
    lu_ = {};  // An earlier factor is freed first, so that two are never held at once.
    LOWDIM_ASSIGN_OR_RETURN(lu_, SparseLu<T>::Factor(matrix, *plan_, context));
    return OkStatus();
  }

 protected:
  const SparseLu<T>& lu() const { return lu_; }

 private:
  SharedPlan plan_;
  SparseLu<T> lu_;
};

class ShiftedSquareInverse final : public FactoredInverse<double> {
 public:
  using FactoredInverse::FactoredInverse;

  Status Apply(Matrix<double>& v, const Context& context) const override {
    return lu().Solve(LuSystem::kPlain, v, context);
  }
};

template <typename T>
class PseudoInverse final : public FactoredInverse<T> {
 public:
  using FactoredInverse<T>::FactoredInverse;

  // Factors B for this j, and finds p. Returns whether the factor solves accurately.
  StatusOr<bool> FactorAt(const SparseMatrix& a, RowId j, const Context& context) {
    SparseMatrix b = a;
    b.AddToDiagonal(j, 1);
    LOWDIM_RETURN_IF_ERROR(this->Factor(b, context));

    // The second column is there to test the factor on a right-hand side that touches all of it.
    Matrix<double> sides(a.size(), 2);
    Random(0, RandomStream::kStartVectors).Fill(sides.values());
    CenterColumns(sides);
    AsEigen(sides).col(0) = Eigen::VectorXd::Unit(static_cast<Eigen::Index>(a.size()), j);
    Matrix<double> solved(sides.view());
    const Context silent = context.Silent();
    LOWDIM_RETURN_IF_ERROR(lu().Solve(LuSystem::kTransposed, solved, silent));

    // This is one step of iterative refinement. The size of the correction estimates the error.
    LOWDIM_ASSIGN_OR_RETURN(Matrix<double> error, Multiply(Transposed(b), solved.view(), silent));
    AsEigen(error) -= AsEigen(sides);
    LOWDIM_RETURN_IF_ERROR(lu().Solve(LuSystem::kTransposed, error, silent));
    p_ = {a.size(), 1};
    AsEigen(p_) = (AsEigen(solved).col(0) - AsEigen(error).col(0)).normalized();
    // What lies along p does no harm, as it is removed from every solution.
    LOWDIM_RETURN_IF_ERROR(ProjectOut(p_.view(), error, silent));
    LOWDIM_RETURN_IF_ERROR(ProjectOut(p_.view(), solved, silent));
    constexpr double kMaxError = 0.1;
    return AsEigen(error).col(1).norm() < kMaxError * AsEigen(solved).col(1).norm();
  }

  // Returns a row where p is so much larger than at j that factoring again is worth the time, if
  // there is one.
  std::optional<RowId> BetterRowThan(RowId j) const {
    constexpr double kWorthwhileRatio = 1e5;
    Eigen::Index best = 0;
    const double largest = AsEigen(p_.view()).col(0).cwiseAbs().maxCoeff(&best);
    if (largest > kWorthwhileRatio * std::abs(p_[j][0])) return static_cast<RowId>(best);
    return std::nullopt;
  }

  Status Apply(Matrix<double>& v, const Context& context) const override {
    LOWDIM_RETURN_IF_ERROR(lu().Solve(LuSystem::kTransposed, v, context));
    LOWDIM_RETURN_IF_ERROR(ProjectOut(p_.view(), v, context));
    return lu().Solve(LuSystem::kPlain, v, context);
  }

 private:
  using FactoredInverse<T>::lu;

  Matrix<double> p_;
};

StatusOr<SharedPlan> Plan(const RowLists& pattern, size_t entry_bytes, MemoryBudget memory,
                          const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(FactorPlan plan, FactorPlan::Make(pattern, entry_bytes, memory,
                                                            context.Phase("ordering", 0, 0.3)));
  return std::make_shared<FactorPlan>(std::move(plan));
}

}  // namespace

StatusOr<SharedPlan> PlanThroughA(const RowLists& pattern, MemoryBudget memory,
                                  const Context& context) {
  return Plan(pattern, sizeof(float), memory, context);
}

StatusOr<std::unique_ptr<Inverse>> InvertThroughA(const SparseMatrix& a, MemoryBudget memory,
                                                  const Context& context, SharedPlan plan) {
  constexpr size_t kEntriesWorthHalving = 1 << 20;
  if (plan == nullptr) {
    LOWDIM_ASSIGN_OR_RETURN(plan, PlanThroughA(a.columns, memory, context));
  }
  LOWDIM_RETURN_IF_ERROR(memory.Claim(plan->entries() * sizeof(float)).status());
  const Context factoring = context.Phase("factoring", 0.3, 1);
  const RowId guess = GuessLargestNullEntry(a);
  const Status room_for_doubles = memory.Claim(plan->entries() * sizeof(double)).status();
  if (plan->entries() >= kEntriesWorthHalving || !room_for_doubles.ok()) {
    auto single = std::make_unique<PseudoInverse<float>>(plan);
    LOWDIM_ASSIGN_OR_RETURN(const bool accurate, single->FactorAt(a, guess, factoring));
    if (accurate) return single;
  }
  LOWDIM_RETURN_IF_ERROR(room_for_doubles);
  auto inverse = std::make_unique<PseudoInverse<double>>(plan);
  LOWDIM_ASSIGN_OR_RETURN(bool accurate, inverse->FactorAt(a, guess, factoring));
  if (const std::optional<RowId> better = inverse->BetterRowThan(guess)) {
    LOWDIM_ASSIGN_OR_RETURN(accurate, inverse->FactorAt(a, *better, factoring));
  }
  if (!accurate) inverse.reset();
  return inverse;
}

StatusOr<std::unique_ptr<Inverse>> InvertShiftedSquare(const SparseMatrix& a, MemoryBudget memory,
                                                       const Context& context) {
  // The shift is a few hundred times the rounding error in a typical entry of M.
  constexpr double kShift = 1e-13;
  size_t most_entries = 0;
  for (size_t row = 0; row < a.size(); ++row) {
    if (row > 0 && std::ranges::equal(a.columns[row], a.columns[row - 1])) continue;
    most_entries += a.columns[row].size() * a.columns[row].size();
  }
  LOWDIM_ASSIGN_OR_RETURN(memory, memory.Claim(most_entries * (sizeof(double) + sizeof(RowId))));
  SparseMatrix m = Squared(a);
  for (RowId row = 0; row < m.size(); ++row) m.AddToDiagonal(row, kShift);
  LOWDIM_ASSIGN_OR_RETURN(SharedPlan plan, Plan(m.columns, sizeof(double), memory, context));
  auto inverse = std::make_unique<ShiftedSquareInverse>(std::move(plan));
  LOWDIM_RETURN_IF_ERROR(inverse->Factor(m, context.Phase("factoring", 0.3, 1)));
  return inverse;
}

}  // namespace lowdim
