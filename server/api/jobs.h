// Fit, and the calls about its jobs.
#pragma once

#include <functional>

#include "core/base/context.h"
#include "lowdim/v1/service.pb.h"
#include "server/api/backend.h"
#include "server/security/access.h"

namespace lowdim::server {

// For a job that the catalog has taken. With `wait`, replaces it with its ended self.
Status FinishSubmission(v1::Job& job, bool wait, const Backend& backend,
                        const Context::StopCheck& check_stop);

Status Answer(const ReadRequest<v1::FitRequest>& read, v1::FitResponse& response,
              const Backend& backend, const Context::StopCheck& check_stop);
Status Answer(const v1::WatchJobRequest& request, const WriteReply<v1::WatchJobResponse>& write,
              const Backend& backend, const Context::StopCheck& check_stop);
Status Answer(const v1::GetJobRequest& request, v1::GetJobResponse& response,
              const Backend& backend);
Status Answer(const v1::ListJobsRequest& request, v1::ListJobsResponse& response,
              const Backend& backend, const Access& access);
Status Answer(const v1::CancelJobRequest& request, v1::CancelJobResponse& response,
              const Backend& backend);

}  // namespace lowdim::server
