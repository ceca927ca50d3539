#include "server/api/service.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include "server/api/documents.h"
#include "server/api/jobs.h"
#include "server/api/models.h"
#include "server/api/parse.h"
#include "server/api/queries.h"
#include "server/api/versions.h"

namespace lowdim::server {

namespace rpc = grpc::internal;  // What generated services are made of.
using grpc::ByteBuffer;
using grpc::ServerContext;

Service::Service(const Backend& backend)
    : backend_(backend), calls_(backend.limits.calls), streams_(backend.limits.streams) {
  AddUpload<v1::FitRequest, v1::FitResponse>("Fit");
  AddDownload<v1::WatchJobRequest, v1::WatchJobResponse>("WatchJob");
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
  AddUnary<v1::UpsertRequest, v1::UpsertResponse>("Upsert");
  AddUnary<v1::DeleteRequest, v1::DeleteResponse>("Delete");
  AddUnary<v1::GetDocumentsRequest, v1::GetDocumentsResponse>("GetDocuments");
  AddUnary<v1::ListDocumentsRequest, v1::ListDocumentsResponse>("ListDocuments");
  AddUnary<v1::RefitRequest, v1::RefitResponse>("Refit", &Service::streams_);
  AddUnary<v1::ActivateVersionRequest, v1::ActivateVersionResponse>("ActivateVersion");
  AddUnary<v1::DeleteVersionRequest, v1::DeleteVersionResponse>("DeleteVersion");
  AddDownload<v1::ExportModelRequest, v1::ExportModelResponse>("ExportModel");
  AddUpload<v1::ImportModelRequest, v1::ImportModelResponse>("ImportModel");
}

template <typename Request, typename Response>
void Service::AddUnary(const char* name, CallGate Service::* gate) {
  const auto handle = [this, name, gate](Service*, ServerContext* context, const ByteBuffer* bytes,
                                         Response* response) {
    return (this->*gate).Run(name, [&] {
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

template <typename Request, typename Response>
void Service::AddUpload(const char* name) {
  const auto handle = [this, name](Service*, ServerContext* context,
                                   grpc::ServerReader<ByteBuffer>* stream, Response* response) {
    const ReadRequest<Request> read = [&](Request& part) {
      ByteBuffer bytes;
      if (stream->Read(&bytes)) return ParseRequest(bytes, backend_.limits, part);
      // gRPC does not tell a client that finished from one that broke.
      return InvalidArgument("the stream ended without a commit, so nothing was stored");
    };
    return streams_.Run(name,
                        [&] { return Answer(read, *response, backend_, StopCheckFor(*context)); });
  };
  AddMethod(new rpc::RpcServiceMethod(
      PathOf(name), rpc::RpcMethod::CLIENT_STREAMING,
      new rpc::ClientStreamingHandler<Service, ByteBuffer, Response>(handle, this)));
}

template <typename Request, typename Response>
void Service::AddDownload(const char* name) {
  const auto handle = [this, name](Service*, ServerContext* context, const ByteBuffer* bytes,
                                   grpc::ServerWriter<Response>* stream) {
    const WriteReply<Response> write = [&](const Response& part) {
      return stream->Write(part) ? OkStatus() : absl::CancelledError("the caller has gone");
    };
    return streams_.Run(name, [&] {
      Request request;
      LOWDIM_RETURN_IF_ERROR(ParseRequest(*bytes, backend_.limits, request));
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
