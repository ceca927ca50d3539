// What a request says about how maps are to be scored and chosen.
#pragma once

#include <optional>
#include <string_view>

#include "core/selection/tuning.h"
#include "lowdim/v1/job.pb.h"
#include "lowdim/v1/spec.pb.h"
#include "server/limits.h"

namespace lowdim::server {

bool IsAutomatic(const v1::Spec& spec);

// Empty if the spec has no automatic setting.
StatusOr<std::optional<Tuning>> TuningFromProto(const v1::Spec& spec, const Limits& limits);
StatusOr<Protocol> ProtocolFromProto(const v1::Scoring& scoring, const Limits& limits);
StatusOr<CompareOptions> OptionsOf(const v1::Study& study, const Limits& limits);

v1::Measure MeasureToProto(Measure measure);
// For a known measure, and not the unspecified one.
Measure MeasureFromProto(v1::Measure measure);

}  // namespace lowdim::server
