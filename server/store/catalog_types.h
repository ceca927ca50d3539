// What goes into a catalog and comes out of it.
//
// A model's documents belong to a generation, which Fit, Create and ImportModel start and Refit
// keeps. It has a blob of records, and a log of the writes since. Its position counts the documents
// that were written or deleted, and so names a state of them. Each version has a blob with its map
// and the documents that it was fitted with, and perhaps another with its changes up to some
// position.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lowdim/v1/job.pb.h"
#include "lowdim/v1/model.pb.h"
#include "server/limits.h"

namespace lowdim::server {

inline constexpr uint64_t kActiveVersion = 0;

// A committed blob, which is an immutable file in the store. An empty name stands for none.
struct Blob {
  std::string name;
  uint64_t bytes = 0;
};

// A blob that the store needs, and what for.
struct BlobUse {
  static constexpr int64_t kRecords = 0;
  static constexpr int64_t kUpload = -1;  // The blob is the upload of a job that has not ended.

  Blob blob;
  std::string model_id;
  int64_t version = 0;  // It is a version's number, kRecords or kUpload.
};

// A request by Fit, Create or ImportModel to take a model ID, and what to do if the ID is in use.
struct IdClaim {
  std::string model_id;
  bool replace = false;
  bool discard_documents = false;
};

// A job that is to be queued.
struct Submission {
  v1::Job job;  // It has all that the request tells.
  bool replace = false;
  Limit max_queued;
  // It has the records of a fit, or the queries of a study (an Evaluate or a Compare).
  Blob upload;
  int64_t generation = 0;    // Every job but a fit sets it.
  uint64_t fingerprint = 0;  // This hash of the request tells a retry from a clash.
};

// The right to end one attempt at a job. It is void once the job is cancelled or queued again.
struct Lease {
  std::string job_id;
  uint32_t attempt = 0;
};

// A job that a server has taken from the queue, with the lease under which it runs.
struct Claim {
  Lease lease;
  v1::Job job;
  std::string upload_blob;
  int64_t generation = 0;
};

// Picks one of the jobs that could start, which come oldest first, or none.
using ChooseJob = std::function<std::optional<size_t>(std::span<const v1::Job>)>;

// How far to look for what is no longer used. A look at everything takes longer as the store grows.
enum class Sweep : uint8_t { kRecent, kEverything };

struct NewVersion {
  v1::Model description;
  Blob model;
  Blob changes;
  Blob records;           // It is set unless the job's upload or the generation's file will do.
  uint64_t position = 0;  // The files hold the documents as of this position.
  v1::Job findings;       // These are merged into the job.
};

// The catalog's current record of one version of a model, and of the state of its generation.
struct Head {
  uint64_t version = 0;
  bool is_active = false;
  std::string model_blob;
  std::string changes_blob;
  uint64_t saved_position = 0;  // The two blobs together hold the documents up to here.
  uint64_t file_bytes = 0;      // This is the size of the two blobs together.

  int64_t generation = 0;
  uint64_t position = 0;
  uint64_t stamp = 0;  // This is the random tag of the last write.
  uint64_t documents = 0;
  uint64_t records_position = 0;
  uint64_t records_bytes = 0;
  uint64_t log_bytes = 0;
};

// A version's description and its head, as they were at one moment.
struct DescribedVersion {
  v1::Model model;
  Head head;
};

struct LogWrite {
  int64_t generation = 0;
  uint64_t from = 0;  // The write takes the generation from this position to `to`.
  uint64_t to = 0;
  uint64_t stamp = 0;      // It is random, so that the writer can recognise its write.
  uint64_t documents = 0;  // This many documents exist after the write.
  std::string_view change;
};

struct Log {
  struct Entry {
    uint64_t position;  // This is the position after the change.
    std::string change;
  };

  std::string records_blob;
  uint64_t records_position = 0;
  uint64_t position = 0;
  std::vector<Entry> entries;  // The oldest comes first.
};

// Files that take the place of the log up to a position.
struct Checkpoint {
  std::string model_id;
  uint64_t version = 0;
  uint64_t position = 0;
  Blob records;
  Blob changes;
};

// Selects jobs by the ID of their model. An empty field passes every job.
struct JobFilter {
  std::string model_id;
  std::string prefix;
};

struct Totals {
  uint64_t models = 0;
  uint64_t documents = 0;
  uint64_t stored_bytes = 0;  // It counts the attached blobs and the logs.
  uint64_t queued_jobs = 0;
  uint64_t running_jobs = 0;
};

template <typename T>
struct Page {
  std::vector<T> items;
  std::string next_token;  // It is empty on the last page.
};

}  // namespace lowdim::server
