#include "server/store/sqlite_catalog.h"

#include <fcntl.h>

#include <utility>

#include "server/store/file.h"
#include "server/store/head_cache.h"
#include "server/store/sqlite_schema.h"
#include "server/store/sqlite_tables.h"

namespace lowdim::server {
namespace {

class SqliteCatalog final : public Catalog {
 public:
  SqliteCatalog(File lock, std::unique_ptr<Sqlite> writer, std::unique_ptr<Sqlite> reader,
                std::unique_ptr<Sqlite> log_reader, std::string store_id)
      : lock_(std::move(lock)),
        writer_(std::move(writer)),
        reader_(std::move(reader)),
        log_reader_(std::move(log_reader)),
        heads_(*writer_),
        store_id_(std::move(store_id)) {}

  const std::string& store_id() const override { return store_id_; }

  StatusOr<std::string> RegisterBlob(const std::string& kind) override {
    return writer_->Transact([&](Sqlite& db) { return tables::RegisterBlob(db, kind); });
  }

  Status AbandonBlob(const std::string& name) override {
    return Write("UPDATE blobs SET state = 'dead' WHERE name = ? AND state = 'writing'", name);
  }

  StatusOr<std::vector<std::string>> FindDeadBlobs() override {
    return writer_->Transact(tables::FindDeadBlobs);
  }

  Status ForgetDeadBlob(const std::string& name) override {
    return Write("DELETE FROM blobs WHERE name = ? AND state = 'dead'", name);
  }

  Status CheckSubmission(const Submission& submission) override {
    return reader_->Transact([&](Sqlite& db) { return tables::CheckSubmission(db, submission); });
  }

  StatusOr<v1::Job> Submit(const Submission& submission) override {
    return writer_->Transact([&](Sqlite& db) { return tables::Submit(db, submission); });
  }

  StatusOr<std::optional<Claim>> ClaimJob() override { return writer_->Transact(tables::ClaimJob); }

  Status Requeue(const Lease& lease) override {
    return EndAttempt(lease, v1::JOB_STATE_QUEUED, OkStatus());
  }

  Status Fail(const Lease& lease, const Status& error) override {
    return EndAttempt(lease, v1::JOB_STATE_FAILED, error);
  }

  Status Finish(const Lease& lease, const v1::Job& findings) override {
    return writer_->Transact([&](Sqlite& db) { return tables::Finish(db, lease, findings); });
  }

  StatusOr<uint64_t> Publish(const Lease& lease, const NewVersion& version) override {
    return writer_->Transact([&](Sqlite& db) { return tables::Publish(db, lease, version); });
  }

  StatusOr<v1::Job> CancelJob(const std::string& id) override {
    return writer_->Transact([&](Sqlite& db) -> StatusOr<v1::Job> {
      LOWDIM_ASSIGN_OR_RETURN(v1::Job job, tables::GetJob(db, id));
      if (HasEnded(job)) return job;
      LOWDIM_RETURN_IF_ERROR(
          tables::SetJobState(db, job, v1::JOB_STATE_CANCELLED,
                              Error(StatusCode::kCancelled, "the job was cancelled")));
      return job;
    });
  }

  StatusOr<v1::Job> GetJob(const std::string& id) override {
    return reader_->Transact([&](Sqlite& db) { return tables::GetJob(db, id); });
  }

  StatusOr<Page<v1::Job>> ListJobs(const JobFilter& filter, size_t page_size,
                                   const std::string& token) override {
    return reader_->Transact(
        [&](Sqlite& db) { return tables::ListJobs(db, filter, page_size, token); });
  }

  Status ForgetJobsEndedBefore(int64_t unix_seconds) override {
    return Write("DELETE FROM jobs WHERE end_time < ?", unix_seconds);
  }

  Status CheckTakeover(const Takeover& takeover) override {
    return reader_->Transact([&](Sqlite& db) { return tables::CheckTakeover(db, takeover); });
  }
  StatusOr<uint64_t> Import(const Takeover& takeover, const NewVersion& version) override {
    return writer_->Transact([&](Sqlite& db) { return tables::Import(db, takeover, version); });
  }
  Status ActivateVersion(const std::string& model_id, uint64_t version) override {
    return writer_->Transact(
        [&](Sqlite& db) { return tables::ActivateVersion(db, model_id, version); });
  }
  Status DeleteVersion(const std::string& model_id, uint64_t version) override {
    return writer_->Transact(
        [&](Sqlite& db) { return tables::DeleteVersion(db, model_id, version); });
  }

  StatusOr<bool> Append(const LogWrite& write) override {
    return writer_->Transact([&](Sqlite& db) { return tables::Append(db, write); });
  }
  StatusOr<Log> ReadLog(int64_t generation, uint64_t after) override {
    return log_reader_->Transact(
        [&](Sqlite& db) { return tables::ReadLog(db, generation, after); });
  }
  Status SaveCheckpoint(const Checkpoint& checkpoint) override {
    return writer_->Transact([&](Sqlite& db) { return tables::SaveCheckpoint(db, checkpoint); });
  }
  Status EraseSpentData() override {
    LOWDIM_ASSIGN_OR_RETURN(const auto rows, reader_->Transact([](Sqlite& db) {
      return db.Query("SELECT scrubs_owed FROM store");
    }));
    for (bool more = true; more;) {
      LOWDIM_ASSIGN_OR_RETURN(more, writer_->Transact(tables::TrimLog));
    }
    const int64_t owed = rows.at(0).Integer(0);
    if (owed == 0) return OkStatus();
    LOWDIM_RETURN_IF_ERROR(writer_->Scrub());
    return Write("UPDATE store SET scrubs_owed = scrubs_owed - ?", owed);
  }

  StatusOr<Head> GetHead(const std::string& model_id, uint64_t version) override {
    return heads_.Get(model_id, version, [&] {
      return reader_->Transact([&](Sqlite& db) { return tables::GetHead(db, model_id, version); });
    });
  }
  StatusOr<v1::Model> GetModel(const std::string& id, uint64_t version) override {
    return reader_->Transact([&](Sqlite& db) { return tables::GetModel(db, id, version); });
  }
  StatusOr<Page<v1::Model>> ListModels(const std::string& prefix, size_t page_size,
                                       const std::string& token) override {
    return reader_->Transact(
        [&](Sqlite& db) { return tables::ListModels(db, prefix, page_size, token); });
  }

  Status DeleteModel(const std::string& id) override {
    return writer_->Transact([&](Sqlite& db) { return tables::DeleteModel(db, id); });
  }

  StatusOr<Totals> GetTotals() override { return log_reader_->Transact(tables::GetTotals); }

 private:
  Status Write(const char* sql, const SqlArgument& argument) {
    return writer_->Transact([&](Sqlite& db) { return db.Run(sql, {argument}); });
  }

  Status EndAttempt(const Lease& lease, v1::JobState state, const Status& error) {
    return writer_->Transact([&](Sqlite& db) -> Status {
      LOWDIM_ASSIGN_OR_RETURN(v1::Job job, tables::LeasedJob(db, lease));
      return tables::SetJobState(db, job, state, error);
    });
  }

  File lock_;
  std::unique_ptr<Sqlite> writer_;
  std::unique_ptr<Sqlite> reader_;      // Apart, so that a query never waits for a write's sync.
  std::unique_ptr<Sqlite> log_reader_;  // Nor for a long read.
  HeadCache heads_;
  std::string store_id_;
};

// Returns the store's ID.
StatusOr<std::string> Recover(Sqlite& db) {
  LOWDIM_RETURN_IF_ERROR(PrepareSchema(db));
  LOWDIM_RETURN_IF_ERROR(db.Run("UPDATE blobs SET state = 'dead' WHERE state = 'writing'"));
  LOWDIM_RETURN_IF_ERROR(tables::RequeueInterruptedJobs(db));
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query("SELECT id FROM store"));
  if (rows.size() != 1) return DataLoss("the catalog has no store ID");
  return rows[0].Text(0);
}

}  // namespace

StatusOr<std::unique_ptr<Catalog>> OpenSqliteCatalog(const std::filesystem::path& folder) {
  LOWDIM_RETURN_IF_ERROR(MakeFolder(folder));
  LOWDIM_ASSIGN_OR_RETURN(File lock, File::Open(folder / "lock", O_RDWR | O_CREAT));
  LOWDIM_ASSIGN_OR_RETURN(const bool locked, lock.TryLock());
  if (!locked) {
    return Error(StatusCode::kFailedPrecondition, "another server is using {}", folder.string());
  }
  const std::filesystem::path path = folder / "catalog.sqlite";
  LOWDIM_ASSIGN_OR_RETURN(auto writer, Sqlite::Open(path));
  LOWDIM_ASSIGN_OR_RETURN(std::string store_id, writer->Transact(Recover));
  LOWDIM_ASSIGN_OR_RETURN(auto reader, Sqlite::Open(path));
  LOWDIM_ASSIGN_OR_RETURN(auto log_reader, Sqlite::Open(path));
  return std::make_unique<SqliteCatalog>(std::move(lock), std::move(writer), std::move(reader),
                                         std::move(log_reader), std::move(store_id));
}

}  // namespace lowdim::server
