// The handlers of the calls, and what they work with. They know nothing of any transport.
#pragma once

#include <algorithm>
#include <functional>

#include "core/base/context.h"
#include "lowdim/v1/service.pb.h"
#include "server/limits.h"
#include "server/memory/account.h"
#include "server/security/access.h"

namespace lowdim::server {

class Collector;
class Compactor;
class Encoders;
class JobRunner;
class ModelCache;
struct Head;
struct Store;

// What the handlers work with.
struct Backend {
  const Limits& limits;
  const Store& store;
  ModelCache& models;
  Encoders& encoders;
  Collector& collector;
  Compactor& compactor;
  JobRunner& jobs;
  ThreadPool& query_pool;
  ThreadPool& background_pool;  // Its threads run at low priority.
  bool takes_calls = true;
};

// What a handler knows of its own call.
struct Call {
  const Access& access;
  Reservation& memory;            // It lasts until the reply has been sent.
  Context::StopCheck check_stop;  // It fails once the caller has gone or its deadline has passed.
};

// These read from and write to a stream. Each fails once the caller has gone.
template <typename Request>
using ReadRequest = std::function<Status(Request&)>;
template <typename Response>
using WriteReply = std::function<Status(const Response&)>;

inline size_t PageSize(size_t asked) {
  constexpr size_t kDefault = 100;
  constexpr size_t kMost = 1000;
  return asked == 0 ? kDefault : std::min(asked, kMost);
}

// Refuses a model ID that is empty or too long. `field` names it in the error.
inline Status CheckId(std::string_view id, std::string_view field, const Limits& limits) {
  if (id.empty()) return InvalidArgument("{} is empty", field);
  return limits.id_bytes.Check(id.size(), fmt::format("{}'s size in bytes", field));
}

StatusOr<v1::Model> DescribeModel(const std::string& id, uint64_t version, const Backend& backend);

// These are in jobs.cc.
Status Answer(const ReadRequest<v1::FitRequest>& read, v1::FitResponse& response,
              const Backend& backend, const Call& call);
Status Answer(const v1::WatchJobRequest& request, const WriteReply<v1::WatchJobResponse>& write,
              const Backend& backend, const Call& call);
Status Answer(const v1::GetJobRequest& request, v1::GetJobResponse& response,
              const Backend& backend);
Status Answer(const v1::ListJobsRequest& request, v1::ListJobsResponse& response,
              const Backend& backend, const Call& call);
Status Answer(const v1::CancelJobRequest& request, v1::CancelJobResponse& response,
              const Backend& backend);

// These are in creation.cc. The second gives a blank model the kind of input that the request has.
Status Answer(const v1::CreateRequest& request, v1::CreateResponse& response,
              const Backend& backend, const Call& call);
Status ShapeBlankModel(const v1::UpsertRequest& request, const Head& head, const Backend& backend,
                       const Call& call);

// These are in models.cc.
Status Answer(const v1::GetModelRequest& request, v1::GetModelResponse& response,
              const Backend& backend);
Status Answer(const v1::ListModelsRequest& request, v1::ListModelsResponse& response,
              const Backend& backend, const Call& call);
Status Answer(const v1::DeleteModelRequest& request, v1::DeleteModelResponse& response,
              const Backend& backend);
Status Answer(const v1::ExpireModelRequest& request, v1::ExpireModelResponse& response,
              const Backend& backend);

// These are in queries.cc.
Status Answer(const v1::EmbedRequest& request, v1::EmbedResponse& response, const Backend& backend,
              const Call& call);
Status Answer(const v1::ClassifyRequest& request, v1::ClassifyResponse& response,
              const Backend& backend, const Call& call);
Status Answer(const v1::SearchRequest& request, v1::SearchResponse& response,
              const Backend& backend, const Call& call);
Status Answer(const v1::ReconstructRequest& request, v1::ReconstructResponse& response,
              const Backend& backend, const Call& call);

// These are in documents.cc.
Status Answer(const v1::UpsertRequest& request, v1::UpsertResponse& response,
              const Backend& backend, const Call& call);
Status Answer(const v1::GetDocumentsRequest& request, v1::GetDocumentsResponse& response,
              const Backend& backend, const Call& call);
Status Answer(const v1::ListDocumentsRequest& request, v1::ListDocumentsResponse& response,
              const Backend& backend, const Call& call);

// This is in deletion.cc.
Status Answer(const v1::DeleteRequest& request, v1::DeleteResponse& response,
              const Backend& backend, const Call& call);

// These are in versions.cc.
Status Answer(const v1::RefitRequest& request, v1::RefitResponse& response, const Backend& backend,
              const Call& call);
Status Answer(const v1::ActivateVersionRequest& request, v1::ActivateVersionResponse& response,
              const Backend& backend);
Status Answer(const v1::DeleteVersionRequest& request, v1::DeleteVersionResponse& response,
              const Backend& backend);
Status Answer(const v1::ExportModelRequest& request,
              const WriteReply<v1::ExportModelResponse>& write, const Backend& backend,
              const Call& call);
Status Answer(const ReadRequest<v1::ImportModelRequest>& read, v1::ImportModelResponse& response,
              const Backend& backend, const Call& call);

// These are in studies.cc.
Status Answer(const v1::EvaluateRequest& request, v1::EvaluateResponse& response,
              const Backend& backend, const Call& call);
Status Answer(const v1::CompareRequest& request, v1::CompareResponse& response,
              const Backend& backend, const Call& call);

// This is in plot.cc.
Status Answer(const v1::PlotRequest& request, const WriteReply<v1::PlotResponse>& write,
              const Backend& backend, const Call& call);

}  // namespace lowdim::server
