#include "server/api/rpcs.h"

#include <vector>

namespace lowdim::server {
namespace {

// Calls whichever form of Answer the request has.
template <typename Request, typename Response>
Status Dispatch(const Messages& messages, const Backend& backend, const Call& call) {
  const ReadRequest<Request> read = std::cref(messages.read);
  const WriteReply<Response> write = std::cref(messages.write);
  auto* const reply = static_cast<Response*>(messages.reply);
  if constexpr (requires { Answer(read, *reply, backend, call); }) {
    return Answer(read, *reply, backend, call);
  } else {
    Request request;
    LOWDIM_RETURN_IF_ERROR(read(request));
    if constexpr (requires { Answer(request, write, backend, call); }) {
      return Answer(request, write, backend, call);
    } else if constexpr (requires { Answer(request, *reply, backend); }) {
      return Answer(request, *reply, backend);
    } else {
      return Answer(request, *reply, backend, call);
    }
  }
}

// An RPC's name is that of its request, without the word "Request".
template <typename Request, typename Response>
Rpc RpcOf() {
  const std::string& name = Request::descriptor()->name();
  const auto* service = v1::FitRequest::descriptor()->file()->service(0);
  return {service->FindMethodByName(name.substr(0, name.rfind("Request"))),
          &Response::default_instance(), Dispatch<Request, Response>};
}

}  // namespace

std::span<const Rpc> AllRpcs() {
  static const std::vector<Rpc> rpcs = {
      RpcOf<v1::FitRequest, v1::FitResponse>(),
      RpcOf<v1::CreateRequest, v1::CreateResponse>(),
      RpcOf<v1::GetJobRequest, v1::GetJobResponse>(),
      RpcOf<v1::ListJobsRequest, v1::ListJobsResponse>(),
      RpcOf<v1::WatchJobRequest, v1::WatchJobResponse>(),
      RpcOf<v1::CancelJobRequest, v1::CancelJobResponse>(),
      RpcOf<v1::EmbedRequest, v1::EmbedResponse>(),
      RpcOf<v1::ClassifyRequest, v1::ClassifyResponse>(),
      RpcOf<v1::SearchRequest, v1::SearchResponse>(),
      RpcOf<v1::ReconstructRequest, v1::ReconstructResponse>(),
      RpcOf<v1::GetModelRequest, v1::GetModelResponse>(),
      RpcOf<v1::ListModelsRequest, v1::ListModelsResponse>(),
      RpcOf<v1::DeleteModelRequest, v1::DeleteModelResponse>(),
      RpcOf<v1::ExpireModelRequest, v1::ExpireModelResponse>(),
      RpcOf<v1::UpsertRequest, v1::UpsertResponse>(),
      RpcOf<v1::DeleteRequest, v1::DeleteResponse>(),
      RpcOf<v1::GetDocumentsRequest, v1::GetDocumentsResponse>(),
      RpcOf<v1::ListDocumentsRequest, v1::ListDocumentsResponse>(),
      RpcOf<v1::RefitRequest, v1::RefitResponse>(),
      RpcOf<v1::ActivateVersionRequest, v1::ActivateVersionResponse>(),
      RpcOf<v1::DeleteVersionRequest, v1::DeleteVersionResponse>(),
      RpcOf<v1::ExportModelRequest, v1::ExportModelResponse>(),
      RpcOf<v1::ImportModelRequest, v1::ImportModelResponse>(),
      RpcOf<v1::EvaluateRequest, v1::EvaluateResponse>(),
      RpcOf<v1::CompareRequest, v1::CompareResponse>(),
      RpcOf<v1::PlotRequest, v1::PlotResponse>(),
  };
  return rpcs;
}

}  // namespace lowdim::server
