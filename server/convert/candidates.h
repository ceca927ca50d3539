#pragma once

#include <span>
#include <string>
#include <vector>

#include "lowdim/v1/model.pb.h"
#include "lowdim/v1/studies.pb.h"
#include "server/limits.h"

namespace lowdim::server {

// The distinct specs that a request stands for, each checked as a Refit of `active` would be.
StatusOr<std::vector<v1::Spec>> CandidatesOf(const v1::CompareRequest& request,
                                             const v1::Model& active, const Limits& limits);

// For each, its method and the settings in which it differs from others of that method, as in
// "lle neighbors=10 dim=2".
std::vector<std::string> NameCandidates(std::span<const v1::Spec> specs);

}  // namespace lowdim::server
