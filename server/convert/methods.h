#pragma once

#include "core/reducers/methods.h"
#include "lowdim/v1/spec.pb.h"

namespace lowdim::server {

// Refuses an option of any method but the chosen one.
StatusOr<MethodOptions> MethodFromProto(const v1::Spec& proto);
void MethodToProto(const MethodOptions& options, v1::Spec& proto);

// Clears the options of every method but the chosen one.
void DropOtherMethods(v1::Spec& proto);

}  // namespace lowdim::server
