#pragma once

#include "lowdim/v1/model.pb.h"
#include "lowdim/v1/spec.pb.h"

namespace lowdim::server {

// `kept` with the fields that `changes` sets, less its settings that those make pointless.
v1::Spec MergeSpec(v1::Spec kept, const v1::Spec& changes);

// The requested spec, with its automatic settings as they were chosen.
const v1::Spec& RecipeOf(const v1::Model& model);

}  // namespace lowdim::server
