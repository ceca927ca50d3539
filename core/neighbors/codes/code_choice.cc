#include "core/neighbors/codes/code_choice.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/random.h"
#include "core/neighbors/exact_search.h"

namespace lowdim {
namespace {

constexpr size_t kMinColumns = 48;  // Shorter rows take a few cache lines as they are.
constexpr size_t kMaxColumnsToProject = 8192;
constexpr size_t kMinRows = 256;
// With this many rows, the size of the codes counts for more than the work that blur causes.
constexpr size_t kManyRows = 500'000;
constexpr size_t kProbes = 64;
constexpr size_t kProbeNeighbors = 32;

// Sampled rows, and their exact neighbours.
struct Probes {
  std::vector<RowId> rows;
  Matrix<Neighbor> truth;
};

// The error of the estimates matters beside the gaps between the neighbours that they must order.
// This is the ratio of the two, in a usual probe and in one of the worst.
struct Blur {
  double usual;
  double worst;

  bool is_slight() const { return usual <= 0.3 && is_bearable(); }
  bool is_bearable() const { return usual <= 0.5 && worst <= 1.5; }
};

StatusOr<Blur> BlurOf(const Codebook& book, MatrixView<float> rows, const Probes& probes,
                      const Context& context) {
  std::vector<RowId> all(kProbeNeighbors);
  std::iota(all.begin(), all.end(), 0);
  std::vector<double> blurs(probes.rows.size());
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(blurs.size(), 1, [&](size_t i, size_t /*end*/) {
    const std::span<const Neighbor> truth = probes.truth[i];
    const StatusOr<Matrix<uint16_t>> codes =
        book.Encode(GatherRows(rows, RowsOf(truth, truth.size())).view(), Context());
    blurs[i] = INFINITY;
    if (!codes.ok()) return;
    CodeQuery query;
    book.PrepareQuery(rows[probes.rows[i]], query);
    std::vector<float> errors(truth.size());
    EstimateDistances(book.fields(), query, codes->view(), all, errors.data());
    for (size_t j = 0; j < truth.size(); ++j) errors[j] -= truth[j].squared_distance;
    const double mean = std::reduce(errors.begin(), errors.end(), 0.0) / kProbeNeighbors;
    double squares = 0;
    for (const float error : errors) squares += (error - mean) * (error - mean);
    // The nearest few may be near copies, which would make the gap seem wide.
    const double gap = truth.back().squared_distance - truth[truth.size() / 4].squared_distance;
    if (gap > 0) blurs[i] = std::sqrt(squares / kProbeNeighbors) / gap;
  }));
  std::ranges::sort(blurs);
  return Blur{.usual = blurs[blurs.size() / 2], .worst = blurs[blurs.size() * 19 / 20]};
}

// Tries codes from short to long. Those of the principal axes suit rows that mostly vary in a few
// hundred directions, and those of the columns suit any others.
StatusOr<std::optional<Codebook>> ChooseCodebook(MatrixView<float> rows, const CodeAxes& principal,
                                                 const Probes& probes, uint64_t seed,
                                                 const Context& context) {
  std::optional<Codebook> bearable;
  const auto try_lines = [&](const CodeAxes& axes, size_t lines) -> StatusOr<bool> {
    Codebook book(axes, std::max(kMinCodeLines, lines));
    LOWDIM_ASSIGN_OR_RETURN(const Blur blur, BlurOf(book, rows, probes, context));
    const bool serves = rows.rows() < kManyRows ? blur.is_slight() : blur.is_bearable();
    if (serves || (!bearable && blur.is_bearable())) bearable = std::move(book);
    return serves;
  };
  for (size_t lines = kMinCodeLines; lines <= 4 && !principal.deviations.empty(); ++lines) {
    LOWDIM_ASSIGN_OR_RETURN(const bool serves, try_lines(principal, lines));
    if (serves) return bearable;
  }
  const CodeAxes columns = ColumnAxes(rows, seed);
  for (const size_t bits : {5, 8}) {
    const size_t lines = (FieldsFor(rows.cols()) * bits + kLaneBits - 1) / kLaneBits;
    LOWDIM_ASSIGN_OR_RETURN(const bool serves, try_lines(columns, lines));
    if (serves) break;
  }
  return bearable;
}

}  // namespace

StatusOr<std::optional<CodedRows>> EncodeIfGuiding(FeatureRows rows, uint64_t seed,
                                                   const Context& context, MemoryBudget memory) {
  constexpr size_t kMaxColumns = 1 << 20;  // The lines of a code are numbered in 16 bits.
  const MatrixView<float> dense = rows.dense();
  if (dense.cols() < kMinColumns || dense.cols() > kMaxColumns || dense.rows() < kMinRows)
    return std::nullopt;
  LOWDIM_RETURN_IF_ERROR(
      memory.Claim(BytesToFindAxes(dense) + DistanceRowBytes(rows, kProbes, context)).status());
  Probes probes{.rows = Random(seed, RandomStream::kCodeProbes).Sample(dense.rows(), kProbes)};
  StatusOr<CodeAxes> principal = CodeAxes();
  StatusOr<Matrix<Neighbor>> truth;
  const Context silent = context.Silent();
  LOWDIM_RETURN_IF_ERROR(context.Part(0, 0.5).ParallelFor(2, 1, [&](size_t job, size_t /*end*/) {
    if (job == 1) truth = ExactNeighbors(rows, probes.rows, kProbeNeighbors, silent);
    if (job == 0 && dense.cols() <= kMaxColumnsToProject) principal = PrincipalAxes(dense, seed);
  }));
  LOWDIM_RETURN_IF_ERROR(principal.status());
  LOWDIM_ASSIGN_OR_RETURN(probes.truth, std::move(truth));
  LOWDIM_ASSIGN_OR_RETURN(std::optional<Codebook> book,
                          ChooseCodebook(dense, *principal, probes, seed, silent));
  if (!book) return std::nullopt;
  LOWDIM_RETURN_IF_ERROR(memory.Claim(dense.rows() * book->lanes() * sizeof(uint16_t)).status());
  LOWDIM_ASSIGN_OR_RETURN(Matrix<uint16_t> codes, book->Encode(dense, context.Part(0.5, 1)));
  return CodedRows{*std::move(book), std::move(codes)};
}

}  // namespace lowdim
