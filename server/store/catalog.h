#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "server/store/catalog_types.h"

namespace lowdim::server {

class Database;
class HeadCache;

// A job that loses its server or its store this many times is not started again.
inline constexpr int kMaxInterruptions = 3;

inline bool HasEnded(const v1::Job& job) {
  return job.state() != v1::JOB_STATE_QUEUED && job.state() != v1::JOB_STATE_RUNNING;
}

inline Status NoSuchJob(const std::string& id) {
  return Error(StatusCode::kNotFound, "there is no job {}", Quoted(id));
}

// The record of what exists: models, their versions and logs, jobs and blobs (immutable files).
// catalog_types.h defines the terms. Each call is one transaction, and is durable when it returns.
// Thread-safe.
//
// Where processes share it, running jobs and unfinished blobs are leased, on the database's clock.
// A lease that is not renewed lapses, and another process then takes the job back or marks the blob
// dead. No safety rests on time: the transaction that publishes checks that both are still held.
class Catalog {
 public:
  // Without `lease`, this process must be the only one that writes.
  Catalog(std::unique_ptr<Database> database, std::string store_id,
          std::optional<std::chrono::milliseconds> lease);
  ~Catalog();

  Database& database() const { return *database_; }
  // Returns the ID that was made with the catalog, and that its blob store records too.
  const std::string& store_id() const { return store_id_; }

  // Ends every lease. A process that is alone calls this at its start, as their holders are dead.
  Status EndAllLeases();

  // A blob is registered before it is written, so that no crash leaves a file that nothing lists.
  // Returns its new name. It is kept until it is abandoned, or a call below attaches it.
  StatusOr<std::string> RegisterBlob(const std::string& kind);
  // Renews the leases of all blobs that this object has registered and not abandoned.
  Status RenewBlobs();
  // Gives a blob up, unless it was attached. If it fails, the blob's lease lapses.
  Status AbandonBlob(const std::string& name);
  // Marks dead the blobs that nothing uses or writes any more, and returns every dead one.
  StatusOr<std::vector<std::string>> FindDeadBlobs(Sweep sweep = Sweep::kEverything);
  Status ForgetDeadBlob(const std::string& name);

  // Checks whether Submit would take this now, so that a refusal can come before the upload.
  Status CheckSubmission(const Submission& submission);
  // Queues a job, or returns the one that has the same model ID and request ID.
  StatusOr<v1::Job> Submit(const Submission& submission);
  // Returns false if ClaimJob would find nothing. It takes no lock.
  StatusOr<bool> HasWork();
  // Takes back the jobs whose lease has lapsed. Then starts a job that is the first in its
  // model's queue: the one that is chosen, or by default the oldest.
  StatusOr<std::optional<Claim>> ClaimJob(const ChooseJob& choose = [](auto) { return 0; });
  // Extends the lease and stores `progress`, which GetJob and ListJobs merge into the job. Returns
  // ABORTED if the lease is void.
  Status Renew(const Lease& lease, const v1::Job& progress);
  // These five end an attempt. With a void lease they change nothing, and return ABORTED.
  Status Requeue(const Lease& lease);
  // Works like Requeue, but counts towards kMaxInterruptions.
  Status Interrupt(const Lease& lease, const Status& cause);
  Status Fail(const Lease& lease, const Status& error);
  // Merges `findings` into a job that stores nothing.
  Status Finish(const Lease& lease, const v1::Job& findings);
  // Adds the version as the job asks: a fit starts a generation. Returns the version's number.
  StatusOr<uint64_t> Publish(const Lease& lease, const NewVersion& version);
  // A purge keeps its lease when it publishes, while its server may still be copying what it
  // purged. It shows as running until a collection that began after this, or after a lapse, has
  // succeeded.
  Status LeaveToCollector(const Lease& lease);
  StatusOr<std::vector<std::string>> FindPurgesToErase();
  Status EndPurge(const std::string& job_id);
  StatusOr<v1::Job> CancelJob(const std::string& id);
  StatusOr<v1::Job> GetJob(const std::string& id);
  // Lists the newest first. A page's token tells nothing of the jobs that the filter leaves out.
  StatusOr<Page<v1::Job>> ListJobs(const JobFilter& filter, size_t page_size,
                                   const std::string& token);
  Status ForgetJobsEndedBefore(int64_t unix_seconds);

  // Checks whether Import would take this ID now.
  Status CheckIdClaim(const IdClaim& id_claim);
  StatusOr<uint64_t> Import(const IdClaim& id_claim, const NewVersion& version);
  // Puts new files and a new description in the place of a model that was never written to. Does
  // nothing if `model_blob` is no longer the file of such a model.
  Status ReplaceBlank(const std::string& model_id, const std::string& model_blob,
                      const NewVersion& version);
  Status ActivateVersion(const std::string& model_id, uint64_t version);
  Status DeleteVersion(const std::string& model_id, uint64_t version);

  // Appends a write to the log. Returns false, and changes nothing, unless the generation is at
  // `write.from`. Like ReadLog, it gives NOT_FOUND once the generation has ended.
  StatusOr<bool> Append(const LogWrite& write);
  // Returns the log with the entries that come after both `after` and the file of records.
  StatusOr<Log> ReadLog(int64_t generation, uint64_t after);
  // Records a checkpoint's two files. Neither takes the place of a newer one.
  Status SaveCheckpoint(const Checkpoint& checkpoint);
  // Deletes the log entries that nothing needs. After a purge or the end of a generation, it also
  // scrubs the database. It takes many short transactions.
  Status EraseSpentData(Sweep sweep = Sweep::kEverything);

  StatusOr<Head> GetHead(const std::string& model_id, uint64_t version);
  StatusOr<DescribedVersion> Describe(const std::string& id, uint64_t version);
  // Lists the models whose ID begins with the bytes of `prefix`.
  StatusOr<Page<v1::Model>> ListModels(const std::string& prefix, size_t page_size,
                                       const std::string& token);
  // Deletes a model, cancels its unfinished jobs, forgets its request IDs, and erases what its
  // ended jobs tell of its documents. Returns NOT_FOUND if there is neither model nor unfinished
  // job, though it still erases.
  Status DeleteModel(const std::string& id);
  // With `seconds` of 0, the model no longer expires.
  Status SetExpiry(const std::string& model_id, int64_t seconds);
  Status DeleteExpiredModels();
  StatusOr<Totals> GetTotals();

 private:
  const std::unique_ptr<Database> database_;
  const std::string store_id_;
  const std::optional<std::chrono::milliseconds> lease_;
  const std::unique_ptr<HeadCache> heads_;
  const std::chrono::steady_clock::time_point opened_ = std::chrono::steady_clock::now();
  std::atomic<bool> has_checkpointed_ = false;  // It is reset when the log is trimmed.
  std::mutex mutex_;                            // Guards held_blobs_.
  std::set<std::string> held_blobs_;
};

}  // namespace lowdim::server
