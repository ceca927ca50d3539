#include "client/cpp/connection.h"
#include "proto/schema/errors.h"

namespace lowdim::client {
namespace {

template <typename Request>
Request AboutJob(const std::string& job_id) {
  Request request;
  request.set_job_id(job_id);
  return request;
}

template <typename Response>
absl::StatusOr<v1::Job> JobIn(const absl::StatusOr<Response>& reply) {
  if (!reply.ok()) return reply.status();
  return reply->job();
}

absl::StatusOr<v1::Job> Succeeded(absl::StatusOr<v1::Job> job, const Client& client) {
  if (job.ok()) job = client.WatchJob(job->id());
  if (job.ok() && !StatusOf(*job).ok()) return StatusOf(*job);
  return job;
}

}  // namespace

absl::StatusOr<v1::Job> Client::Fit(const v1::FitHeader& header, const Batch& batch) const {
  FitStream stream = StartFit(header);
  stream.Add(batch).IgnoreError();  // Commit returns it.
  return Succeeded(stream.Commit(), *this);
}

FitStream Client::StartFit(const v1::FitHeader& header) const {
  return {connection_->bulk_channel(), header};
}

absl::StatusOr<v1::Job> Client::Refit(const v1::RefitRequest& request) const {
  return Succeeded(StartRefit(request), *this);
}

absl::StatusOr<v1::Job> Client::StartRefit(const v1::RefitRequest& request) const {
  return JobIn(connection_->Call(&Stub::Refit, request));
}

absl::StatusOr<v1::Job> Client::Evaluate(const v1::EvaluateRequest& request) const {
  return Succeeded(StartEvaluate(request), *this);
}

absl::StatusOr<v1::Job> Client::StartEvaluate(const v1::EvaluateRequest& request) const {
  return JobIn(connection_->Call(&Stub::Evaluate, request));
}

absl::StatusOr<v1::Job> Client::Compare(const v1::CompareRequest& request) const {
  return Succeeded(StartCompare(request), *this);
}

absl::StatusOr<v1::Job> Client::StartCompare(const v1::CompareRequest& request) const {
  return JobIn(connection_->Call(&Stub::Compare, request));
}

absl::StatusOr<v1::Job> Client::WatchJob(const std::string& job_id,
                                         const JobObserver& observe) const {
  grpc::ClientContext context;
  const auto stream = connection_->stub().WatchJob(&context, AboutJob<v1::WatchJobRequest>(job_id));
  v1::Job job;
  for (v1::WatchJobResponse update; stream->Read(&update);) {
    job = update.job();
    if (observe) observe(job);
  }
  if (const grpc::Status status = stream->Finish(); !status.ok()) return FromGrpc(status);
  return job;
}

absl::StatusOr<v1::Job> Client::GetJob(const std::string& job_id) const {
  return JobIn(connection_->Call(&Stub::GetJob, AboutJob<v1::GetJobRequest>(job_id)));
}

absl::StatusOr<v1::Job> Client::CancelJob(const std::string& job_id) const {
  return JobIn(connection_->Call(&Stub::CancelJob, AboutJob<v1::CancelJobRequest>(job_id)));
}

absl::StatusOr<std::vector<v1::Job>> Client::ListJobs(const std::string& model_id) const {
  v1::ListJobsRequest request;
  request.set_model_id(model_id);
  std::vector<v1::Job> jobs;
  absl::Status status = connection_->List(&Stub::ListJobs, request, [&](const auto& page) {
    jobs.insert(jobs.end(), page.jobs().begin(), page.jobs().end());
  });
  if (!status.ok()) return status;
  return jobs;
}

absl::Status AddQueries(const Batch& batch, v1::Queries& queries) {
  if (absl::Status status = CheckShape(batch); !status.ok()) return status;
  if (queries.has_packed() && queries.packed().columns() != batch.rows.columns)
    return absl::InvalidArgumentError("the rows are of another length than the earlier queries");
  if (queries.has_packed() && !std::ranges::equal(queries.packed().names(), batch.rows.names))
    return absl::InvalidArgumentError("the rows have other columns than the earlier queries");
  v1::Queries added;
  Fill(batch, added);
  queries.mutable_records()->MergeFrom(added.records());
  if (!batch.is_packed()) return absl::OkStatus();
  AppendRows(added.packed(), *queries.mutable_packed());
  return absl::OkStatus();
}

absl::Status StatusOf(const v1::Job& job) {
  const v1::JobError& stored = job.error();
  absl::Status error(static_cast<absl::StatusCode>(stored.code()), stored.message());
  if (v1::ErrorReason reason{}; v1::ErrorReason_Parse("ERROR_REASON_" + stored.reason(), &reason))
    error = WithReason(error, reason);
  if (stored.has_row()) error = WithRow(error, stored.row());
  return stored.field().empty() ? error : WithField(error, stored.field());
}

}  // namespace lowdim::client
