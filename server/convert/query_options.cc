#include "server/convert/query_options.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "server/errors.h"

namespace lowdim::server {
namespace {

constexpr size_t kDefaultCount = 10;

StatusOr<size_t> Count(bool is_set, size_t value, std::string_view field, const Limits& limits) {
  if (!is_set) return kDefaultCount;
  if (value == 0) return InvalidArgument("{} is 0; it must be at least 1", field);
  LOWDIM_RETURN_IF_ERROR(limits.top.Check(value, field));
  return value;
}

constexpr std::array kModes = {std::pair(SearchMode::kEmbedding, v1::SEARCH_MODE_EMBEDDING),
                               std::pair(SearchMode::kInput, v1::SEARCH_MODE_INPUT),
                               std::pair(SearchMode::kHamming, v1::SEARCH_MODE_HAMMING),
                               std::pair(SearchMode::kHybrid, v1::SEARCH_MODE_HYBRID),
                               std::pair(SearchMode::kRelevance, v1::SEARCH_MODE_RELEVANCE)};

constexpr std::array kClassifiers = {
    std::pair(ClassifierKind::kReconstruction, v1::CLASSIFIER_RECONSTRUCTION),
    std::pair(ClassifierKind::kNearest, v1::CLASSIFIER_NEAREST),
    std::pair(ClassifierKind::kVote, v1::CLASSIFIER_VOTE),
    std::pair(ClassifierKind::kClassMean, v1::CLASSIFIER_CLASS_MEAN),
    std::pair(ClassifierKind::kSoftmax, v1::CLASSIFIER_SOFTMAX)};

// Returns nothing if the request leaves the value unspecified.
template <typename Own, typename Proto, size_t kSize>
StatusOr<std::optional<Own>> ChoiceOf(const std::array<std::pair<Own, Proto>, kSize>& choices,
                                      Proto proto, std::string_view field) {
  if (proto == 0) return std::nullopt;
  const auto found = std::ranges::find(choices, proto, &std::pair<Own, Proto>::second);
  if (found == choices.end()) return UnknownEnum(std::string(field), proto);
  return found->first;
}

template <typename Request>
StatusOr<double> MaxDistanceOf(const Request& request) {
  if (!request.has_max_distance()) return std::numeric_limits<double>::infinity();
  if (request.max_distance() >= 0) return request.max_distance();
  return InvalidArgument("max_distance is {}; it must be at least 0", request.max_distance());
}

StatusOr<double> ShareOf(double value, std::string_view field, SearchMode mode) {
  if (mode != SearchMode::kRelevance)
    return InvalidArgument("{} applies only to relevance mode", field);
  if (value >= 0 && value <= 1) return value;
  return InvalidArgument("{} is {}; it must be from 0 to 1", field, value);
}

}  // namespace

StatusOr<ClassifyOptions> OptionsOf(const v1::ClassifyRequest& request, const Limits& limits) {
  ClassifyOptions options;
  LOWDIM_ASSIGN_OR_RETURN(options.kind, ChoiceOf(kClassifiers, request.classifier(), "classifier"));
  LOWDIM_ASSIGN_OR_RETURN(options.mode, ChoiceOf(kModes, request.mode(), "mode"));
  const SearchMode mode = options.ResolvedMode();
  if (request.has_voters() && options.kind != ClassifierKind::kVote) {
    return InvalidArgument("voters applies only to the vote classifier");
  }
  if (options.kind == ClassifierKind::kReconstruction && mode != SearchMode::kInput) {
    return InvalidArgument("the reconstruction classifier works only in input mode");
  }
  if (options.kind == ClassifierKind::kClassMean && mode != SearchMode::kEmbedding) {
    return InvalidArgument("the class mean classifier works only in embedding mode");
  }
  if (options.kind == ClassifierKind::kSoftmax &&
      (mode != SearchMode::kEmbedding || request.has_filter())) {
    return InvalidArgument(
        "the softmax classifier works only in embedding mode, and with no filter");
  }
  LOWDIM_ASSIGN_OR_RETURN(options.voters,
                          Count(request.has_voters(), request.voters(), "voters", limits));
  LOWDIM_ASSIGN_OR_RETURN(options.max_distance, MaxDistanceOf(request));
  if (request.has_coverage()) options.coverage = request.coverage();
  if (options.coverage > 0 && options.coverage <= 1) return options;
  return InvalidArgument("coverage is {}; it must be above 0 and at most 1, such as 0.95",
                         options.coverage);
}

StatusOr<size_t> ScoresWanted(const v1::ClassifyRequest& request, const Limits& limits) {
  return Count(request.has_top(), request.top(), "top", limits);
}

StatusOr<RankOptions> OptionsOf(const v1::SearchRequest& request, const Limits& limits) {
  RankOptions options;
  LOWDIM_ASSIGN_OR_RETURN(const std::optional<SearchMode> mode,
                          ChoiceOf(kModes, request.mode(), "mode"));
  options.mode = mode.value_or(SearchMode::kRelevance);
  LOWDIM_ASSIGN_OR_RETURN(options.count, Count(request.has_top(), request.top(), "top", limits));
  LOWDIM_ASSIGN_OR_RETURN(options.max_distance, MaxDistanceOf(request));
  options.offset = request.offset();
  LOWDIM_RETURN_IF_ERROR(limits.top.Check(options.offset + options.count, "offset plus top"));
  if (request.has_vector_weight()) {
    LOWDIM_ASSIGN_OR_RETURN(options.vector_weight,
                            ShareOf(request.vector_weight(), "vector_weight", options.mode));
  }
  if (request.has_spread()) {
    LOWDIM_ASSIGN_OR_RETURN(options.spread, ShareOf(request.spread(), "spread", options.mode));
  }
  if (!request.has_recall()) return options;
  options.effort.recall = request.recall();
  if (request.recall() > 0 && request.recall() <= 1) return options;
  return InvalidArgument("recall is {}; it must be above 0 and at most 1, such as 0.95",
                         request.recall());
}

v1::SearchMode ModeToProto(SearchMode mode) {
  return std::ranges::find(kModes, mode, &decltype(kModes)::value_type::first)->second;
}

v1::Classifier ClassifierToProto(ClassifierKind kind) {
  return std::ranges::find(kClassifiers, kind, &decltype(kClassifiers)::value_type::first)->second;
}

}  // namespace lowdim::server
