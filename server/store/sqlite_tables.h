// The catalog's rules, each as steps within a transaction that SqliteCatalog opens. Catalog's
// comments are the contract.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/store/catalog.h"
#include "server/store/sqlite.h"

namespace lowdim::server::tables {

template <typename Message>
StatusOr<Message> Parse(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) return DataLoss("an entry in the catalog is damaged");
  return message;
}

// `rows` hold a message and then the token that follows it, and one more than a page if there is
// a next page.
template <typename Message>
StatusOr<Page<Message>> ToPage(const std::vector<SqlRow>& rows, size_t page_size) {
  Page<Message> page;
  for (size_t i = 0; i < rows.size() && i < page_size; ++i) {
    LOWDIM_ASSIGN_OR_RETURN(page.items.emplace_back(), Parse<Message>(rows[i].Text(0)));
  }
  if (rows.size() > page_size) page.next_token = rows[page_size - 1].Text(1);
  return page;
}

// Texts that begin with `prefix` sort from it up to this, since no byte of UTF-8 is 0xFF.
inline std::string PrefixEnd(const std::string& prefix) { return prefix + '\xFF'; }

// sqlite_blobs.cc
StatusOr<std::string> RegisterBlob(Sqlite& db, const std::string& kind);
Status AttachBlob(Sqlite& db, const Blob& blob);
StatusOr<std::vector<std::string>> FindDeadBlobs(Sqlite& db);

// sqlite_jobs.cc
Status CheckSubmission(Sqlite& db, const Submission& submission);
StatusOr<v1::Job> Submit(Sqlite& db, const Submission& submission);
StatusOr<std::optional<Claim>> ClaimJob(Sqlite& db);
StatusOr<v1::Job> GetJob(Sqlite& db, const std::string& id);
StatusOr<v1::Job> LeasedJob(Sqlite& db, const Lease& lease);
Status SetJobState(Sqlite& db, v1::Job& job, v1::JobState state, const Status& error = OkStatus());
Status Finish(Sqlite& db, const Lease& lease, const v1::Job& findings);
// Of the model's ended jobs: the findings that tell of single documents.
Status EraseFindings(Sqlite& db, const std::string& model_id);
// Returns how many there were.
StatusOr<size_t> CancelJobsOf(Sqlite& db, const std::string& model_id);
Status RequeueInterruptedJobs(Sqlite& db);
StatusOr<Page<v1::Job>> ListJobs(Sqlite& db, const JobFilter& filter, size_t page_size,
                                 const std::string& token);

// sqlite_log.cc
StatusOr<bool> Append(Sqlite& db, const LogWrite& write);
StatusOr<Log> ReadLog(Sqlite& db, int64_t generation, uint64_t after);
Status AdvanceRecords(Sqlite& db, int64_t generation, const Blob& records, uint64_t position);
Status SaveCheckpoint(Sqlite& db, const Checkpoint& checkpoint);
// Deletes a few spent entries, so that writes wait little. Returns whether there were any.
StatusOr<bool> TrimLog(Sqlite& db);

// sqlite_models.cc
StatusOr<Head> GetHead(Sqlite& db, const std::string& model_id, uint64_t version);
StatusOr<v1::Model> GetModel(Sqlite& db, const std::string& id, uint64_t version);
StatusOr<Page<v1::Model>> ListModels(Sqlite& db, const std::string& prefix, size_t page_size,
                                     const std::string& token);
Status DeleteModel(Sqlite& db, const std::string& id);
StatusOr<Totals> GetTotals(Sqlite& db);

// sqlite_versions.cc
Status CheckTakeover(Sqlite& db, const Takeover& takeover);
Status EndGeneration(Sqlite& db, const std::string& model_id);
StatusOr<uint64_t> Publish(Sqlite& db, const Lease& lease, const NewVersion& version);
StatusOr<uint64_t> Import(Sqlite& db, const Takeover& takeover, const NewVersion& version);
Status ActivateVersion(Sqlite& db, const std::string& model_id, uint64_t version);
Status DeleteVersion(Sqlite& db, const std::string& model_id, uint64_t version);

}  // namespace lowdim::server::tables
