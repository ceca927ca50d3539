#pragma once

#include "lowdim/v1/model.pb.h"
#include "lowdim/v1/plot.pb.h"
#include "server/limits.h"
#include "server/pictures/scatter.h"

namespace lowdim::server {

// All but the title. It has a point at least, and points into the corpus.
StatusOr<Scatter> ScatterOf(const v1::PlotRequest& request, const v1::Model& model,
                            const Corpus& corpus, const Limits& limits);

}  // namespace lowdim::server
