#include <google/protobuf/util/time_util.h>

#include "server/store/tables/tables.h"

namespace lowdim::server::tables {
namespace {

Status CheckWritesMayGo(Sql& db, const std::string& model_id, bool discard_documents) {
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query(R"sql(
      SELECT position FROM models JOIN generations ON generation = generations.id
      WHERE models.id = ? AND position > 0)sql",
                                                    {model_id}));
  if (discard_documents || rows.empty()) return OkStatus();
  return Error(StatusCode::kFailedPrecondition,
               "replacing model {} would discard the documents written or deleted since its upload "
               "({} in all); refit it to keep them, or set discard_documents",
               Quoted(model_id), rows[0].Text(0));
}

// With kActiveVersion, it deletes all the model's versions.
Status DeleteVersions(Sql& db, const std::string& model_id, uint64_t version) {
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query(R"sql(
      DELETE FROM versions WHERE model_id = ? AND ? IN (0, version)
      RETURNING model_blob, changes_blob)sql",
                                                    {model_id, version}));
  for (const SqlRow& row : rows) {
    LOWDIM_RETURN_IF_ERROR(ReleaseBlob(db, model_id, row.Text(0)));
    LOWDIM_RETURN_IF_ERROR(ReleaseBlob(db, model_id, row.Text(1)));
  }
  return OkStatus();
}

Status StartGeneration(Sql& db, const std::string& model_id, const std::string& records_blob,
                       const NewVersion& version) {
  LOWDIM_RETURN_IF_ERROR(EndGeneration(db, model_id));
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query(R"sql(
      UPDATE store SET last_generation = last_generation + 1 RETURNING last_generation)sql"));
  const int64_t generation = rows.at(0).Integer(0);
  LOWDIM_RETURN_IF_ERROR(
      db.Run(R"sql(
      INSERT INTO generations (id, records_blob, records_position, position, documents)
      VALUES (?1, ?2, ?3, ?3, ?4))sql",
             {generation, records_blob, version.position, version.description.documents()}));
  return db.Run(R"sql(
      INSERT INTO models (id, generation) VALUES (?, ?)
      ON CONFLICT (id) DO UPDATE SET generation = excluded.generation)sql",
                {model_id, generation});
}

Status InsertVersion(Sql& db, const v1::Model& model, const NewVersion& version) {
  return db.Run("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?)",
                {model.id(), model.version(), version.model.name, version.changes.name,
                 version.position, SqlBlob{model.SerializeAsString()}});
}

StatusOr<uint64_t> AddVersion(Sql& db, const std::string& model_id, const NewVersion& version,
                              bool activate) {
  LOWDIM_RETURN_IF_ERROR(AttachBlob(db, version.model));
  if (!version.changes.name.empty()) LOWDIM_RETURN_IF_ERROR(AttachBlob(db, version.changes));
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query(R"sql(
      UPDATE models SET last_version = last_version + 1,
        active_version = CASE WHEN ? = 1 THEN last_version + 1 ELSE active_version END
      WHERE id = ? RETURNING last_version)sql",
                                                    {int64_t{activate}, model_id}));
  v1::Model model = version.description;
  model.set_id(model_id);
  model.set_version(rows.at(0).Unsigned(0));
  *model.mutable_create_time() = google::protobuf::util::TimeUtil::GetCurrentTime();
  LOWDIM_RETURN_IF_ERROR(InsertVersion(db, model, version));
  return model.version();
}

// Makes room for the job's version. `row` has the job's upload and generation.
Status PrepareFor(Sql& db, const v1::Job& job, const SqlRow& row, const NewVersion& version) {
  const std::string& model_id = job.model_id();
  if (job.kind() == v1::JOB_KIND_FIT) {
    LOWDIM_RETURN_IF_ERROR(CheckWritesMayGo(db, model_id, job.discard_documents()));
    if (version.records.name.empty()) return StartGeneration(db, model_id, row.Text(0), version);
    // The model's own file is attached with the version.
    if (version.records.name != version.model.name)
      LOWDIM_RETURN_IF_ERROR(AttachBlob(db, version.records));
    return StartGeneration(db, model_id, version.records.name, version);
  }
  LOWDIM_ASSIGN_OR_RETURN(const Head head, GetHead(db, model_id, kActiveVersion));
  if (head.generation != row.Integer(1)) {
    return Error(StatusCode::kNotFound, "the model was replaced meanwhile");
  }
  if (!job.purge()) return OkStatus();
  LOWDIM_RETURN_IF_ERROR(EraseFindings(db, model_id));
  LOWDIM_RETURN_IF_ERROR(DeleteVersions(db, model_id, kActiveVersion));
  LOWDIM_RETURN_IF_ERROR(db.Run("UPDATE store SET scrubs_owed = scrubs_owed + 1"));
  return AdvanceRecords(db, model_id, head.generation, version.records, version.position);
}

}  // namespace

Status CheckIdClaim(Sql& db, const IdClaim& id_claim) {
  LOWDIM_RETURN_IF_ERROR(CheckIsWhole(db));
  const std::string& id = id_claim.model_id;
  if (id_claim.replace) return CheckWritesMayGo(db, id, id_claim.discard_documents);
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query(R"sql(
      SELECT EXISTS (SELECT 1 FROM versions WHERE model_id = ?1),
             EXISTS (SELECT 1 FROM jobs WHERE model_id = ?1 AND state IN ('queued', 'running')))sql",
                                                    {id}));
  const bool has_model = rows[0].Integer(0) != 0;
  if (!has_model && rows[0].Integer(1) == 0) return OkStatus();
  return Error(StatusCode::kAlreadyExists, "model {} {}; choose another ID, or ask to replace it",
               Quoted(id), has_model ? "already exists" : "is already being fitted");
}

Status EndGeneration(Sql& db, const std::string& model_id) {
  LOWDIM_RETURN_IF_ERROR(EraseFindings(db, model_id));
  LOWDIM_RETURN_IF_ERROR(DeleteVersions(db, model_id, kActiveVersion));
  LOWDIM_ASSIGN_OR_RETURN(const auto ended, db.Query(R"sql(
      DELETE FROM generations WHERE id = (SELECT generation FROM models WHERE id = ?)
      RETURNING records_blob)sql",
                                                     {model_id}));
  if (!ended.empty()) {
    LOWDIM_RETURN_IF_ERROR(ReleaseBlob(db, model_id, ended[0].Text(0)));
    LOWDIM_RETURN_IF_ERROR(db.Run("UPDATE store SET scrubs_owed = scrubs_owed + 1"));
  }
  return db.Run("UPDATE models SET active_version = NULL, generation = NULL WHERE id = ?",
                {model_id});
}

StatusOr<uint64_t> Publish(Sql& db, const Lease& lease, const NewVersion& version) {
  LOWDIM_ASSIGN_OR_RETURN(v1::Job job, LeasedJob(db, lease));
  LOWDIM_ASSIGN_OR_RETURN(
      const auto rows,
      db.Query("SELECT upload_blob, generation FROM jobs WHERE id = ?", {job.id()}));
  LOWDIM_RETURN_IF_ERROR(PrepareFor(db, job, rows[0], version));
  LOWDIM_ASSIGN_OR_RETURN(const uint64_t number,
                          AddVersion(db, job.model_id(), version, !job.keep_inactive()));
  job.MergeFrom(version.findings);
  job.set_version(number);
  job.set_fraction_done(1);
  *job.mutable_report() = version.description.report();
  job.set_rows(job.report().rows());
  LOWDIM_RETURN_IF_ERROR(SetJobState(db, job, v1::JOB_STATE_SUCCEEDED));
  return number;
}

StatusOr<uint64_t> Import(Sql& db, const IdClaim& id_claim, const NewVersion& version) {
  LOWDIM_RETURN_IF_ERROR(CheckIdClaim(db, id_claim));
  LOWDIM_RETURN_IF_ERROR(AttachBlob(db, version.records));
  LOWDIM_RETURN_IF_ERROR(StartGeneration(db, id_claim.model_id, version.records.name, version));
  return AddVersion(db, id_claim.model_id, version, true);
}

Status ReplaceBlank(Sql& db, const std::string& model_id, const std::string& model_blob,
                    const NewVersion& version) {
  LOWDIM_ASSIGN_OR_RETURN(const DescribedVersion blank, Describe(db, model_id, kActiveVersion));
  const Head& head = blank.head;
  if (head.model_blob != model_blob || head.position > 0) return OkStatus();
  LOWDIM_RETURN_IF_ERROR(AttachBlob(db, version.model));
  LOWDIM_RETURN_IF_ERROR(AttachBlob(db, version.records));
  v1::Model model = version.description;
  model.set_id(model_id);
  model.set_version(head.version);
  *model.mutable_create_time() = blank.model.create_time();
  LOWDIM_RETURN_IF_ERROR(DeleteVersions(db, model_id, head.version));
  LOWDIM_RETURN_IF_ERROR(InsertVersion(db, model, version));
  LOWDIM_ASSIGN_OR_RETURN(
      const auto old,
      db.Query("SELECT records_blob FROM generations WHERE id = ?", {head.generation}));
  LOWDIM_RETURN_IF_ERROR(db.Run("UPDATE generations SET records_blob = ? WHERE id = ?",
                                {version.records.name, head.generation}));
  return ReleaseBlob(db, model_id, old.at(0).Text(0));
}

Status ActivateVersion(Sql& db, const std::string& model_id, uint64_t version) {
  LOWDIM_ASSIGN_OR_RETURN(const Head head, GetHead(db, model_id, version));
  return db.Run("UPDATE models SET active_version = ? WHERE id = ?", {head.version, model_id});
}

Status DeleteVersion(Sql& db, const std::string& model_id, uint64_t version) {
  LOWDIM_ASSIGN_OR_RETURN(const Head head, GetHead(db, model_id, version));
  if (head.is_active) {
    return Error(
        StatusCode::kFailedPrecondition,
        "version {} of model {} is the active one; activate another first, or delete the model",
        head.version, Quoted(model_id));
  }
  return DeleteVersions(db, model_id, head.version);
}

}  // namespace lowdim::server::tables
