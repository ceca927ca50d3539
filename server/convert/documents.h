#pragma once

#include <cstddef>

#include "core/retrieval/document.h"
#include "core/retrieval/hit.h"
#include "lowdim/v1/query.pb.h"
#include "lowdim/v1/records.pb.h"
#include "server/limits.h"

namespace lowdim::server {

// `row` is the record's place in its upload, which is also its ID if it has none.
StatusOr<Document> DocumentFromProto(const v1::Record& record, size_t row, const Limits& limits);

void HitToProto(const Hit& hit, v1::Hit& proto);

}  // namespace lowdim::server
