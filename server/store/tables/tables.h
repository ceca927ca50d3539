// The catalog's rules, each as steps within a transaction that Catalog opens. The comments in
// catalog.h are the contract.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/store/catalog.h"
#include "server/store/sql/database.h"

namespace lowdim::server::tables {

template <typename Message>
StatusOr<Message> Parse(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) return DataLoss("an entry in the catalog is damaged");
  return message;
}

// Builds a page. `keys` has one key more than a page if there is a next page, and `read` fetches
// the item of a key. A page also ends once it is large, since an item may hold a whole vocabulary.
template <typename Read>
auto ToPage(const std::vector<SqlRow>& keys, size_t page_size, const Read& read)
    -> StatusOr<Page<typename decltype(read(std::string()))::value_type>> {
  constexpr size_t kPageBytes = 4 << 20;
  Page<typename decltype(read(std::string()))::value_type> page;
  size_t count = 0;
  for (size_t bytes = 0; count < std::min(keys.size(), page_size) && bytes < kPageBytes; ++count) {
    LOWDIM_ASSIGN_OR_RETURN(page.items.emplace_back(), read(keys[count].Text(0)));
    bytes += page.items.back().ByteSizeLong();
  }
  if (count < keys.size()) page.next_token = keys[count - 1].Text(0);
  return page;
}

// Runs a query and returns its first column.
inline StatusOr<std::vector<std::string>> Texts(Sql& db, std::string_view query) {
  LOWDIM_ASSIGN_OR_RETURN(std::vector<SqlRow> rows, db.Query(query));
  std::vector<std::string> texts;
  texts.reserve(rows.size());
  for (SqlRow& row : rows) texts.push_back(row.TakeText(0));
  return texts;
}

// Texts that begin with `prefix` sort from it up to this, since no byte of UTF-8 is 0xFF.
inline std::string PrefixEnd(const std::string& prefix) { return prefix + '\xFF'; }

// blobs.cc
std::string RandomHex(size_t digits);
Status AttachBlob(Sql& db, const Blob& blob);
Status AbandonBlob(Sql& db, const std::string& name);
// Marks a blob dead unless the model uses it. Whatever ends a use calls this.
Status ReleaseBlob(Sql& db, const std::string& model_id, const std::string& name);
using IsHeld = std::function<bool(const std::string& name)>;
StatusOr<std::vector<std::string>> FindDeadBlobs(Sql& db, Sweep sweep, const IsHeld& is_held);
StatusOr<std::vector<BlobUse>> ListBlobUses(Sql& db);

// jobs.cc
Status CheckSubmission(Sql& db, const Submission& submission);
StatusOr<v1::Job> Submit(Sql& db, const Submission& submission);
StatusOr<v1::Job> GetJob(Sql& db, const std::string& id);
StatusOr<v1::Job> CancelJob(Sql& db, const std::string& id);
// Sets the state and ends the lease, except that of a purge which has succeeded.
Status SetJobState(Sql& db, v1::Job& job, v1::JobState state, const Status& error = OkStatus());
Status Finish(Sql& db, const Lease& lease, const v1::Job& findings);
// Erases from the model's ended jobs all that tells of its documents.
Status EraseFindings(Sql& db, const std::string& model_id);
Status EraseFindingsOfDeletedModels(Sql& db);
// Returns how many jobs it cancelled.
StatusOr<size_t> CancelJobsOf(Sql& db, const std::string& model_id);
StatusOr<Page<v1::Job>> ListJobs(Sql& db, const JobFilter& filter, size_t page_size,
                                 const std::string& token);

// leases.cc
StatusOr<bool> HasWork(Sql& db);
StatusOr<std::optional<Claim>> ClaimJob(Sql& db, int64_t lease_ms, const ChooseJob& choose);
StatusOr<v1::Job> LeasedJob(Sql& db, const Lease& lease);
Status Renew(Sql& db, const Lease& lease, int64_t lease_ms, const v1::Job& progress);
Status Interrupt(Sql& db, v1::Job job, std::string_view cause);
Status TakeBackLapsedJobs(Sql& db);

// log.cc
StatusOr<bool> Append(Sql& db, const LogWrite& write);
StatusOr<Log> ReadLog(Sql& db, int64_t generation, uint64_t after);
Status AdvanceRecords(Sql& db, const std::string& model_id, int64_t generation, const Blob& records,
                      uint64_t position);
Status SaveCheckpoint(Sql& db, const Checkpoint& checkpoint);
struct LogRange {
  int64_t generation;
  int64_t last_position;
};
// Returns some entries that nothing needs, in ranges that are each quick to delete.
StatusOr<std::vector<LogRange>> FindSpentLog(Sql& db);

// models.cc
StatusOr<Head> GetHead(Sql& db, const std::string& model_id, uint64_t version);
StatusOr<DescribedVersion> Describe(Sql& db, const std::string& id, uint64_t version);
StatusOr<Page<v1::Model>> ListModels(Sql& db, const std::string& prefix, size_t page_size,
                                     const std::string& token);
// Returns whether there was a model or an unfinished job.
StatusOr<bool> DeleteModel(Sql& db, const std::string& id);
Status DeleteExpiredModels(Sql& db, int64_t uptime_seconds);
StatusOr<Totals> GetTotals(Sql& db);

// schema.cc
// Returns nothing if there are no tables, and FAILED_PRECONDITION if they are a newer release's.
StatusOr<std::optional<std::string>> ReadStoreId(Sql& db, const Dialect& dialect);
// Returns the new store's ID.
StatusOr<std::string> CreateTables(Sql& db, const Dialect& dialect);
StatusOr<int64_t> ReadSchemaVersion(Sql& db);
// Brings new or old tables to this release's schema.
Status Migrate(Sql& db, const Dialect& dialect);
// Returns FAILED_PRECONDITION from the start of a copy into this store until its end.
Status CheckIsWhole(Sql& db);

// versions.cc
Status CheckIdClaim(Sql& db, const IdClaim& id_claim);
Status EndGeneration(Sql& db, const std::string& model_id);
StatusOr<uint64_t> Publish(Sql& db, const Lease& lease, const NewVersion& version);
StatusOr<uint64_t> Import(Sql& db, const IdClaim& id_claim, const NewVersion& version);
Status ReplaceBlank(Sql& db, const std::string& model_id, const std::string& model_blob,
                    const NewVersion& version);
Status ActivateVersion(Sql& db, const std::string& model_id, uint64_t version);
Status DeleteVersion(Sql& db, const std::string& model_id, uint64_t version);

}  // namespace lowdim::server::tables
