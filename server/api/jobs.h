// Fit, and the calls about its jobs.
#pragma once

#include <functional>

#include "core/base/context.h"
#include "lowdim/v1/service.pb.h"
#include "server/api/backend.h"

namespace lowdim::server {

// Replaces `job` with its ended self.
Status WaitForEnd(v1::Job& job, const Backend& backend, const Context::StopCheck& check_stop);

Status Answer(const ReadRequest<v1::FitRequest>& read, v1::FitResponse& response,
              const Backend& backend, const Context::StopCheck& check_stop);
Status Answer(const v1::WatchJobRequest& request, const WriteReply<v1::WatchJobResponse>& write,
              const Backend& backend, const Context::StopCheck& check_stop);
Status Answer(const v1::GetJobRequest& request, v1::GetJobResponse& response,
              const Backend& backend);
Status Answer(const v1::ListJobsRequest& request, v1::ListJobsResponse& response,
              const Backend& backend);
Status Answer(const v1::CancelJobRequest& request, v1::CancelJobResponse& response,
              const Backend& backend);

}  // namespace lowdim::server
