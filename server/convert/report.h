#pragma once

#include <span>

#include "core/base/progress.h"
#include "core/model/fit.h"
#include "lowdim/v1/model.pb.h"

namespace lowdim::server {

v1::FitReport ReportToProto(const FitReport& report, std::span<const PhaseTime> phases);

// Fills in what a description says of the map's inputs and of the documents.
void DescribeContents(const Model& model, v1::Model& description);

InputKind KindFromProto(v1::InputKind kind);

}  // namespace lowdim::server
