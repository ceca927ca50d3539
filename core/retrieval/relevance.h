// Ranks texts by all that is known of them, in three steps.
//
// 1. BM25 and the vectors each score a document by its best passage.
// 2. If the query has both, each score is scaled so that its best document has 1 and its 100th has
//    0, and the two are averaged with their weights. That of BM25 shrinks where even its best
//    document lacks much of the query, since a chance word should not outvote the meaning. It
//    grows up to twofold with that document's lead over the next, since a name, a code or a
//    quotation that only one document has is what was asked for.
// 3. The scores of the best 50 are spread among them (spread.h).
//
// A document that is in neither best 100 has the greater of its weighted scores, which is below 0.
// So no score depends on how many hits are asked for, and pages fit together.
#pragma once

#include <vector>

#include "core/retrieval/ranking.h"

namespace lowdim {

// Returns at least the best options.count hits, in no order. The documents must be texts.
StatusOr<std::vector<Hit>> RankByRelevance(const Selection& selection, const Probe& probe,
                                           const RankOptions& options);

}  // namespace lowdim
