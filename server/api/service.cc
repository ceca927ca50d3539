#include "server/api/service.h"

#include <algorithm>
#include <utility>

#include "server/api/fit_upload.h"
#include "server/api/queries.h"
#include "server/jobs/job_runner.h"

namespace lowdim::server {
namespace {

size_t PageSize(size_t asked) {
  constexpr size_t kDefault = 100;
  constexpr size_t kMost = 1000;
  return asked == 0 ? kDefault : std::min(asked, kMost);
}

}  // namespace

grpc::Status Service::Fit(grpc::ServerContext* context, grpc::ServerReader<v1::FitRequest>* stream,
                          v1::FitResponse* response) {
  return gate_.Run("Fit", [&]() -> Status {
    v1::FitRequest first;
    LOWDIM_RETURN_IF_ERROR(ReadPart(*stream, first));
    if (!first.has_header()) return InvalidArgument("the first message of a Fit must be a header");
    v1::Job& job = *response->mutable_job();
    LOWDIM_ASSIGN_OR_RETURN(job, ReceiveUpload(first.header(), *stream));
    if (!first.header().wait()) return OkStatus();
    const Context::StopCheck check_stop = StopCheckFor(*context);
    LOWDIM_ASSIGN_OR_RETURN(
        job, backend_.jobs.Watch(job.id(), [&](const v1::Job&) { return check_stop(); }));
    return OkStatus();
  });
}

StatusOr<v1::Job> Service::ReceiveUpload(const v1::FitHeader& header,
                                         grpc::ServerReader<v1::FitRequest>& stream) {
  LOWDIM_ASSIGN_OR_RETURN(const auto upload, FitUpload::Begin(header, backend_));
  v1::FitRequest part;
  while (true) {
    LOWDIM_RETURN_IF_ERROR(ReadPart(stream, part));
    if (part.has_commit()) return upload->Commit(part.commit());
    if (!part.has_batch()) {
      return InvalidArgument(
          "after the header, each message of a Fit must be a batch or the commit");
    }
    LOWDIM_RETURN_IF_ERROR(upload->Add(part.batch()));
  }
}

Status Service::ReadPart(grpc::ServerReader<v1::FitRequest>& stream, v1::FitRequest& part) const {
  // gRPC does not tell a client that finished from one that broke, or sent an unreadable message.
  if (stream.Read(&part)) return gate_.CheckSize(part);
  return InvalidArgument(
      "the stream ended without a commit, so nothing was fitted; send a header, batches and a "
      "commit, with all text in UTF-8");
}

grpc::Status Service::WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                               grpc::ServerWriter<v1::WatchJobResponse>* stream) {
  return gate_.Run("WatchJob", *request, [&] {
    const Context::StopCheck check_stop = StopCheckFor(*context);
    v1::WatchJobResponse sent;
    const auto send_changes = [&](const v1::Job& job) {
      if (job.SerializeAsString() != sent.job().SerializeAsString()) {
        *sent.mutable_job() = job;
        stream->Write(sent);  // It fails only if the caller has gone, which check_stop reports.
      }
      return check_stop();
    };
    return backend_.jobs.Watch(request->job_id(), send_changes).status();
  });
}

grpc::Status Service::GetJob(grpc::ServerContext* /*context*/, const v1::GetJobRequest* request,
                             v1::GetJobResponse* response) {
  return gate_.Run("GetJob", *request, [&] {
    LOWDIM_ASSIGN_OR_RETURN(*response->mutable_job(),
                            backend_.store.catalog->GetJob(request->job_id()));
    backend_.jobs.AddProgress(*response->mutable_job());
    return OkStatus();
  });
}

grpc::Status Service::ListJobs(grpc::ServerContext* /*context*/, const v1::ListJobsRequest* request,
                               v1::ListJobsResponse* response) {
  return gate_.Run("ListJobs", *request, [&] {
    LOWDIM_ASSIGN_OR_RETURN(
        Page<v1::Job> page,
        backend_.store.catalog->ListJobs(request->model_id(), PageSize(request->page_size()),
                                         request->page_token()));
    for (v1::Job& job : page.items) {
      backend_.jobs.AddProgress(job);
      *response->add_jobs() = std::move(job);
    }
    response->set_next_page_token(page.next_token);
    return OkStatus();
  });
}

grpc::Status Service::CancelJob(grpc::ServerContext* /*context*/,
                                const v1::CancelJobRequest* request,
                                v1::CancelJobResponse* response) {
  return gate_.Run("CancelJob", *request, [&] {
    LOWDIM_ASSIGN_OR_RETURN(*response->mutable_job(),
                            backend_.store.catalog->CancelJob(request->job_id()));
    backend_.jobs.JobsChanged();
    backend_.collector.Wake();
    return OkStatus();
  });
}

grpc::Status Service::Embed(grpc::ServerContext* context, const v1::EmbedRequest* request,
                            v1::EmbedResponse* response) {
  return gate_.Run("Embed", *request,
                   [&] { return Answer(*request, *response, backend_, StopCheckFor(*context)); });
}

grpc::Status Service::Classify(grpc::ServerContext* context, const v1::ClassifyRequest* request,
                               v1::ClassifyResponse* response) {
  return gate_.Run("Classify", *request,
                   [&] { return Answer(*request, *response, backend_, StopCheckFor(*context)); });
}

grpc::Status Service::Search(grpc::ServerContext* context, const v1::SearchRequest* request,
                             v1::SearchResponse* response) {
  return gate_.Run("Search", *request,
                   [&] { return Answer(*request, *response, backend_, StopCheckFor(*context)); });
}

grpc::Status Service::Reconstruct(grpc::ServerContext* context,
                                  const v1::ReconstructRequest* request,
                                  v1::ReconstructResponse* response) {
  return gate_.Run("Reconstruct", *request,
                   [&] { return Answer(*request, *response, backend_, StopCheckFor(*context)); });
}

grpc::Status Service::GetModel(grpc::ServerContext* /*context*/, const v1::GetModelRequest* request,
                               v1::GetModelResponse* response) {
  return gate_.Run("GetModel", *request, [&] {
    LOWDIM_RETURN_IF_ERROR(CheckId(request->model_id(), "model_id", backend_.limits));
    LOWDIM_ASSIGN_OR_RETURN(*response->mutable_model(),
                            backend_.store.catalog->GetModel(request->model_id()));
    return OkStatus();
  });
}

grpc::Status Service::ListModels(grpc::ServerContext* /*context*/,
                                 const v1::ListModelsRequest* request,
                                 v1::ListModelsResponse* response) {
  return gate_.Run("ListModels", *request, [&] {
    LOWDIM_ASSIGN_OR_RETURN(
        Page<v1::Model> page,
        backend_.store.catalog->ListModels(PageSize(request->page_size()), request->page_token()));
    for (v1::Model& model : page.items) *response->add_models() = std::move(model);
    response->set_next_page_token(page.next_token);
    return OkStatus();
  });
}

grpc::Status Service::DeleteModel(grpc::ServerContext* /*context*/,
                                  const v1::DeleteModelRequest* request,
                                  v1::DeleteModelResponse* /*response*/) {
  return gate_.Run("DeleteModel", *request, [&] {
    LOWDIM_RETURN_IF_ERROR(CheckId(request->model_id(), "model_id", backend_.limits));
    LOWDIM_RETURN_IF_ERROR(backend_.store.catalog->DeleteModel(request->model_id()));
    backend_.jobs.JobsChanged();
    backend_.collector.Wake();
    return OkStatus();
  });
}

}  // namespace lowdim::server
