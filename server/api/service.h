#pragma once

#include "lowdim/v1/service.grpc.pb.h"
#include "server/api/backend.h"
#include "server/api/call.h"

namespace lowdim::server {

// The handlers. proto/lowdim/v1/service.proto says what each does.
class Service final : public v1::LowdimService::Service {
 public:
  explicit Service(const Backend& backend) : backend_(backend), gate_(backend.limits) {}

  grpc::Status Fit(grpc::ServerContext* context, grpc::ServerReader<v1::FitRequest>* stream,
                   v1::FitResponse* response) override;
  grpc::Status WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::WatchJobResponse>* stream) override;
  grpc::Status GetJob(grpc::ServerContext* context, const v1::GetJobRequest* request,
                      v1::GetJobResponse* response) override;
  grpc::Status ListJobs(grpc::ServerContext* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override;
  grpc::Status CancelJob(grpc::ServerContext* context, const v1::CancelJobRequest* request,
                         v1::CancelJobResponse* response) override;
  grpc::Status Embed(grpc::ServerContext* context, const v1::EmbedRequest* request,
                     v1::EmbedResponse* response) override;
  grpc::Status Classify(grpc::ServerContext* context, const v1::ClassifyRequest* request,
                        v1::ClassifyResponse* response) override;
  grpc::Status Search(grpc::ServerContext* context, const v1::SearchRequest* request,
                      v1::SearchResponse* response) override;
  grpc::Status Reconstruct(grpc::ServerContext* context, const v1::ReconstructRequest* request,
                           v1::ReconstructResponse* response) override;
  grpc::Status GetModel(grpc::ServerContext* context, const v1::GetModelRequest* request,
                        v1::GetModelResponse* response) override;
  grpc::Status ListModels(grpc::ServerContext* context, const v1::ListModelsRequest* request,
                          v1::ListModelsResponse* response) override;
  grpc::Status DeleteModel(grpc::ServerContext* context, const v1::DeleteModelRequest* request,
                           v1::DeleteModelResponse* response) override;

 private:
  StatusOr<v1::Job> ReceiveUpload(const v1::FitHeader& header,
                                  grpc::ServerReader<v1::FitRequest>& stream);
  Status ReadPart(grpc::ServerReader<v1::FitRequest>& stream, v1::FitRequest& part) const;

  const Backend backend_;
  CallGate gate_;
};

}  // namespace lowdim::server
