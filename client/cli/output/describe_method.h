#pragma once

#include <string>

#include "lowdim/v1/model.pb.h"

namespace lowdim::cli {

// The chosen method's options, as in "12 neighbours, regularization 0.001".
std::string MethodSettings(const v1::Spec& spec);

// Lines on how the method fared.
std::string DescribeMethod(const v1::FitReport& report);

}  // namespace lowdim::cli
