#pragma once

#include <memory>
#include <span>

#include "core/base/feature_rows.h"

namespace lowdim {

struct CodedRows;

// Measures squared distances from one query at a time to stored rows, many rows at a call. Each
// thread needs its own. The rows or codes must outlive it, and so must the query.
class DistanceComputer {
 public:
  // Returns one that estimates from `codes`, or that is exact if `codes` is null.
  static std::unique_ptr<DistanceComputer> For(FeatureRows rows, const CodedRows* codes = nullptr);

  virtual ~DistanceComputer() = default;

  virtual void SetQuery(const FeatureRow& query) = 0;
  virtual void SetQueryToRow(RowId row) = 0;

  // Starts to bring these rows into the cache.
  virtual void Prefetch(std::span<const RowId> rows) const = 0;
  virtual void Measure(std::span<const RowId> rows, float* distances) const = 0;
};

}  // namespace lowdim
