#include <google/protobuf/util/time_util.h>

#include "server/store/sqlite_tables.h"

namespace lowdim::server::tables {
namespace {

Status NoSuchModel(Sqlite& db, const std::string& id) {
  LOWDIM_ASSIGN_OR_RETURN(
      const auto jobs,
      db.Query("SELECT id FROM jobs WHERE model_id = ? AND state != 'ended'", {id}));
  if (jobs.empty()) return Error(StatusCode::kNotFound, "there is no model {}", Quoted(id));
  return Error(StatusCode::kNotFound, "there is no model {} yet; job {} is fitting it", Quoted(id),
               jobs[0].Text(0));
}

}  // namespace

StatusOr<uint64_t> Publish(Sqlite& db, const Lease& lease, v1::Model& model,
                           const std::string& blob) {
  LOWDIM_ASSIGN_OR_RETURN(v1::Job job, LeasedJob(db, lease));
  LOWDIM_RETURN_IF_ERROR(AttachBlob(db, blob));
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query(R"sql(
      INSERT INTO models VALUES (?, 1, 1)
      ON CONFLICT DO UPDATE SET last_version = last_version + 1, active_version = last_version + 1
      RETURNING last_version)sql",
                                                    {job.model_id()}));
  const int64_t version = rows[0].Integer(0);
  model.set_id(job.model_id());
  model.set_version(version);
  *model.mutable_create_time() = google::protobuf::util::TimeUtil::GetCurrentTime();
  LOWDIM_RETURN_IF_ERROR(db.Run("DELETE FROM versions WHERE model_id = ?", {job.model_id()}));
  LOWDIM_RETURN_IF_ERROR(
      db.Run("INSERT INTO versions SELECT model_id, ?, ?, upload_blob, ? FROM jobs WHERE id = ?",
             {version, blob, SqlBlob{model.SerializeAsString()}, job.id()}));
  job.set_version(version);
  job.set_fraction_done(1);
  *job.mutable_report() = model.report();
  LOWDIM_RETURN_IF_ERROR(SetJobState(db, job, v1::JOB_STATE_SUCCEEDED));
  return version;
}

StatusOr<VersionFile> ActiveVersion(Sqlite& db, const std::string& model_id) {
  LOWDIM_ASSIGN_OR_RETURN(
      const auto rows,
      db.Query("SELECT version, model_blob FROM active_versions WHERE model_id = ?", {model_id}));
  if (rows.empty()) return NoSuchModel(db, model_id);
  return VersionFile{.version = static_cast<uint64_t>(rows[0].Integer(0)), .blob = rows[0].Text(1)};
}

StatusOr<v1::Model> GetModel(Sqlite& db, const std::string& id) {
  LOWDIM_ASSIGN_OR_RETURN(const auto rows,
                          db.Query("SELECT model FROM active_versions WHERE model_id = ?", {id}));
  if (rows.empty()) return NoSuchModel(db, id);
  return Parse<v1::Model>(rows[0].Text(0));
}

StatusOr<Page<v1::Model>> ListModels(Sqlite& db, size_t page_size, const std::string& token) {
  LOWDIM_ASSIGN_OR_RETURN(const auto rows,
                          db.Query("SELECT model, model_id FROM active_versions WHERE model_id > ? "
                                   "ORDER BY model_id LIMIT ?",
                                   {token, static_cast<int64_t>(page_size + 1)}));
  return ToPage<v1::Model>(rows, page_size);
}

Status DeleteModel(Sqlite& db, const std::string& id) {
  LOWDIM_ASSIGN_OR_RETURN(const size_t cancelled, CancelJobsOf(db, id));
  LOWDIM_ASSIGN_OR_RETURN(const auto deleted,
                          db.Query("DELETE FROM versions WHERE model_id = ? RETURNING 1", {id}));
  if (deleted.empty() && cancelled == 0) return NoSuchModel(db, id);
  // A repeated Fit must not report a model that has gone.
  LOWDIM_RETURN_IF_ERROR(db.Run("UPDATE jobs SET request_id = NULL WHERE model_id = ?", {id}));
  return db.Run("UPDATE models SET active_version = NULL WHERE id = ?", {id});
}

}  // namespace lowdim::server::tables
