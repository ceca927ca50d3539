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

// sqlite_blobs.cc
StatusOr<std::string> RegisterBlob(Sqlite& db, const std::string& kind);
Status AttachBlob(Sqlite& db, const std::string& name);
StatusOr<std::vector<std::string>> FindDeadBlobs(Sqlite& db);

// sqlite_jobs.cc
Status CheckSubmission(Sqlite& db, const Submission& submission);
StatusOr<v1::Job> Submit(Sqlite& db, const Submission& submission);
StatusOr<std::optional<Claim>> ClaimJob(Sqlite& db);
StatusOr<v1::Job> GetJob(Sqlite& db, const std::string& id);
StatusOr<v1::Job> LeasedJob(Sqlite& db, const Lease& lease);
Status SetJobState(Sqlite& db, v1::Job& job, v1::JobState state, const Status& error = OkStatus());
// Returns how many there were.
StatusOr<size_t> CancelJobsOf(Sqlite& db, const std::string& model_id);
Status RequeueInterruptedJobs(Sqlite& db);
StatusOr<Page<v1::Job>> ListJobs(Sqlite& db, const std::string& model_id, size_t page_size,
                                 const std::string& token);

// sqlite_models.cc
StatusOr<uint64_t> Publish(Sqlite& db, const Lease& lease, v1::Model& model,
                           const std::string& blob);
StatusOr<VersionFile> ActiveVersion(Sqlite& db, const std::string& model_id);
StatusOr<v1::Model> GetModel(Sqlite& db, const std::string& id);
StatusOr<Page<v1::Model>> ListModels(Sqlite& db, size_t page_size, const std::string& token);
Status DeleteModel(Sqlite& db, const std::string& id);

}  // namespace lowdim::server::tables
