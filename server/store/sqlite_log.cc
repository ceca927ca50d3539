#include <bit>

#include "server/store/sqlite_tables.h"

namespace lowdim::server::tables {
namespace {

Status NoSuchGeneration() {
  return Error(StatusCode::kNotFound, "the model was replaced or deleted meanwhile");
}

}  // namespace

StatusOr<bool> Append(Sqlite& db, const LogWrite& write) {
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query("SELECT position FROM generations WHERE id = ?",
                                                    {write.generation}));
  if (rows.empty()) return NoSuchGeneration();
  if (rows[0].Unsigned(0) != write.from) return false;
  LOWDIM_RETURN_IF_ERROR(db.Run(
      "UPDATE generations SET position = ?, stamp = ?, documents = ?, log_bytes = log_bytes + ? "
      "WHERE id = ?",
      {write.to, write.stamp, write.documents, write.change.size(), write.generation}));
  LOWDIM_RETURN_IF_ERROR(db.Run("INSERT INTO log VALUES (?, ?, ?)",
                                {write.generation, write.to, SqlBlob{write.change}}));
  return true;
}

StatusOr<Log> ReadLog(Sqlite& db, int64_t generation, uint64_t after) {
  LOWDIM_ASSIGN_OR_RETURN(
      const auto rows,
      db.Query("SELECT records_blob, records_position, position FROM generations WHERE id = ?",
               {generation}));
  if (rows.empty()) return NoSuchGeneration();
  Log log{.records_blob = rows[0].Text(0),
          .records_position = rows[0].Unsigned(1),
          .position = rows[0].Unsigned(2)};
  LOWDIM_ASSIGN_OR_RETURN(auto entries,
                          db.Query("SELECT position, change FROM log WHERE generation = ? AND "
                                   "position > ? ORDER BY position",
                                   {generation, std::max(after, log.records_position)}));
  for (SqlRow& entry : entries) log.entries.push_back({entry.Unsigned(0), entry.TakeText(1)});
  return log;
}

Status AdvanceRecords(Sqlite& db, int64_t generation, const Blob& records, uint64_t position) {
  LOWDIM_RETURN_IF_ERROR(AttachBlob(db, records));
  return db.Run(R"sql(
      UPDATE generations SET records_blob = ?2, records_position = ?3, log_bytes =
        (SELECT coalesce(sum(length(change)), 0) FROM log WHERE generation = ?1 AND position > ?3)
      WHERE id = ?1 AND records_position < ?3)sql",
                {generation, records.name, position});
}

Status SaveCheckpoint(Sqlite& db, const Checkpoint& checkpoint) {
  LOWDIM_ASSIGN_OR_RETURN(const Head head, GetHead(db, checkpoint.model_id, checkpoint.version));
  LOWDIM_RETURN_IF_ERROR(
      AdvanceRecords(db, head.generation, checkpoint.records, checkpoint.position));
  LOWDIM_RETURN_IF_ERROR(AttachBlob(db, checkpoint.changes));
  return db.Run(
      "UPDATE versions SET changes_blob = ?1, saved_position = ?2 "
      "WHERE model_id = ?3 AND version = ?4 AND saved_position < ?2",
      {checkpoint.changes.name, checkpoint.position, checkpoint.model_id, checkpoint.version});
}

StatusOr<bool> TrimLog(Sqlite& db) {
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query(R"sql(
      SELECT log.rowid, length(change) FROM log LEFT JOIN generations ON generation = id
      WHERE id IS NULL OR log.position <= records_position LIMIT 1000)sql"));
  constexpr uint64_t kBytesAtOnce = 8 << 20;
  uint64_t bytes = 0;
  for (size_t i = 0; i < rows.size() && bytes < kBytesAtOnce; ++i) {
    LOWDIM_RETURN_IF_ERROR(db.Run("DELETE FROM log WHERE rowid = ?", {rows[i].Integer(0)}));
    bytes += rows[i].Unsigned(1);
  }
  return !rows.empty();
}

}  // namespace lowdim::server::tables
