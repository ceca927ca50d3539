#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/feature_rows.h"
#include "core/base/status.h"
#include "core/features/input.h"
#include "core/features/metric.h"
#include "core/features/text/term_counts.h"

namespace lowdim {

// What is made of one input. At most one of `dense` and `sparse` is in use.
struct Features {
  std::vector<float> dense;
  std::vector<SparseEntry> sparse;
  TermCounts terms;  // A text lists all its terms here, in the vocabulary or not.

  FeatureRow row() const { return dense.empty() ? FeatureRow(sparse) : FeatureRow(dense); }
};

// What a featurizer's rows are like. Other code asks this, and never infers it from the kind of
// input.
struct FeatureTraits {
  bool is_sparse = false;
  // Each column weighs a term of a text. A corpus then keeps no feature rows, since its index of
  // terms says more.
  bool columns_are_terms = false;
  // The columns may be in different units, as a table's columns may be, unlike pixels.
  bool has_own_units = true;
  bool is_bounded = false;  // Under Euclidean distance, Invert gives values from 0 to 1.

  bool is_table() const { return !is_sparse && has_own_units; }
};

// An error for one input is of two sorts. INVALID_ARGUMENT says that the input is malformed, such
// as a damaged image. Any other says that it is well formed but has no answer.
inline bool IsMalformed(const Status& status) { return absl::IsInvalidArgument(status); }

// Tells what the documents that have not been deleted hold.
struct LiveDocuments {
  std::function<bool(TermId)> have_term;
  std::function<void(const std::function<void(const FeatureRow&)>&)> for_each_row;
};

// Turns inputs of one kind into feature rows, whose Euclidean distances follow the metric and are
// safe in single precision. It is immutable, and so thread-safe.
class Featurizer {
 public:
  virtual ~Featurizer() = default;

  virtual InputKind kind() const = 0;
  virtual FeatureTraits traits() const = 0;
  virtual Metric metric() const = 0;
  // Returns the number of columns in a feature row. A sparse vector that came after the fit may
  // reach past them.
  virtual size_t size() const = 0;
  // Returns the number of values that Invert gives, which is the length of a dense input.
  virtual size_t input_size() const { return size(); }
  // Returns a name for each of those values, or no names at all.
  virtual std::span<const std::string> names() const { return {}; }
  // Returns a name for each column of a feature row, if those are not the same.
  virtual std::span<const std::string> coded_names() const { return {}; }

  // Returns a copy that has forgotten each word that no live document has, or null if this
  // featurizer holds no words.
  virtual std::unique_ptr<Featurizer> WithOnlyWordsOf(const LiveDocuments& /*live*/) const {
    return nullptr;
  }

  // Computes the feature row of one input. For a text, `features` must already hold its terms.
  virtual Status Apply(Input input, Features& features) const = 0;
  // Converts features back to the units of the input, in place. Under cosine only the direction is
  // known.
  virtual void Invert(std::vector<float>& features) const = 0;
  // Features are this many times farther apart than their inputs.
  virtual double scale() const { return 1; }

  virtual void Save(SectionWriter& writer) const = 0;
};

}  // namespace lowdim
