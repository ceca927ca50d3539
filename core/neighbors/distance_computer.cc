#include "core/neighbors/distance_computer.h"

#include "core/base/prefetch.h"
#include "core/neighbors/codes/codebook.h"

namespace lowdim {
namespace {

// This many bytes of a row or code are prefetched when it is reached.
constexpr size_t kFirstLines = 256;

class ExactDistances final : public DistanceComputer {
 public:
  explicit ExactDistances(FeatureRows rows) : rows_(rows) {}

  void SetQuery(const FeatureRow& query) override { query_ = query; }
  void SetQueryToRow(RowId row) override { query_ = rows_[row]; }

  void Prefetch(std::span<const RowId> rows) const override {
    for (const RowId row : rows) lowdim::Prefetch(rows_[row].bytes(), kFirstLines);
  }

  void Measure(std::span<const RowId> rows, float* distances) const override {
    const bool are_long = query_.bytes().size() > kFirstLines;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (are_long && i + 1 < rows.size()) lowdim::Prefetch(rows_[rows[i + 1]].bytes(), 1024);
      distances[i] = SquaredDistance(query_, rows_[rows[i]]);
    }
  }

 private:
  const FeatureRows rows_;
  FeatureRow query_;
};

class EstimatedDistances final : public DistanceComputer {
 public:
  explicit EstimatedDistances(const CodedRows& rows)
      : book_(rows.book), codes_(rows.codes.view()) {}

  void SetQuery(const FeatureRow& query) override { book_.PrepareQuery(query.dense, query_); }
  void SetQueryToRow(RowId row) override { book_.PrepareQuery(codes_[row], query_); }

  void Prefetch(std::span<const RowId> rows) const override {
    for (const RowId row : rows) lowdim::Prefetch(codes_[row], kFirstLines);
  }

  void Measure(std::span<const RowId> rows, float* distances) const override {
    EstimateDistances(book_.fields(), query_, codes_, rows, distances);
  }

 private:
  const Codebook& book_;
  const MatrixView<uint16_t> codes_;
  CodeQuery query_;
};

}  // namespace

std::unique_ptr<DistanceComputer> DistanceComputer::For(FeatureRows rows, const CodedRows* codes) {
  if (codes == nullptr) return std::make_unique<ExactDistances>(rows);
  return std::make_unique<EstimatedDistances>(*codes);
}

}  // namespace lowdim
