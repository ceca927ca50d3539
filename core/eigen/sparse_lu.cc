#include "core/eigen/sparse_lu.h"

#include <Eigen/LU>
#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>

#include "core/base/groups.h"
#include "core/base/priority.h"
#include "core/eigen/lu_panel.h"

namespace lowdim {
namespace {

template <typename T>
using ConstBlock = Eigen::Ref<const Eigen::MatrixX<T>>;

// A zero pivot would spread NaN. A tiny one gives a poor solution, which the caller can see.
template <typename T>
T SafePivot(T pivot) {
  constexpr T kTiny = 1e-15;
  return std::abs(pivot) < kTiny ? kTiny : pivot;
}

// Returns where a position at or after the panel's first lies among the rows of its `lower` block.
template <typename T>
Eigen::Index RowInPanel(const LuPanel<T>& panel, RowId position) {
  if (position < panel.first + panel.width) return position - panel.first;
  return panel.width + (std::ranges::lower_bound(panel.border, position) - panel.border.begin());
}

// Computes target(rows[i] - row_shift, cols[j]) -= (left right')(i, j), for ascending rows and
// cols.
template <typename T>
void SubtractProduct(const ConstBlock<T>& left, const ConstBlock<T>& right,
                     std::span<const int> rows, int row_shift, std::span<const int> cols,
                     typename LuPanel<T>::Block& target) {
  if (rows.empty()) return;
  const auto is_run = [](std::span<const int> list) {
    return list.back() - list.front() + 1 == std::ssize(list);
  };
  if (is_run(rows) && is_run(cols)) {
    target.block(rows[0] - row_shift, cols[0], left.rows(), right.rows()).noalias() -=
        left * right.transpose();
    return;
  }
  // The product is scattered while still in cache.
  constexpr Eigen::Index kScratchValues = 1 << 17;
  thread_local std::vector<T> scratch(kScratchValues);
  const Eigen::Index strip = kScratchValues / right.rows();
  for (Eigen::Index start = 0; start < left.rows(); start += strip) {
    const Eigen::Index height = std::min(strip, left.rows() - start);
    Eigen::Map<Eigen::MatrixX<T>> product(scratch.data(), height, right.rows());
    product.noalias() = left.middleRows(start, height) * right.transpose();
    for (Eigen::Index j = 0; j < product.cols(); ++j) {
      T* column = &target(0, cols[j]);
      for (Eigen::Index i = 0; i < height; ++i) {
        column[rows[start + i] - row_shift] -= product(i, j);
      }
    }
  }
}

template <typename T>
void SubtractContribution(LuPanel<T> source, LuPanel<T>& target) {
  const auto start = std::ranges::lower_bound(source.border, target.first);
  const std::span<const RowId> positions(start, source.border.end());
  thread_local std::vector<int> rows;
  rows.clear();
  int inside = 0;  // This counts the positions that are the target's own columns.
  size_t on_border = 0;
  for (const RowId position : positions) {
    if (position < target.first + target.width) {
      rows.push_back(static_cast<int>(position - target.first));
      ++inside;
    } else {
      while (target.border[on_border] != position) ++on_border;
      rows.push_back(static_cast<int>(target.width + on_border));
    }
  }
  const auto l2 = source.lower.bottomRows(std::ssize(positions));
  const auto u2 = source.upper.bottomRows(std::ssize(positions));
  const std::span<const int> cols = std::span(rows).first(inside);
  SubtractProduct<T>(l2, u2.topRows(inside), rows, 0, cols, target.lower);
  SubtractProduct<T>(u2.bottomRows(u2.rows() - inside), l2.topRows(inside),
                     std::span(rows).subspan(inside), static_cast<int>(target.width), cols,
                     target.upper);
}

template <typename T>
void Eliminate(LuPanel<T>& panel, std::span<int> pivots) {
  const Eigen::PartialPivLU<Eigen::MatrixX<T>> lu(panel.Diagonal());
  auto diagonal = panel.Diagonal();
  diagonal = lu.matrixLU();
  std::ranges::copy(lu.permutationP().indices(), pivots.begin());
  for (T& pivot : diagonal.diagonal()) pivot = SafePivot(pivot);
  if (panel.border.empty()) return;
  diagonal.template triangularView<Eigen::Upper>().template solveInPlace<Eigen::OnTheRight>(
      panel.Below());
  panel.upper = panel.upper * lu.permutationP().transpose();
  diagonal.transpose()
      .template triangularView<Eigen::UnitUpper>()
      .template solveInPlace<Eigen::OnTheRight>(panel.upper);
}

// Returns, for each panel, the panels that contribute to it, in the order in which they will be
// ready.
RowLists FindSources(const FactorPlan& plan) {
  return RowLists::FromPairs(plan.panels(), [&](const auto& add) {
    for (const RowId source : plan.schedule) {
      RowId target = kNone;
      for (const RowId position : plan.borders[source]) {
        if (plan.panel_at[position] == target) continue;
        target = plan.panel_at[position];
        add(target, source);
      }
    }
  });
}

}  // namespace

template <typename T>
class SparseLu<T>::Factorizer {
 public:
  Factorizer(const SparseMatrix& b, SparseLu& lu)
      : rows_(b),
        columns_(Transposed(b)),
        lu_(lu),
        plan_(*lu.plan_),
        sources_(FindSources(plan_)),
        done_(plan_.panels()) {}

  Status Run(const Context& context) {
    return context.Silent().ParallelFor(plan_.panels(), 1, [&](size_t i, size_t) {
      const RowId panel = plan_.schedule[i];
      // Later panels wait for this one, so it must end as done even if it throws.
      const std::unique_ptr<std::atomic<int>, MarkDone> mark_done(&done_[panel]);
      Compute(panel);
      const size_t filled = filled_ += plan_.offsets[panel + 1] - plan_.offsets[panel];
      context.Advance(static_cast<double>(filled) / static_cast<double>(plan_.entries()));
    });
  }

 private:
  using Panel = LuPanel<T>;

  struct MarkDone {
    void operator()(std::atomic<int>* done) const {
      done->store(1);
      done->notify_all();
    }
  };

  Panel PanelOf(size_t panel) { return {plan_, panel, lu_.storage_.data()}; }

  void Compute(RowId index) {
    Panel panel = PanelOf(index);
    CopyEntries(panel);
    for (const RowId source : sources_[index]) {
      YieldToQueries();
      done_[source].wait(0);
      SubtractContribution(PanelOf(source), panel);
    }
    Eliminate(panel, std::span(lu_.pivots_).subspan(panel.first, panel.width));
  }

  void CopyEntries(Panel& panel) const {
    for (Eigen::Index col = 0; col < panel.width; ++col) {
      const RowId original = plan_.row_at[panel.first + col];
      for (size_t i = 0; i < columns_.columns[original].size(); ++i) {
        const RowId position = plan_.position_of[columns_.columns[original][i]];
        if (position < panel.first || position == kNone) continue;
        panel.lower(RowInPanel(panel, position), col) = columns_.RowValues(original)[i];
      }
      for (size_t i = 0; i < rows_.columns[original].size(); ++i) {
        const RowId position = plan_.position_of[rows_.columns[original][i]];
        if (position < panel.first + panel.width) continue;
        panel.upper(RowInPanel(panel, position) - panel.width, col) = rows_.RowValues(original)[i];
      }
    }
  }

  const SparseMatrix& rows_;
  const SparseMatrix columns_;
  SparseLu& lu_;
  const FactorPlan& plan_;
  const RowLists sources_;
  std::vector<std::atomic<int>> done_;
  std::atomic<size_t> filled_ = 0;
};

template <typename T>
SparseLu<T>::SparseLu(const SparseMatrix& b, const FactorPlan& plan)
    : plan_(&plan), storage_(1, plan.entries()), pivots_(plan.row_at.size()) {
  for (const RowId row : plan.peeled) {
    double diagonal = 0;
    for (size_t i = 0; i < b.columns[row].size(); ++i) {
      if (b.columns[row][i] == row) {
        diagonal = b.RowValues(row)[i];
      } else {
        peeled_.columns.items.push_back(b.columns[row][i]);
        peeled_.values.push_back(b.RowValues(row)[i]);
      }
    }
    peeled_.columns.offsets.push_back(peeled_.values.size());
    peeled_diagonal_.push_back(SafePivot(diagonal));
  }
}

template <typename T>
StatusOr<SparseLu<T>> SparseLu<T>::Factor(const SparseMatrix& b, const FactorPlan& plan,
                                          const Context& context) {
  SparseLu lu(b, plan);
  LOWDIM_RETURN_IF_ERROR(Factorizer(b, lu).Run(context));
  return lu;
}

template StatusOr<SparseLu<float>> SparseLu<float>::Factor(const SparseMatrix&, const FactorPlan&,
                                                           const Context&);
template StatusOr<SparseLu<double>> SparseLu<double>::Factor(const SparseMatrix&, const FactorPlan&,
                                                             const Context&);

}  // namespace lowdim
