// Reads what a request says about fitting, scoring and choosing maps, within the server's limits.
#pragma once

#include <optional>
#include <vector>

#include "core/selection/tuning.h"
#include "lowdim/v1/model.pb.h"
#include "lowdim/v1/studies.pb.h"
#include "server/limits.h"

namespace lowdim::server {

// Checks all that can be checked before the data is seen. An automatic setting gets its default.
StatusOr<ModelSpec> SpecFromProto(const v1::Spec& proto, const Limits& limits);
// Returns nothing if the spec has no automatic setting.
StatusOr<std::optional<Tuning>> TuningFromProto(const v1::Spec& spec, const Limits& limits);
// Refuses a spec such as `pca {}`, whose sender most likely meant to choose that method. It is for
// new requests only, since a stored spec may have such a part.
Status CheckNoOtherMethod(const v1::Spec& spec);
StatusOr<Protocol> ProtocolFromProto(v1::Scoring scoring, const Limits& limits);
StatusOr<CompareOptions> OptionsOf(const v1::Study& study, const Limits& limits);

// Checks that a new version of `active` could be fitted by this spec.
Status CheckSuitsDocuments(const ModelSpec& spec, const v1::Model& active);
Status NoDocumentsYet(std::string_view model_id);

// Returns the requested spec, with its automatic settings as they were chosen.
const v1::Spec& RecipeOf(const v1::Model& model);

// Returns the distinct specs that a request stands for, each checked as a Refit of `active` would
// be.
StatusOr<std::vector<v1::Spec>> CandidatesOf(const v1::CompareRequest& request,
                                             const v1::Model& active, const Limits& limits);

}  // namespace lowdim::server
