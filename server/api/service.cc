#include "server/api/service.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include "server/api/jobs.h"
#include "server/api/models.h"
#include "server/api/parse.h"
#include "server/api/queries.h"

namespace lowdim::server {

namespace rpc = grpc::internal;  // What generated services are made of.
using grpc::ByteBuffer;
using grpc::ServerContext;

Service::Service(const Backend& backend)
    : backend_(backend), calls_(backend.limits.calls), streams_(backend.limits.streams) {
  AddFit();
  AddWatchJob();
  AddUnary<v1::GetJobRequest, v1::GetJobResponse>("GetJob");
  AddUnary<v1::ListJobsRequest, v1::ListJobsResponse>("ListJobs");
  AddUnary<v1::CancelJobRequest, v1::CancelJobResponse>("CancelJob");
  AddUnary<v1::EmbedRequest, v1::EmbedResponse>("Embed");
  AddUnary<v1::ClassifyRequest, v1::ClassifyResponse>("Classify");
  AddUnary<v1::SearchRequest, v1::SearchResponse>("Search");
  AddUnary<v1::ReconstructRequest, v1::ReconstructResponse>("Reconstruct");
  AddUnary<v1::GetModelRequest, v1::GetModelResponse>("GetModel");
  AddUnary<v1::ListModelsRequest, v1::ListModelsResponse>("ListModels");
  AddUnary<v1::DeleteModelRequest, v1::DeleteModelResponse>("DeleteModel");
}

template <typename Request, typename Response>
void Service::AddUnary(const char* name) {
  const auto handle = [this, name](Service*, ServerContext* context, const ByteBuffer* bytes,
                                   Response* response) {
    return calls_.Run(name, [&] {
      Request request;
      LOWDIM_RETURN_IF_ERROR(ParseRequest(*bytes, backend_.limits, request));
      if constexpr (requires { Answer(request, *response, backend_); }) {
        return Answer(request, *response, backend_);
      } else {
        return Answer(request, *response, backend_, StopCheckFor(*context));
      }
    });
  };
  AddMethod(new rpc::RpcServiceMethod(
      PathOf(name), rpc::RpcMethod::NORMAL_RPC,
      new rpc::RpcMethodHandler<Service, ByteBuffer, Response>(handle, this)));
}

void Service::AddFit() {
  const auto handle = [this](Service*, ServerContext* context,
                             grpc::ServerReader<ByteBuffer>* stream, v1::FitResponse* response) {
    const auto read = [&](v1::FitRequest& part) {
      ByteBuffer bytes;
      if (stream->Read(&bytes)) return ParseRequest(bytes, backend_.limits, part);
      // gRPC does not tell a client that finished from one that broke.
      return InvalidArgument("the stream ended without a commit, so nothing was fitted");
    };
    return streams_.Run(
        "Fit", [&] { return AnswerFit(read, *response, backend_, StopCheckFor(*context)); });
  };
  AddMethod(new rpc::RpcServiceMethod(
      PathOf("Fit"), rpc::RpcMethod::CLIENT_STREAMING,
      new rpc::ClientStreamingHandler<Service, ByteBuffer, v1::FitResponse>(handle, this)));
}

void Service::AddWatchJob() {
  using Response = v1::WatchJobResponse;
  const auto handle = [this](Service*, ServerContext* context, const ByteBuffer* bytes,
                             grpc::ServerWriter<Response>* stream) {
    // A write fails only if the caller has gone, which the stop check reports.
    const auto write = [&](const Response& update) { stream->Write(update); };
    return streams_.Run("WatchJob", [&] {
      v1::WatchJobRequest request;
      LOWDIM_RETURN_IF_ERROR(ParseRequest(*bytes, backend_.limits, request));
      return AnswerWatchJob(request, write, backend_, StopCheckFor(*context));
    });
  };
  AddMethod(new rpc::RpcServiceMethod(
      PathOf("WatchJob"), rpc::RpcMethod::SERVER_STREAMING,
      new rpc::ServerStreamingHandler<Service, ByteBuffer, Response>(handle, this)));
}

const char* Service::PathOf(const char* name) {
  return paths_.emplace_back(fmt::format("/{}/{}", kServiceName, name)).c_str();
}

}  // namespace lowdim::server
