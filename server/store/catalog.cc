#include "server/store/catalog.h"

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "server/store/catalog_types.h"
#include "server/store/sql/database.h"
#include "server/store/tables/tables.h"

namespace lowdim::server {
namespace {

// A process that is alone has nobody to lose a job to, and ends all leases when it starts.
constexpr int64_t kForeverMs = int64_t{1} << 60;

// Calls step(db, arguments...) as one transaction.
template <typename Step, typename... Arguments>
auto Do(Database& database, Use use, const Step& step, const Arguments&... arguments) {
  return database.Transact(use, [&](Sql& db) { return step(db, arguments...); });
}

Status Write(Database& database, Use use, std::string_view sql,
             std::initializer_list<SqlArgument> arguments) {
  return database.Transact(use, [&](Sql& db) { return db.Run(sql, arguments); });
}

Status EndAttempt(Sql& db, const Lease& lease, v1::JobState state, const Status& error) {
  LOWDIM_ASSIGN_OR_RETURN(v1::Job job, tables::LeasedJob(db, lease));
  return tables::SetJobState(db, job, state, error);
}

}  // namespace

// Caches heads, to spare queries a transaction for which they would take turns. A head is kept only
// until the next write begins, so none is ever older than what another call has seen. Thread-safe.
class HeadCache {
 public:
  explicit HeadCache(const Database& database) : database_(database) {}

  StatusOr<Head> Get(const std::string& model_id, uint64_t version,
                     absl::FunctionRef<StatusOr<Head>()> read);

 private:
  const Database& database_;
  std::mutex mutex_;
  uint64_t epoch_ = 0;  // This was the database's epoch when heads_ were read.
  std::map<std::pair<std::string, uint64_t>, Head> heads_;
};

StatusOr<Head> HeadCache::Get(const std::string& model_id, uint64_t version,
                              absl::FunctionRef<StatusOr<Head>()> read) {
  const std::optional<uint64_t> epoch = database_.QuietEpoch();
  if (!epoch) return read();
  const std::pair key(model_id, version);
  {
    const std::lock_guard lock(mutex_);
    if (*epoch > epoch_) {
      heads_.clear();
      epoch_ = *epoch;
    }
    if (const auto found = heads_.find(key); found != heads_.end()) return found->second;
  }
  LOWDIM_ASSIGN_OR_RETURN(Head head, read());
  const std::lock_guard lock(mutex_);
  if (epoch_ == *epoch) heads_.emplace(key, head);
  return head;
}

Catalog::Catalog(std::unique_ptr<Database> database, std::string store_id,
                 std::optional<std::chrono::milliseconds> lease)
    : database_(std::move(database)),
      store_id_(std::move(store_id)),
      lease_(lease),
      heads_(std::make_unique<HeadCache>(*database_)) {}

Catalog::~Catalog() = default;

Status Catalog::EndAllLeases() {
  return database_->Transact(Use::kWrite, [](Sql& db) {
    LOWDIM_RETURN_IF_ERROR(db.Run("UPDATE jobs SET lease_end = 0 WHERE lease_end > 0"));
    return tables::TakeBackLapsedJobs(db);
  });
}

StatusOr<std::string> Catalog::RegisterBlob(const std::string& kind) {
  std::string name = tables::RandomHex(32) + '.' + kind;
  {
    const std::lock_guard lock(mutex_);
    held_blobs_.insert(name);
  }
  Status status =
      Write(*database_, Use::kRowWrite,
            "INSERT INTO blobs (name, state, lease_end) VALUES (?, 'writing', now_ms() + ?)",
            {name, lease_ ? lease_->count() : -kForeverMs});
  if (status.ok()) return name;
  const std::lock_guard lock(mutex_);
  held_blobs_.erase(name);
  return status;
}

Status Catalog::RenewBlobs() {
  std::unique_lock lock(mutex_);
  const std::set<std::string> held = held_blobs_;
  lock.unlock();
  if (!lease_ || held.empty()) return OkStatus();
  return database_->Transact(Use::kRowWrite, [&](Sql& db) {
    for (const std::string& name : held) {
      LOWDIM_RETURN_IF_ERROR(
          db.Run("UPDATE blobs SET lease_end = now_ms() + ? WHERE name = ? AND state = 'writing'",
                 {lease_->count(), name}));
    }
    return OkStatus();
  });
}

Status Catalog::AbandonBlob(const std::string& name) {
  {
    const std::lock_guard lock(mutex_);
    held_blobs_.erase(name);
  }
  return Do(*database_, Use::kRowWrite, tables::AbandonBlob, name);
}

StatusOr<std::vector<std::string>> Catalog::FindDeadBlobs(Sweep sweep) {
  const tables::IsHeld is_held = [this](const std::string& name) {
    const std::lock_guard lock(mutex_);
    return held_blobs_.contains(name);
  };
  return Do(*database_, Use::kWrite, tables::FindDeadBlobs, sweep, is_held);
}

Status Catalog::ForgetDeadBlob(const std::string& name) {
  return Write(*database_, Use::kRowWrite, "DELETE FROM blobs WHERE name = ? AND state = 'dead'",
               {name});
}

Status Catalog::CheckSubmission(const Submission& submission) {
  return Do(*database_, Use::kRead, tables::CheckSubmission, submission);
}

StatusOr<v1::Job> Catalog::Submit(const Submission& submission) {
  return Do(*database_, Use::kWrite, tables::Submit, submission);
}

StatusOr<bool> Catalog::HasWork() { return Do(*database_, Use::kSingleRead, tables::HasWork); }

StatusOr<std::optional<Claim>> Catalog::ClaimJob(const ChooseJob& choose) {
  return Do(*database_, Use::kWrite, tables::ClaimJob, lease_ ? lease_->count() : kForeverMs,
            choose);
}

Status Catalog::Renew(const Lease& lease, const v1::Job& progress) {
  return Do(*database_, Use::kRowWrite, tables::Renew, lease, lease_ ? lease_->count() : kForeverMs,
            progress);
}

Status Catalog::Requeue(const Lease& lease) {
  return Do(*database_, Use::kWrite, EndAttempt, lease, v1::JOB_STATE_QUEUED, OkStatus());
}

Status Catalog::Interrupt(const Lease& lease, const Status& cause) {
  return database_->Transact(Use::kWrite, [&](Sql& db) {
    LOWDIM_ASSIGN_OR_RETURN(v1::Job job, tables::LeasedJob(db, lease));
    return tables::Interrupt(db, std::move(job), Message(cause));
  });
}

Status Catalog::Fail(const Lease& lease, const Status& error) {
  return Do(*database_, Use::kWrite, EndAttempt, lease, v1::JOB_STATE_FAILED, error);
}

Status Catalog::Finish(const Lease& lease, const v1::Job& findings) {
  return Do(*database_, Use::kWrite, tables::Finish, lease, findings);
}

StatusOr<uint64_t> Catalog::Publish(const Lease& lease, const NewVersion& version) {
  return Do(*database_, Use::kWrite, tables::Publish, lease, version);
}

Status Catalog::LeaveToCollector(const Lease& lease) {
  return Write(*database_, Use::kRowWrite,
               "UPDATE jobs SET lease_end = 0 WHERE id = ? AND attempts = ? AND state = 'erasing'",
               {lease.job_id, int64_t{lease.attempt}});
}

StatusOr<std::vector<std::string>> Catalog::FindPurgesToErase() {
  return Do(*database_, Use::kSingleRead, tables::Texts,
            "SELECT id FROM jobs WHERE state = 'erasing' AND lease_end <= now_ms()");
}

Status Catalog::EndPurge(const std::string& job_id) {
  return Write(*database_, Use::kRowWrite,
               "UPDATE jobs SET state = 'ended', lease_end = 0 WHERE id = ?", {job_id});
}

StatusOr<v1::Job> Catalog::CancelJob(const std::string& id) {
  return Do(*database_, Use::kWrite, tables::CancelJob, id);
}

StatusOr<v1::Job> Catalog::GetJob(const std::string& id) {
  return Do(*database_, Use::kSingleRead, tables::GetJob, id);
}

StatusOr<Page<v1::Job>> Catalog::ListJobs(const JobFilter& filter, size_t page_size,
                                          const std::string& token) {
  return Do(*database_, Use::kRead, tables::ListJobs, filter, page_size, token);
}

Status Catalog::ForgetJobsEndedBefore(int64_t unix_seconds) {
  return Write(*database_, Use::kWrite, "DELETE FROM jobs WHERE end_time < ?", {unix_seconds});
}

Status Catalog::CheckIdClaim(const IdClaim& id_claim) {
  return Do(*database_, Use::kRead, tables::CheckIdClaim, id_claim);
}

StatusOr<uint64_t> Catalog::Import(const IdClaim& id_claim, const NewVersion& version) {
  return Do(*database_, Use::kWrite, tables::Import, id_claim, version);
}

Status Catalog::ReplaceBlank(const std::string& model_id, const std::string& model_blob,
                             const NewVersion& version) {
  return Do(*database_, Use::kWrite, tables::ReplaceBlank, model_id, model_blob, version);
}

Status Catalog::ActivateVersion(const std::string& model_id, uint64_t version) {
  return Do(*database_, Use::kWrite, tables::ActivateVersion, model_id, version);
}

Status Catalog::DeleteVersion(const std::string& model_id, uint64_t version) {
  return Do(*database_, Use::kWrite, tables::DeleteVersion, model_id, version);
}

StatusOr<bool> Catalog::Append(const LogWrite& write) {
  return Do(*database_, Use::kRowWrite, tables::Append, write);
}

StatusOr<Log> Catalog::ReadLog(int64_t generation, uint64_t after) {
  return Do(*database_, Use::kLongRead, tables::ReadLog, generation, after);
}

Status Catalog::SaveCheckpoint(const Checkpoint& checkpoint) {
  Status status = Do(*database_, Use::kWrite, tables::SaveCheckpoint, checkpoint);
  has_checkpointed_ = true;
  return status;
}

Status Catalog::EraseSpentData(Sweep sweep) {
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, database_->Transact(Use::kSingleRead, [](Sql& db) {
    return db.Query("SELECT scrubs_owed FROM store");
  }));
  const int64_t owed = rows.at(0).Integer(0);
  for (bool more = has_checkpointed_.exchange(false) || owed > 0 || sweep == Sweep::kEverything;
       more;) {
    LOWDIM_ASSIGN_OR_RETURN(const auto spent, Do(*database_, Use::kLongRead, tables::FindSpentLog));
    for (const auto& [generation, position] : spent) {
      LOWDIM_RETURN_IF_ERROR(Write(*database_, Use::kRowWrite,
                                   "DELETE FROM log WHERE generation = ? AND position <= ?",
                                   {generation, position}));
      std::this_thread::sleep_for(kPauseForWriters);
    }
    more = !spent.empty();
  }
  if (owed == 0) return OkStatus();
  LOWDIM_RETURN_IF_ERROR(database_->Scrub());
  return Write(*database_, Use::kWrite,
               "UPDATE store SET scrubs_owed = scrubs_owed - ?1 WHERE scrubs_owed >= ?1", {owed});
}

StatusOr<Head> Catalog::GetHead(const std::string& model_id, uint64_t version) {
  return heads_->Get(model_id, version, [&] {
    return Do(*database_, Use::kSingleRead, tables::GetHead, model_id, version);
  });
}

StatusOr<DescribedVersion> Catalog::Describe(const std::string& id, uint64_t version) {
  return Do(*database_, Use::kRead, tables::Describe, id, version);
}

StatusOr<Page<v1::Model>> Catalog::ListModels(const std::string& prefix, size_t page_size,
                                              const std::string& token) {
  return Do(*database_, Use::kRead, tables::ListModels, prefix, page_size, token);
}

Status Catalog::DeleteModel(const std::string& id) {
  LOWDIM_ASSIGN_OR_RETURN(const bool was_there,
                          Do(*database_, Use::kWrite, tables::DeleteModel, id));
  return was_there ? OkStatus() : Error(StatusCode::kNotFound, "there is no model {}", Quoted(id));
}

Status Catalog::SetExpiry(const std::string& model_id, int64_t seconds) {
  if (seconds == 0)
    return Write(*database_, Use::kRowWrite, "DELETE FROM expiries WHERE model_id = ?", {model_id});
  return Write(*database_, Use::kRowWrite, R"sql(
      INSERT INTO expiries VALUES (?1, ?2, now_ms() + 1000 * ?2)
      ON CONFLICT (model_id) DO UPDATE SET seconds = ?2, deadline = excluded.deadline)sql",
               {model_id, seconds});
}

Status Catalog::DeleteExpiredModels() {
  const int64_t uptime = (std::chrono::steady_clock::now() - opened_) / std::chrono::seconds(1);
  return Do(*database_, Use::kWrite, tables::DeleteExpiredModels, uptime);
}

StatusOr<Totals> Catalog::GetTotals() { return Do(*database_, Use::kLongRead, tables::GetTotals); }

}  // namespace lowdim::server
