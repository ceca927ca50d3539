#include "server/api/service.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include "server/api/authorize.h"
#include "server/api/documents.h"
#include "server/api/jobs.h"
#include "server/api/models.h"
#include "server/api/parse.h"
#include "server/api/plot.h"
#include "server/api/queries.h"
#include "server/api/studies.h"
#include "server/api/versions.h"

namespace lowdim::server {

namespace rpc = grpc::internal;  // What generated services are made of.
using grpc::ByteBuffer;
using grpc::ServerContext;

Service::Service(const Backend& backend, const Tokens& tokens, Metrics& metrics)
    : backend_(backend),
      metrics_(metrics),
      calls_(backend.limits.calls, tokens, metrics),
      streams_(backend.limits.streams, tokens, metrics) {
  using enum Effect;
  AddUpload<v1::FitRequest, v1::FitResponse>("Fit", kWrites);
  AddDownload<v1::WatchJobRequest, v1::WatchJobResponse>("WatchJob", kReads);
  AddUnary<v1::GetJobRequest, v1::GetJobResponse>("GetJob", kReads);
  AddUnary<v1::ListJobsRequest, v1::ListJobsResponse>("ListJobs", kReads);
  AddUnary<v1::CancelJobRequest, v1::CancelJobResponse>("CancelJob", kWrites);
  AddUnary<v1::EmbedRequest, v1::EmbedResponse>("Embed", kReads);
  AddUnary<v1::ClassifyRequest, v1::ClassifyResponse>("Classify", kReads);
  AddUnary<v1::SearchRequest, v1::SearchResponse>("Search", kReads);
  AddUnary<v1::ReconstructRequest, v1::ReconstructResponse>("Reconstruct", kReads);
  AddUnary<v1::GetModelRequest, v1::GetModelResponse>("GetModel", kReads);
  AddUnary<v1::ListModelsRequest, v1::ListModelsResponse>("ListModels", kReads);
  AddUnary<v1::DeleteModelRequest, v1::DeleteModelResponse>("DeleteModel", kWrites);
  AddUnary<v1::UpsertRequest, v1::UpsertResponse>("Upsert", kWrites);
  AddUnary<v1::DeleteRequest, v1::DeleteResponse>("Delete", kWrites);
  AddUnary<v1::GetDocumentsRequest, v1::GetDocumentsResponse>("GetDocuments", kReads);
  AddUnary<v1::ListDocumentsRequest, v1::ListDocumentsResponse>("ListDocuments", kReads);
  AddUnary<v1::RefitRequest, v1::RefitResponse>("Refit", kWrites, &Service::streams_);
  AddUnary<v1::ActivateVersionRequest, v1::ActivateVersionResponse>("ActivateVersion", kWrites);
  AddUnary<v1::DeleteVersionRequest, v1::DeleteVersionResponse>("DeleteVersion", kWrites);
  AddDownload<v1::ExportModelRequest, v1::ExportModelResponse>("ExportModel", kReads);
  AddUpload<v1::ImportModelRequest, v1::ImportModelResponse>("ImportModel", kWrites);
  AddUnary<v1::EvaluateRequest, v1::EvaluateResponse>("Evaluate", kWrites, &Service::streams_);
  AddUnary<v1::CompareRequest, v1::CompareResponse>("Compare", kWrites, &Service::streams_);
  AddDownload<v1::PlotRequest, v1::PlotResponse>("Plot", kReads);
}

template <typename Request>
Status Service::Accept(const ByteBuffer& bytes, const Access& access, Request& request) const {
  if (!backend_.takes_calls)
    return Error(StatusCode::kUnavailable, "this replica only runs jobs (--role); call another");
  LOWDIM_RETURN_IF_ERROR(ParseRequest(bytes, backend_.limits, request));
  return Authorize(request, access, backend_);
}

template <typename Request, typename Response>
void Service::AddUnary(const char* name, Effect effect, CallGate Service::* gate) {
  const Rpc method{effect, metrics_.ForRpc(name)};
  const auto handle = [this, method, gate](Service*, ServerContext* context,
                                           const ByteBuffer* bytes, Response* response) {
    return (this->*gate).Run(method, *context, [&](const Access& access) {
      Request request;
      LOWDIM_RETURN_IF_ERROR(Accept(*bytes, access, request));
      if constexpr (requires { Answer(request, *response, backend_); }) {
        return Answer(request, *response, backend_);
      } else if constexpr (requires { Answer(request, *response, backend_, access); }) {
        return Answer(request, *response, backend_, access);
      } else {
        return Answer(request, *response, backend_, StopCheckFor(*context));
      }
    });
  };
  AddMethod(new rpc::RpcServiceMethod(
      PathOf(name), rpc::RpcMethod::NORMAL_RPC,
      new rpc::RpcMethodHandler<Service, ByteBuffer, Response>(handle, this)));
}

template <typename Request, typename Response>
void Service::AddUpload(const char* name, Effect effect) {
  const Rpc method{effect, metrics_.ForRpc(name)};
  const auto handle = [this, method](Service*, ServerContext* context,
                                     grpc::ServerReader<ByteBuffer>* stream, Response* response) {
    return streams_.Run(method, *context, [&](const Access& access) {
      const ReadRequest<Request> read = [&](Request& part) {
        ByteBuffer bytes;
        if (stream->Read(&bytes)) return Accept(bytes, access, part);
        // gRPC does not tell a client that finished from one that broke.
        return InvalidArgument("the stream ended without a commit, so nothing was stored");
      };
      return Answer(read, *response, backend_, StopCheckFor(*context));
    });
  };
  AddMethod(new rpc::RpcServiceMethod(
      PathOf(name), rpc::RpcMethod::CLIENT_STREAMING,
      new rpc::ClientStreamingHandler<Service, ByteBuffer, Response>(handle, this)));
}

template <typename Request, typename Response>
void Service::AddDownload(const char* name, Effect effect) {
  const Rpc method{effect, metrics_.ForRpc(name)};
  const auto handle = [this, method](Service*, ServerContext* context, const ByteBuffer* bytes,
                                     grpc::ServerWriter<Response>* stream) {
    const WriteReply<Response> write = [&](const Response& part) {
      return stream->Write(part) ? OkStatus() : absl::CancelledError("the caller has gone");
    };
    return streams_.Run(method, *context, [&](const Access& access) {
      Request request;
      LOWDIM_RETURN_IF_ERROR(Accept(*bytes, access, request));
      return Answer(request, write, backend_, StopCheckFor(*context));
    });
  };
  AddMethod(new rpc::RpcServiceMethod(
      PathOf(name), rpc::RpcMethod::SERVER_STREAMING,
      new rpc::ServerStreamingHandler<Service, ByteBuffer, Response>(handle, this)));
}

const char* Service::PathOf(const char* name) {
  return paths_.emplace_back(fmt::format("/{}/{}", kServiceName, name)).c_str();
}

}  // namespace lowdim::server
