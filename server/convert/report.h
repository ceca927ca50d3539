#pragma once

#include <span>

#include "core/base/progress.h"
#include "core/model/fit.h"
#include "lowdim/v1/model.pb.h"

namespace lowdim::server {

v1::FitReport ReportToProto(const FitReport& report, std::span<const PhaseTime> phases);

}  // namespace lowdim::server
