#include "core/selection/candidates.h"

#include <algorithm>

#include "core/reducers/lle/variants.h"

namespace lowdim {
namespace {

using Counts = std::vector<size_t>;

// MMDA's time grows as the cube of the classes.
constexpr size_t kMostMmdaClasses = 64;

std::vector<MethodOptions> AllMethods(const TrainingSet& set, bool by_labels) {
  std::vector<MethodOptions> methods = {PcaOptions()};
  if (by_labels) methods.emplace_back(LdaOptions());
  if (by_labels && set.classes.size() <= kMostMmdaClasses) methods.emplace_back(MmdaOptions());
  methods.emplace_back(SmoothedPcaOptions());
  methods.emplace_back(LleOptions());
  methods.emplace_back(AutoencoderOptions{.supervised = by_labels});
  return methods;
}

// Powers of two, up to the most that the method gives.
Counts DimsFor(const MethodOptions& method, const Freedom& freedom, const TrainingSet& set) {
  size_t most = std::min({set.kind == InputKind::kText ? size_t{128} : size_t{64}, freedom.most_dim,
                          std::max<size_t>(2, set.rows.cols() - 1), set.rows.rows() / 2});
  const bool is_network = std::holds_alternative<AutoencoderOptions>(method);
  if (UsesLabels(method) && !is_network && !set.classes.empty())
    most = std::min(most, set.classes.size() - 1);
  // Each size costs a whole training.
  if (is_network && freedom.method) return {std::min<size_t>(most, 32)};
  if (const auto* lle = std::get_if<LleOptions>(&method); lle != nullptr && !HasNestedAxes(method))
    most = std::min<size_t>(most, lle->variant == LleVariant::kHessian ? 4 : 16);
  Counts dims;
  for (size_t dim = 2; dim < most; dim *= 2) dims.push_back(dim);
  dims.push_back(std::max<size_t>(1, most));
  return dims;
}

// Strong regularization evens out the weights, which carries a map across noise that would fold it.
std::vector<MethodOptions> Neighborhoods(const LleOptions& base, size_t dim, const Freedom& freedom,
                                         bool for_labels) {
  Counts counts = {5, 7, 10, 14, 20, 30};
  std::vector<double> strengths = {1e-3, 1e-2, 0.1, 1};
  if (for_labels) {
    counts = freedom.method ? Counts{5, 10, 20} : Counts{1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 30};
    strengths = {1e-3, 0.1};
  }
  if (!freedom.regularization || base.variant > LleVariant::kModified)
    strengths = {base.regularization};
  const size_t least = LeastNeighbors(base.variant, dim);
  std::vector<MethodOptions> options;
  for (const size_t count : counts) {
    for (const double strength : strengths) {
      options.emplace_back(LleOptions{count + (least > 3 ? least - 3 : 0), strength, base.variant});
      if (count == 1) break;  // Its one weight is 1.
    }
  }
  return options;
}

std::vector<MethodOptions> Variations(const MethodOptions& method, size_t dim,
                                      const Freedom& freedom, const TrainingSet& set,
                                      bool for_labels) {
  std::vector<MethodOptions> options;
  if (const auto* lle = std::get_if<LleOptions>(&method); lle != nullptr && freedom.neighbors) {
    options = Neighborhoods(*lle, dim, freedom, for_labels);
  } else if (freedom.neighbors && !freedom.method) {
    for (const size_t count : {5, 10, 15, 25, 40}) {
      std::visit(
          [&](auto& one) {
            if constexpr (requires { one.neighbors; }) one.neighbors = count;
          },
          options.emplace_back(method));
    }
  }
  const size_t most = std::min(freedom.most_neighbors, set.rows.rows() / 2);
  std::erase_if(options, [&](const MethodOptions& one) { return NeighborsOf(one) > most; });
  if (options.empty()) options.push_back(method);
  return options;
}

}  // namespace

StatusOr<std::vector<ModelSpec>> ListCandidates(const ModelSpec& base, const Freedom& freedom,
                                                const TrainingSet& set, bool for_labels) {
  std::vector<ModelSpec> specs;
  Status first_error;
  const auto offer = [&](const ModelSpec& spec) {
    const Status status = ResolveSpec(spec, set).status();
    if (status.ok()) specs.push_back(spec);
    first_error.Update(status);
  };
  const bool by_labels = for_labels && set.classes.size() >= 2;
  for (const MethodOptions& method :
       freedom.method ? AllMethods(set, by_labels) : std::vector{base.method}) {
    std::vector<std::optional<size_t>> dims = {base.dim};
    if (freedom.dim) {
      const Counts counts = DimsFor(method, freedom, set);
      dims.assign(counts.begin(), counts.end());
    }
    for (const std::optional<size_t> dim : dims) {
      ModelSpec spec = base;
      spec.dim = dim;
      for (const MethodOptions& options :
           Variations(method, dim.value_or(kDefaultDim), freedom, set, for_labels)) {
        spec.method = options;
        for (const Metric metric : {Metric::kEuclidean, Metric::kCosine}) {
          if (freedom.output_metric) spec.output_metric = metric;
          // An angle says little in so few dimensions.
          if (metric == Metric::kEuclidean || (freedom.output_metric && dim > 2)) offer(spec);
        }
      }
    }
  }
  if (specs.empty()) return first_error;
  return specs;
}

}  // namespace lowdim
