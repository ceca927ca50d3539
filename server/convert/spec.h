#pragma once

#include "core/model/spec.h"
#include "lowdim/v1/spec.pb.h"
#include "server/limits.h"

namespace lowdim::server {

// Checks all that can be checked before the data is seen. An automatic setting gets its default.
StatusOr<ModelSpec> SpecFromProto(const v1::Spec& proto, const Limits& limits);

v1::Spec SpecToProto(const ModelSpec& spec);
v1::NeighborSearch SearchToProto(NeighborSearch search);

// For an enum field that holds a number which this release does not define.
Status UnknownEnum(std::string_view field, int value);

}  // namespace lowdim::server
