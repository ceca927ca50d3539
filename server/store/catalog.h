#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "lowdim/v1/job.pb.h"
#include "lowdim/v1/model.pb.h"
#include "server/limits.h"

namespace lowdim::server {

// A job that dies with its server this many times is not started again.
inline constexpr int kMaxInterruptions = 3;

inline bool HasEnded(const v1::Job& job) {
  return job.state() != v1::JOB_STATE_QUEUED && job.state() != v1::JOB_STATE_RUNNING;
}

struct Submission {
  v1::Job job;  // Its model ID, spec, request ID and rows.
  bool replace = false;
  Limit max_queued;
  std::string upload_blob;
  uint64_t fingerprint = 0;  // Of the spec and the records, to tell a retry from a clash.
};

// The right to end one attempt at a job. It is void once the job is cancelled or queued again.
struct Lease {
  std::string job_id;
  uint32_t attempt = 0;
};

struct Claim {
  Lease lease;
  v1::Job job;
  std::string upload_blob;
};

struct VersionFile {
  uint64_t version = 0;
  std::string blob;
};

template <typename T>
struct Page {
  std::vector<T> items;
  std::string next_token;  // Empty on the last page.
};

// What exists: models, their versions, jobs and blobs. Each call is one transaction, and is durable
// when it returns. Thread-safe.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // Made with the catalog, and recorded in its blob store too.
  virtual const std::string& store_id() const = 0;

  // A blob is registered before it is written, so that no crash leaves a file that nothing lists.
  // Returns its new name. It is kept until it is abandoned, or attached by Submit or Publish.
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
  // These three end an attempt. With a void lease they change nothing, and return ABORTED.
  virtual Status Requeue(const Lease& lease) = 0;
  virtual Status Fail(const Lease& lease, const Status& error) = 0;
  // Makes `model`, whose file is the committed `blob`, the only version. Returns its number.
  virtual StatusOr<uint64_t> Publish(const Lease& lease, v1::Model model,
                                     const std::string& blob) = 0;
  virtual StatusOr<v1::Job> CancelJob(const std::string& id) = 0;
  virtual StatusOr<v1::Job> GetJob(const std::string& id) = 0;
  // Newest first. An empty `model_id` means every model.
  virtual StatusOr<Page<v1::Job>> ListJobs(const std::string& model_id, size_t page_size,
                                           const std::string& token) = 0;
  virtual Status ForgetJobsEndedBefore(int64_t unix_seconds) = 0;

  virtual StatusOr<VersionFile> ActiveVersion(const std::string& model_id) = 0;
  virtual StatusOr<v1::Model> GetModel(const std::string& id) = 0;
  virtual StatusOr<Page<v1::Model>> ListModels(size_t page_size, const std::string& token) = 0;
  // Also cancels its unfinished jobs, and forgets its request IDs. NOT_FOUND if there is neither
  // model nor job.
  virtual Status DeleteModel(const std::string& id) = 0;
};

}  // namespace lowdim::server
