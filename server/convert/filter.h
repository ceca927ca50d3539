#pragma once

#include "core/retrieval/filter.h"
#include "lowdim/v1/filter.pb.h"
#include "server/limits.h"

namespace lowdim::server {

StatusOr<Filter> FilterFromProto(const v1::Filter& proto, const Limits& limits);

// A request without a filter lets every document pass.
template <typename Request>
StatusOr<Filter> FilterOf(const Request& request, const Limits& limits) {
  return request.has_filter() ? FilterFromProto(request.filter(), limits) : Filter();
}

}  // namespace lowdim::server
