// The list of featurizers: one for each kind of input.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/context.h"
#include "core/base/memory_budget.h"
#include "core/features/extractor.h"
#include "core/features/records.h"
#include "core/features/row_store.h"
#include "core/features/units.h"
#include "lowdim/v1/spec.pb.h"

namespace lowdim {

struct FeatureSpec {
  // The default is cosine for texts and with an encoder, and Euclidean for the rest.
  std::optional<Metric> metric = std::nullopt;
  // Each may be set only for its kind of input.
  std::optional<v1::TextOptions> text = std::nullopt;
  std::optional<v1::ImageOptions> image = std::nullopt;
  // The default is standard scaling for dense vectors under Euclidean distance whose columns differ
  // in units, and for a table that has more than numbers.
  std::optional<ColumnScaling> scaling = std::nullopt;
  bool counts = false;
  std::optional<size_t> count_components = std::nullopt;
  // The core only passes this name on. The inputs come with their encodings (encoding.h).
  std::string encoder = {};

  bool operator==(const FeatureSpec& other) const;
};

// Checks what can be checked before the data is seen. CheckInputKind checks the rest, once the kind
// of input is known.
Status Validate(const FeatureSpec& spec);

// Returns what a fit with this spec subtracts from each column before it rounds the vectors to
// floats.
std::vector<double> OffsetsFor(const InputList& vectors, const FeatureSpec& spec);
Status CheckInputKind(const FeatureSpec& spec, InputKind kind);

struct FittedFeatures {
  FeatureSpec spec;  // Every default in it is resolved.
  Extractor extractor;
  RowStore rows;
  // This maps an input to its row, or to kNone if it has no features.
  std::vector<RowId> row_of;
  std::vector<TermCounts> terms;       // For texts, this holds the terms of each input.
  std::vector<ColumnSummary> columns;  // Dense vectors and tables have one for each column.
};

// Returns the spec with the defaults that need no data, and the parts of the extractor that need
// none: the columns, a text's analyzer, and the featurizer of inputs that have encodings.
StatusOr<FittedFeatures> BeginFeatures(InputKind kind, std::shared_ptr<const Columns> columns,
                                       const FeatureSpec& spec);
// Writes an image's shape into the spec.
void SetShape(const ImageShape& shape, FeatureSpec& spec);

// Fits a featurizer to at least one input, and applies it to them all. Dense vectors are taken from
// `records`, so that their memory holds the features.
StatusOr<FittedFeatures> FitFeatures(Records& records, const FeatureSpec& spec,
                                     MemoryBudget& memory, const Context& context);

}  // namespace lowdim
