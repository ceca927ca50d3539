#pragma once

#include <string>
#include <vector>

#include "lowdim/v1/studies.pb.h"

namespace lowdim::cli {

// Rows of a query's ID, a document's ID and a grade. Without a grade it is 1, and TREC's four
// columns have one to ignore in second place. A header may name the columns in any order.
std::vector<v1::Judgement> ReadJudgements(const std::string& path, const std::string& encoding);

}  // namespace lowdim::cli
