// Fit, and the calls about its jobs.
#pragma once

#include <functional>

#include "core/base/context.h"
#include "lowdim/v1/service.pb.h"
#include "server/api/backend.h"

namespace lowdim::server {

using ReadFitPart = std::function<Status(v1::FitRequest&)>;
using WriteJobUpdate = std::function<void(const v1::WatchJobResponse&)>;

Status AnswerFit(const ReadFitPart& read, v1::FitResponse& response, const Backend& backend,
                 const Context::StopCheck& check_stop);
Status AnswerWatchJob(const v1::WatchJobRequest& request, const WriteJobUpdate& write,
                      const Backend& backend, const Context::StopCheck& check_stop);
Status Answer(const v1::GetJobRequest& request, v1::GetJobResponse& response,
              const Backend& backend);
Status Answer(const v1::ListJobsRequest& request, v1::ListJobsResponse& response,
              const Backend& backend);
Status Answer(const v1::CancelJobRequest& request, v1::CancelJobResponse& response,
              const Backend& backend);

}  // namespace lowdim::server
