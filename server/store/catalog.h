#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "server/store/catalog_types.h"

namespace lowdim::server {

// A job that dies with its server this many times is not started again.
inline constexpr int kMaxInterruptions = 3;

inline bool HasEnded(const v1::Job& job) {
  return job.state() != v1::JOB_STATE_QUEUED && job.state() != v1::JOB_STATE_RUNNING;
}

inline Status NoSuchJob(const std::string& id) {
  return Error(StatusCode::kNotFound, "there is no job {}", Quoted(id));
}

// What exists: models, their versions and logs, jobs and blobs. Each call is one transaction, and
// is durable when it returns. Thread-safe.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // Made with the catalog, and recorded in its blob store too.
  virtual const std::string& store_id() const = 0;

  // A blob is registered before it is written, so that no crash leaves a file that nothing lists.
  // Returns its new name. It is kept until it is abandoned, or a call below attaches it.
  virtual StatusOr<std::string> RegisterBlob(const std::string& kind) = 0;
  // Does nothing to a blob that was attached.
  virtual Status AbandonBlob(const std::string& name) = 0;
  // Marks dead the attached blobs that nothing uses any more, and returns every dead one.
  virtual StatusOr<std::vector<std::string>> FindDeadBlobs() = 0;
  virtual Status ForgetDeadBlob(const std::string& name) = 0;

  // Whether Submit would take this now, so that a refusal can come before the upload.
  virtual Status CheckSubmission(const Submission& submission) = 0;
  // Queues a job, or returns the one that has the same model ID and request ID.
  virtual StatusOr<v1::Job> Submit(const Submission& submission) = 0;
  // Starts the oldest queued job whose model has no running one.
  virtual StatusOr<std::optional<Claim>> ClaimJob() = 0;
  // These four end an attempt. With a void lease they change nothing, and return ABORTED.
  virtual Status Requeue(const Lease& lease) = 0;
  virtual Status Fail(const Lease& lease, const Status& error) = 0;
  // Merges `findings` into a job that stores nothing.
  virtual Status Finish(const Lease& lease, const v1::Job& findings) = 0;
  // Adds the version as the job asks: a fit starts a generation. Returns the version's number.
  virtual StatusOr<uint64_t> Publish(const Lease& lease, const NewVersion& version) = 0;
  virtual StatusOr<v1::Job> CancelJob(const std::string& id) = 0;
  virtual StatusOr<v1::Job> GetJob(const std::string& id) = 0;
  // Newest first. A page's token tells nothing of the jobs that the filter leaves out.
  virtual StatusOr<Page<v1::Job>> ListJobs(const JobFilter& filter, size_t page_size,
                                           const std::string& token) = 0;
  virtual Status ForgetJobsEndedBefore(int64_t unix_seconds) = 0;

  // Whether Import would take this ID now.
  virtual Status CheckTakeover(const Takeover& takeover) = 0;
  virtual StatusOr<uint64_t> Import(const Takeover& takeover, const NewVersion& version) = 0;
  virtual Status ActivateVersion(const std::string& model_id, uint64_t version) = 0;
  virtual Status DeleteVersion(const std::string& model_id, uint64_t version) = 0;

  // Returns false, and changes nothing, unless the generation is at `write.from`. Like ReadLog, it
  // gives NOT_FOUND once the generation has ended.
  virtual StatusOr<bool> Append(const LogWrite& write) = 0;
  // With the entries that come after both `after` and the file of records.
  virtual StatusOr<Log> ReadLog(int64_t generation, uint64_t after) = 0;
  // Neither file takes the place of a newer one.
  virtual Status SaveCheckpoint(const Checkpoint& checkpoint) = 0;
  // Deletes the log entries that nothing needs. After a purge, or the end of a generation that was
  // written to, it also leaves no copy of them in the catalog's files. Takes many transactions.
  virtual Status EraseSpentData() = 0;

  virtual StatusOr<Head> GetHead(const std::string& model_id, uint64_t version) = 0;
  virtual StatusOr<v1::Model> GetModel(const std::string& id, uint64_t version) = 0;
  // Those whose ID begins with the bytes of `prefix`.
  virtual StatusOr<Page<v1::Model>> ListModels(const std::string& prefix, size_t page_size,
                                               const std::string& token) = 0;
  // Also cancels its unfinished jobs, and forgets its request IDs. NOT_FOUND if there is neither
  // model nor job.
  virtual Status DeleteModel(const std::string& id) = 0;

  virtual StatusOr<Totals> GetTotals() = 0;
};

}  // namespace lowdim::server
