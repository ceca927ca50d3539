#include "server/convert/query_options.h"

#include <cmath>
#include <limits>

#include "server/convert/spec.h"

namespace lowdim::server {
namespace {

constexpr size_t kDefaultCount = 10;

StatusOr<size_t> Count(bool is_set, size_t value, std::string_view field, const Limits& limits) {
  if (!is_set) return kDefaultCount;
  if (value == 0) return InvalidArgument("{} is 0; it must be at least 1", field);
  LOWDIM_RETURN_IF_ERROR(limits.top.Check(value, field));
  return value;
}

StatusOr<SearchMode> ModeFromProto(v1::SearchMode mode) {
  switch (mode) {
    case v1::SEARCH_MODE_UNSPECIFIED:
    case v1::SEARCH_MODE_EMBEDDING:
      return SearchMode::kEmbedding;
    case v1::SEARCH_MODE_INPUT:
      return SearchMode::kInput;
    case v1::SEARCH_MODE_HAMMING:
      return SearchMode::kHamming;
    case v1::SEARCH_MODE_HYBRID:
      return SearchMode::kHybrid;
    default:
      return UnknownEnum("mode", mode);
  }
}

template <typename Request>
StatusOr<double> MaxDistanceOf(const Request& request) {
  if (!request.has_max_distance()) return std::numeric_limits<double>::infinity();
  if (request.max_distance() >= 0) return request.max_distance();
  return InvalidArgument("max_distance is {}; it must be at least 0", request.max_distance());
}

}  // namespace

StatusOr<ClassifyOptions> OptionsOf(const v1::ClassifyRequest& request, const Limits& limits) {
  if (!v1::Classifier_IsValid(request.classifier())) {
    return UnknownEnum("classifier", request.classifier());
  }
  ClassifyOptions options;
  if (request.classifier() == v1::CLASSIFIER_VOTE) options.kind = ClassifierKind::kVote;
  if (request.classifier() == v1::CLASSIFIER_CLASS_MEAN) options.kind = ClassifierKind::kClassMean;
  if (request.classifier() == v1::CLASSIFIER_SOFTMAX) options.kind = ClassifierKind::kSoftmax;
  if (request.has_voters() && options.kind != ClassifierKind::kVote) {
    return InvalidArgument("voters applies only to the vote classifier");
  }
  LOWDIM_ASSIGN_OR_RETURN(options.mode, ModeFromProto(request.mode()));
  if (options.kind == ClassifierKind::kClassMean && options.mode != SearchMode::kEmbedding) {
    return InvalidArgument("the class mean classifier works only in embedding mode");
  }
  if (options.kind == ClassifierKind::kSoftmax &&
      (options.mode != SearchMode::kEmbedding || request.has_filter())) {
    return InvalidArgument(
        "the softmax classifier works only in embedding mode, and with no filter");
  }
  LOWDIM_ASSIGN_OR_RETURN(options.voters,
                          Count(request.has_voters(), request.voters(), "voters", limits));
  LOWDIM_ASSIGN_OR_RETURN(options.max_distance, MaxDistanceOf(request));
  return options;
}

StatusOr<size_t> ScoresWanted(const v1::ClassifyRequest& request, const Limits& limits) {
  return Count(request.has_top(), request.top(), "top", limits);
}

StatusOr<RankOptions> OptionsOf(const v1::SearchRequest& request, const Limits& limits) {
  RankOptions options;
  LOWDIM_ASSIGN_OR_RETURN(options.mode, ModeFromProto(request.mode()));
  LOWDIM_ASSIGN_OR_RETURN(options.count, Count(request.has_top(), request.top(), "top", limits));
  LOWDIM_ASSIGN_OR_RETURN(options.max_distance, MaxDistanceOf(request));
  return options;
}

}  // namespace lowdim::server
