#include "server/convert/spec.h"

#include <cmath>

#include "core/selection/grid.h"
#include "proto/schema/specs.h"
#include "server/convert/findings.h"
#include "server/convert/query_options.h"
#include "server/errors.h"

namespace lowdim::server {
namespace {

// Reads the fields that a Tuning and a Study share.
template <typename Message>
StatusOr<CompareOptions> MeasureAndTime(const Message& proto, std::string_view prefix) {
  CompareOptions options;
  if (!v1::Measure_IsValid(proto.measure()))
    return UnknownEnum(fmt::format("{}measure", prefix), proto.measure());
  if (proto.measure() != v1::MEASURE_UNSPECIFIED)
    options.measure = MeasureFromProto(proto.measure());
  if (!proto.has_max_seconds()) return options;
  if (!std::isfinite(proto.max_seconds()) || proto.max_seconds() <= 0)
    return InvalidArgument("{}max_seconds is {}; it must be above 0", prefix, proto.max_seconds());
  options.seconds = proto.max_seconds();
  return options;
}

Status CheckLimits(const v1::Spec& proto, const ModelSpec& spec, const Limits& limits) {
  LOWDIM_RETURN_IF_ERROR(limits.dim.Check(proto.dim(), "spec.dim"));
  const Method& method = spec.method.method();
  const std::string field = fmt::format("spec.{}.neighbors", method.name());
  const size_t neighbors = spec.Traits().neighbors;
  if (spec.method.IsSet("neighbors")) {
    LOWDIM_RETURN_IF_ERROR(limits.neighbors.Check(neighbors, field));
  } else if (neighbors != method.TraitsOf(method.empty_options(), 1).neighbors) {
    // A default may grow with the dimension or another option, and so be made large by a request.
    const bool by_dim = neighbors > method.TraitsOf(spec.method, 1).neighbors;
    LOWDIM_RETURN_IF_ERROR(limits.neighbors.Check(
        neighbors, fmt::format("with {}, the default of {}",
                               by_dim ? "this spec.dim" : "these options", field)));
  }
  LOWDIM_RETURN_IF_ERROR(
      limits.id_bytes.Check(proto.encoder().size(), "spec.encoder's size in bytes"));
  const v1::TextOptions& text = proto.text();
  LOWDIM_RETURN_IF_ERROR(
      limits.features.Check(text.vocabulary_size(), "spec.text.vocabulary_size"));
  LOWDIM_RETURN_IF_ERROR(limits.text_bytes.Check(text.stop_words().ByteSizeLong(),
                                                 "spec.text.stop_words' size in bytes"));
  const v1::ImageOptions& image = proto.image();
  const ImageShape largest{image.width(), image.height(), !image.has_color() || image.color()};
  LOWDIM_RETURN_IF_ERROR(limits.features.Check(
      largest.values(),
      largest.color ? "spec.image's number of values in colour" : "spec.image's number of pixels"));
  return limits.bits.Check(proto.codes().bits(), "spec.codes.bits");
}

StatusOr<SearchSpace> SearchSpaceOf(const v1::Spec& spec, const Limits& limits) {
  const v1::Tuning& tuning = spec.tuning();
  const bool method = spec.method() == v1::METHOD_AUTO;
  if (tuning.dim() && spec.has_dim())
    return InvalidArgument("spec.dim is set, so spec.tuning.dim has nothing to choose");
  if (tuning.neighbors() && !method) {
    const schema::SpecOption* option = schema::FindOption("neighbors", spec.method());
    if (option == nullptr) {
      return InvalidArgument("spec.tuning.neighbors does not apply to the method {}",
                             schema::NameOf(spec.method()));
    }
    if (option->IsSetIn(spec))
      return InvalidArgument("neighbors is set, so spec.tuning.neighbors has nothing to choose");
    if (!schema::Applies(*option->field, option->OwnerIn(spec))) {
      return InvalidArgument("spec.tuning.neighbors needs spec.{}.{}", option->part->name(),
                             schema::InfoOf(*option->field).needs());
    }
  }
  return SearchSpace{.method = method,
                     .neighbors = tuning.has_neighbors() ? tuning.neighbors() : method,
                     .dim = tuning.has_dim() ? tuning.dim() : method && !spec.has_dim(),
                     .output_metric = method && spec.output_metric() == v1::METRIC_UNSPECIFIED,
                     .most_dim = limits.dim.value,
                     .most_neighbors = limits.neighbors.value};
}

}  // namespace

StatusOr<ModelSpec> SpecFromProto(const v1::Spec& proto, const Limits& limits) {
  LOWDIM_ASSIGN_OR_RETURN(ModelSpec spec, lowdim::SpecFromProto(proto));
  LOWDIM_RETURN_IF_ERROR(CheckLimits(proto, spec, limits));
  LOWDIM_RETURN_IF_ERROR(TuningFromProto(proto, limits).status());
  return spec;
}

StatusOr<std::optional<Tuning>> TuningFromProto(const v1::Spec& spec, const Limits& limits) {
  v1::Tuning proto = spec.tuning();
  if (!schema::IsAutomatic(spec)) {
    if (proto.measure() == 0 && !proto.has_max_rows() && !proto.has_max_seconds())
      return std::nullopt;
    return InvalidArgument("spec.tuning applies only if the method, neighbors or dim is automatic");
  }
  schema::FillDefaults(proto);
  Tuning tuning{.max_rows = proto.max_rows()};
  LOWDIM_ASSIGN_OR_RETURN(tuning.space, SearchSpaceOf(spec, limits));
  LOWDIM_ASSIGN_OR_RETURN(tuning.options, MeasureAndTime(proto, "spec.tuning."));
  if (const std::optional measure = tuning.options.measure; measure && NeedsJudgements(*measure)) {
    return InvalidArgument("spec.tuning.measure is {}, which needs judgements; Compare takes them",
                           NameOf(*measure));
  }
  tuning.options.protocol.seed = spec.seed();
  return tuning;
}

Status CheckNoOtherMethod(const v1::Spec& spec) {
  for (const schema::Field* part : schema::SetFieldsOf(spec)) {
    if (!schema::HoldsMethodOptions(part) || part == schema::OptionsField(spec.method())) continue;
    return InvalidArgument("spec.{} does not apply to the method {}; choose it with spec.method",
                           part->name(), schema::NameOf(spec.method()));
  }
  return OkStatus();
}

StatusOr<Protocol> ProtocolFromProto(v1::Scoring scoring, const Limits& limits) {
  LOWDIM_RETURN_IF_ERROR(schema::CheckOptions(scoring, "scoring"));
  LOWDIM_RETURN_IF_ERROR(limits.top.Check(scoring.top(), "scoring.top"));
  schema::FillDefaults(scoring);
  v1::ClassifyRequest as_asked;
  as_asked.set_mode(scoring.mode());
  as_asked.set_classifier(scoring.classifier());
  LOWDIM_ASSIGN_OR_RETURN(const ClassifyOptions options, OptionsOf(as_asked, limits));
  return Protocol{.folds = scoring.folds(),
                  .max_held_out = scoring.max_held_out(),
                  .sample_rows = scoring.sample_rows(),
                  .top = scoring.top(),
                  .mode = options.ResolvedMode(),
                  .judges_default_search = !options.mode && !options.kind,
                  .classifier = options.ResolvedKind(),
                  .seed = scoring.seed()};
}

StatusOr<CompareOptions> OptionsOf(const v1::Study& study, const Limits& limits) {
  LOWDIM_ASSIGN_OR_RETURN(CompareOptions options, MeasureAndTime(study, ""));
  v1::Scoring scoring = study.scoring();
  // The default classifier does not use the map, so it would score all maps alike.
  if (scoring.classifier() == v1::CLASSIFIER_UNSPECIFIED)
    scoring.set_classifier(v1::CLASSIFIER_NEAREST);
  LOWDIM_ASSIGN_OR_RETURN(options.protocol, ProtocolFromProto(scoring, limits));
  return options;
}

Status CheckSuitsDocuments(const ModelSpec& spec, const v1::Model& active) {
  if (active.input_kind() == v1::INPUT_KIND_UNSPECIFIED) return NoDocumentsYet(active.id());
  if (spec.features.encoder != active.spec().encoder()) {
    return InvalidArgument(
        "spec.encoder cannot change, since the documents' vectors are stored; make a new model");
  }
  return CheckInputKind(spec.features, KindFromProto(active.input_kind()));
}

Status NoDocumentsYet(std::string_view model_id) {
  return Error(StatusCode::kFailedPrecondition, "model {} has no documents yet; upsert some",
               Quoted(model_id));
}

const v1::Spec& RecipeOf(const v1::Model& model) {
  return model.report().has_tuning() ? model.report().tuning().spec() : model.requested_spec();
}

StatusOr<std::vector<v1::Spec>> CandidatesOf(const v1::CompareRequest& request,
                                             const v1::Model& active, const Limits& limits) {
  v1::Spec base = RecipeOf(active);
  base.set_method(active.spec().method());
  if (request.scoring().mode() == v1::SEARCH_MODE_RELEVANCE)
    return InvalidArgument("scoring.mode is relevance, which uses no map; Evaluate scores it");
  schema::DropOtherMethods(base);
  // The specs end up in the job, which has to fit in a reply.
  const auto check_size = [&](size_t count, size_t bytes) {
    LOWDIM_RETURN_IF_ERROR(limits.candidates.Check(count, "the number of candidates"));
    return limits.message_bytes.Check(4 * bytes, "four times the candidates' size in bytes");
  };
  LOWDIM_ASSIGN_OR_RETURN(std::vector<v1::Spec> specs,
                          ExpandGrid(base, request, active.classes(), check_size));
  for (const v1::Spec& proto : specs) {
    if (schema::IsAutomatic(proto))
      return InvalidArgument("a candidate cannot have automatic settings; Refit takes those");
    LOWDIM_ASSIGN_OR_RETURN(const ModelSpec spec, SpecFromProto(proto, limits));
    LOWDIM_RETURN_IF_ERROR(CheckNoOtherMethod(proto));
    LOWDIM_RETURN_IF_ERROR(CheckSuitsDocuments(spec, active));
  }
  return specs;
}

}  // namespace lowdim::server
