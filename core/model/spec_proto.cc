// Converts between the API's Spec and the core's.
#include <algorithm>

#include "core/model/spec.h"
#include "proto/schema/specs.h"

namespace lowdim {
namespace {

// The API counts each of these enums in the same order as the core, from 1.
static_assert(static_cast<int>(Metric::kCosine) + 1 == v1::METRIC_COSINE);
static_assert(static_cast<int>(NeighborSearch::kHnsw) + 1 == v1::NEIGHBOR_SEARCH_HNSW);

template <typename Own>
std::optional<Own> EnumFromProto(int number) {
  return OptionalOf(number != 0, static_cast<Own>(std::max(0, number - 1)));
}

template <typename Proto, typename Own>
Proto EnumToProto(std::optional<Own> value) {
  return static_cast<Proto>(value ? static_cast<int>(*value) + 1 : 0);
}

StatusOr<MethodOptions> MethodFromProto(const v1::Spec& proto) {
  const schema::Field* chosen = schema::OptionsField(proto.method());
  for (const schema::SpecOption& option : schema::SpecOptions()) {
    if (option.part != chosen && option.IsSetIn(proto) && schema::HoldsMethodOptions(option.part)) {
      return InvalidArgument("{} does not apply to the method {}", option.Path(),
                             schema::NameOf(proto.method()));
    }
  }
  if (chosen == nullptr) return MethodOptions();
  return MethodOptions(v1::Spec::GetReflection()->GetMessage(proto, chosen));
}

// A method that a program has added to the core has no field in the API, and is left out.
void MethodToProto(const MethodOptions& options, v1::Spec& proto) {
  const std::string name(options.method().name());
  const schema::Field* field = v1::Spec::descriptor()->FindFieldByName(name);
  if (field == nullptr) return;
  schema::Parse(name, *v1::Spec::descriptor()->FindFieldByName("method"), proto);
  v1::Spec::GetReflection()->MutableMessage(&proto, field)->CopyFrom(options.message());
}

}  // namespace

StatusOr<ModelSpec> SpecFromProto(const v1::Spec& proto) {
  // An option of another method is named as such, even if it is also out of range.
  const StatusOr<MethodOptions> method = MethodFromProto(proto);
  if (v1::Method_IsValid(proto.method())) LOWDIM_RETURN_IF_ERROR(method.status());
  LOWDIM_RETURN_IF_ERROR(schema::CheckOptions(proto, "spec"));
  ModelSpec spec{
      .method = *method,
      .dim = OptionalOf(proto.has_dim(), proto.dim()),
      .features = {.metric = EnumFromProto<Metric>(proto.metric()),
                   .text = OptionalOf(proto.has_text(), proto.text()),
                   .image = OptionalOf(proto.has_image(), proto.image()),
                   .counts = proto.counts(),
                   .count_components =
                       OptionalOf(proto.has_count_components(), proto.count_components()),
                   .encoder = proto.encoder()},
      .output_metric = EnumFromProto<Metric>(proto.output_metric()),
      .seed = proto.seed(),
      .max_training_rows = OptionalOf(proto.has_max_training_rows(), proto.max_training_rows()),
      .neighbor_search = EnumFromProto<NeighborSearch>(proto.neighbor_search()),
      .codes = proto.codes()};
  if (proto.scaling() == v1::SCALING_NONE) spec.features.scaling = ColumnScaling::kNone;
  if (proto.scaling() == v1::SCALING_STANDARD) spec.features.scaling = ColumnScaling::kStandard;
  LOWDIM_RETURN_IF_ERROR(CheckRulesBetweenOptions(spec));
  return spec;
}

v1::Spec SpecToProto(const ModelSpec& spec) {
  v1::Spec proto;
  MethodToProto(spec.method, proto);
  if (spec.dim) proto.set_dim(*spec.dim);
  proto.set_metric(EnumToProto<v1::Metric>(spec.features.metric));
  if (spec.features.scaling == ColumnScaling::kNone) proto.set_scaling(v1::SCALING_NONE);
  if (spec.features.scaling == ColumnScaling::kStandard) proto.set_scaling(v1::SCALING_STANDARD);
  if (spec.features.counts) proto.set_counts(true);
  if (spec.features.count_components) proto.set_count_components(*spec.features.count_components);
  if (!spec.features.encoder.empty()) proto.set_encoder(spec.features.encoder);
  if (spec.features.text) *proto.mutable_text() = *spec.features.text;
  if (spec.features.image) *proto.mutable_image() = *spec.features.image;
  *proto.mutable_codes() = spec.codes;
  proto.set_output_metric(EnumToProto<v1::Metric>(spec.output_metric));
  proto.set_seed(spec.seed);
  if (spec.max_training_rows) proto.set_max_training_rows(*spec.max_training_rows);
  proto.set_neighbor_search(EnumToProto<v1::NeighborSearch>(spec.neighbor_search));
  return proto;
}

}  // namespace lowdim
