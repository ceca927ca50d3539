// Holds a request to the models that its caller's token covers. A refusal is the same whether or
// not the model or the job exists.
#pragma once

#include <string>

#include "lowdim/v1/service.pb.h"
#include "server/api/backend.h"
#include "server/security/access.h"

namespace lowdim::server {

Status AuthorizeModel(const std::string& model_id, const Access& access);
Status AuthorizeJob(const std::string& job_id, const Access& access, const Backend& backend);

// A request that names neither a model nor a job does not compile, so no RPC is open by oversight.
template <typename Request>
Status Authorize(const Request& request, const Access& access, const Backend& backend) {
  if constexpr (requires { request.job_id(); }) {
    return AuthorizeJob(request.job_id(), access, backend);
  } else if constexpr (requires { request.header(); }) {  // An upload must begin with one.
    return request.has_header() ? AuthorizeModel(request.header().model_id(), access) : OkStatus();
  } else {
    return AuthorizeModel(request.model_id(), access);
  }
}

// Its handler refuses a request that names both.
inline Status Authorize(const v1::PlotRequest& request, const Access& access,
                        const Backend& backend) {
  return request.job_id().empty() ? AuthorizeModel(request.model_id(), access)
                                  : AuthorizeJob(request.job_id(), access, backend);
}

// The handlers of these two list only what the token covers.
inline Status Authorize(const v1::ListModelsRequest& /*request*/, const Access& /*access*/,
                        const Backend& /*backend*/) {
  return OkStatus();
}
inline Status Authorize(const v1::ListJobsRequest& request, const Access& access,
                        const Backend& /*backend*/) {
  return request.model_id().empty() ? OkStatus() : AuthorizeModel(request.model_id(), access);
}

}  // namespace lowdim::server
