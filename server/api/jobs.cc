#include "server/api/jobs.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "core/io/format.h"
#include "server/api/fit_upload.h"
#include "server/convert/findings.h"
#include "server/jobs/job_runner.h"
#include "server/monitoring/logging.h"
#include "server/store/collector.h"

namespace lowdim::server {
namespace {

StatusOr<v1::Job> ReceiveUpload(const v1::FitHeader& header,
                                const ReadRequest<v1::FitRequest>& read, const Backend& backend,
                                const Call& call) {
  LOWDIM_ASSIGN_OR_RETURN(const auto upload, FitUpload::Begin(header, backend, call));
  v1::FitRequest part;
  while (true) {
    LOWDIM_RETURN_IF_ERROR(read(part));
    if (part.has_commit()) return upload->Commit(part.commit(), call.memory);
    if (!part.has_batch()) {
      return InvalidArgument(
          "after the header, each message of a Fit must be a batch or the commit");
    }
    LOWDIM_RETURN_IF_ERROR(upload->Add(part.batch(), call.memory));
  }
}

uint64_t FingerprintOf(const google::protobuf::Message& request) {
  std::string bytes = request.GetTypeName();
  {
    google::protobuf::io::StringOutputStream appender(&bytes);
    google::protobuf::io::CodedOutputStream stream(&appender);
    stream.SetSerializationDeterministic(true);  // Otherwise maps come in any order.
    request.SerializeToCodedStream(&stream);
  }
  return format::Checksum(std::as_bytes(std::span(bytes)));
}

void DropBulkyParts(v1::Job& job) {
  job.clear_sketches();
  if (job.has_study()) job.mutable_study()->clear_candidates();
  if (job.has_evaluation()) job.mutable_evaluation()->clear_confusion();
  if (job.has_comparison()) job.mutable_comparison()->clear_trials();
  if (job.has_report()) DropDetails(*job.mutable_report());
}

}  // namespace

StatusOr<JobOnModel> BeginJob(v1::Job job, const google::protobuf::Message& request,
                              uint64_t version, const Backend& backend) {
  const Limits& limits = backend.limits;
  Catalog& catalog = *backend.store.catalog;
  LOWDIM_RETURN_IF_ERROR(CheckId(job.model_id(), "model_id", limits));
  LOWDIM_RETURN_IF_ERROR(
      limits.id_bytes.Check(job.request_id().size(), "request_id's size in bytes"));
  LOWDIM_ASSIGN_OR_RETURN(DescribedVersion stored, catalog.Describe(job.model_id(), version));
  job.set_rows(stored.head.documents);
  JobOnModel start{.model = std::move(stored.model)};
  start.submission.job = std::move(job);
  start.submission.max_queued = limits.queued_jobs;
  start.submission.generation = stored.head.generation;
  start.submission.fingerprint = FingerprintOf(request);
  return start;
}

Status FinishSubmission(v1::Job& job, bool wait, const Backend& backend, const Call& call) {
  LogScope::Add("job", job.id());
  spdlog::info("accepted a job");
  backend.jobs.JobsChanged();
  if (!wait) return OkStatus();
  LOWDIM_ASSIGN_OR_RETURN(
      job, backend.jobs.Watch(job.id(), [&](const v1::Job&) { return call.check_stop(); }));
  return OkStatus();
}

Status Answer(const ReadRequest<v1::FitRequest>& read, v1::FitResponse& response,
              const Backend& backend, const Call& call) {
  v1::FitRequest first;
  LOWDIM_RETURN_IF_ERROR(read(first));
  if (!first.has_header()) return InvalidArgument("the first message of a Fit must be a header");
  v1::Job& job = *response.mutable_job();
  LOWDIM_ASSIGN_OR_RETURN(job, ReceiveUpload(first.header(), read, backend, call));
  call.memory.Set(0);
  return FinishSubmission(job, first.header().wait(), backend, call);
}

Status Answer(const v1::WatchJobRequest& request, const WriteReply<v1::WatchJobResponse>& write,
              const Backend& backend, const Call& call) {
  v1::WatchJobResponse sent;
  const auto send_changes = [&](const v1::Job& job) {
    if (job.SerializeAsString() != sent.job().SerializeAsString()) {
      *sent.mutable_job() = job;
      LOWDIM_RETURN_IF_ERROR(write(sent));
    }
    return call.check_stop();
  };
  return backend.jobs.Watch(request.job_id(), send_changes).status();
}

Status Answer(const v1::GetJobRequest& request, v1::GetJobResponse& response,
              const Backend& backend) {
  LOWDIM_ASSIGN_OR_RETURN(*response.mutable_job(), backend.store.catalog->GetJob(request.job_id()));
  backend.jobs.AddProgress(*response.mutable_job());
  return OkStatus();
}

Status Answer(const v1::ListJobsRequest& request, v1::ListJobsResponse& response,
              const Backend& backend, const Call& call) {
  LOWDIM_ASSIGN_OR_RETURN(
      Page<v1::Job> page,
      backend.store.catalog->ListJobs({request.model_id(), call.access.prefix},
                                      PageSize(request.page_size()), request.page_token()));
  for (v1::Job& job : page.items) {
    backend.jobs.AddProgress(job);
    DropBulkyParts(job);
    *response.add_jobs() = std::move(job);
  }
  response.set_next_page_token(page.next_token);
  return OkStatus();
}

Status Answer(const v1::CancelJobRequest& request, v1::CancelJobResponse& response,
              const Backend& backend) {
  LOWDIM_ASSIGN_OR_RETURN(*response.mutable_job(),
                          backend.store.catalog->CancelJob(request.job_id()));
  backend.jobs.JobsChanged();
  backend.collector.Wake();
  return OkStatus();
}

}  // namespace lowdim::server
