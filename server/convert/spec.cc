#include "server/convert/spec.h"

#include <optional>

namespace lowdim::server {
namespace {

StatusOr<std::optional<Metric>> MetricFromProto(v1::Metric metric, std::string_view field) {
  if (!v1::Metric_IsValid(metric)) return UnknownEnum(field, metric);
  if (metric == v1::METRIC_UNSPECIFIED) return std::nullopt;
  return metric == v1::METRIC_COSINE ? Metric::kCosine : Metric::kEuclidean;
}

v1::Metric MetricToProto(Metric metric) {
  return metric == Metric::kCosine ? v1::METRIC_COSINE : v1::METRIC_EUCLIDEAN;
}

StatusOr<std::optional<NeighborSearch>> SearchFromProto(v1::NeighborSearch search) {
  if (!v1::NeighborSearch_IsValid(search)) return UnknownEnum("spec.neighbor_search", search);
  if (search == v1::NEIGHBOR_SEARCH_UNSPECIFIED) return std::nullopt;
  return search == v1::NEIGHBOR_SEARCH_HNSW ? NeighborSearch::kHnsw : NeighborSearch::kExact;
}

StatusOr<MethodOptions> MethodFromProto(const v1::Spec& proto, const Limits& limits) {
  if (!v1::Method_IsValid(proto.method())) return UnknownEnum("spec.method", proto.method());
  const v1::LleOptions& lle = proto.lle();
  LOWDIM_RETURN_IF_ERROR(limits.neighbors.Check(lle.neighbors(), "spec.lle.neighbors"));
  LleOptions options;
  if (lle.has_neighbors()) options.neighbors = lle.neighbors();
  if (lle.has_regularization()) options.regularization = lle.regularization();
  return options;
}

void MethodToProto(const LleOptions& options, v1::Spec& proto) {
  proto.set_method(v1::METHOD_LLE);
  if (options.neighbors) proto.mutable_lle()->set_neighbors(*options.neighbors);
  proto.mutable_lle()->set_regularization(options.regularization);
}

}  // namespace

v1::NeighborSearch SearchToProto(NeighborSearch search) {
  return search == NeighborSearch::kHnsw ? v1::NEIGHBOR_SEARCH_HNSW : v1::NEIGHBOR_SEARCH_EXACT;
}

Status UnknownEnum(std::string_view field, int value) {
  return InvalidArgument("{} is {}, which this release does not know", field, value);
}

StatusOr<ModelSpec> SpecFromProto(const v1::Spec& proto, const Limits& limits) {
  ModelSpec spec{.seed = proto.seed()};
  LOWDIM_ASSIGN_OR_RETURN(spec.method, MethodFromProto(proto, limits));
  if (proto.has_dim()) spec.dim = proto.dim();
  LOWDIM_RETURN_IF_ERROR(limits.dim.Check(spec.dim, "spec.dim"));
  LOWDIM_ASSIGN_OR_RETURN(const auto metric, MetricFromProto(proto.metric(), "spec.metric"));
  spec.metric = metric.value_or(spec.metric);
  LOWDIM_ASSIGN_OR_RETURN(spec.output_metric,
                          MetricFromProto(proto.output_metric(), "spec.output_metric"));
  LOWDIM_ASSIGN_OR_RETURN(spec.neighbor_search, SearchFromProto(proto.neighbor_search()));
  if (proto.has_max_training_rows()) spec.max_training_rows = proto.max_training_rows();
  LOWDIM_RETURN_IF_ERROR(ValidateSpec(spec));
  return spec;
}

v1::Spec SpecToProto(const ModelSpec& spec) {
  v1::Spec proto;
  std::visit([&](const auto& options) { MethodToProto(options, proto); }, spec.method);
  proto.set_dim(spec.dim);
  proto.set_metric(MetricToProto(spec.metric));
  if (spec.output_metric) proto.set_output_metric(MetricToProto(*spec.output_metric));
  proto.set_seed(spec.seed);
  if (spec.max_training_rows) proto.set_max_training_rows(*spec.max_training_rows);
  if (spec.neighbor_search) proto.set_neighbor_search(SearchToProto(*spec.neighbor_search));
  return proto;
}

}  // namespace lowdim::server
