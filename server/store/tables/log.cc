#include <algorithm>

#include "server/store/tables/tables.h"

namespace lowdim::server::tables {
namespace {

Status NoSuchGeneration() {
  return Error(StatusCode::kNotFound, "the model was replaced or deleted meanwhile");
}

}  // namespace

StatusOr<bool> Append(Sql& db, const LogWrite& write) {
  LOWDIM_ASSIGN_OR_RETURN(const auto moved,
                          db.Query(R"sql(
      UPDATE generations SET position = ?, stamp = ?, documents = ?, log_bytes = log_bytes + ?
      WHERE id = ? AND position = ? RETURNING 1)sql",
                                   {write.to, write.stamp, write.documents, write.change.size(),
                                    write.generation, write.from}));
  if (moved.empty()) {
    LOWDIM_ASSIGN_OR_RETURN(const auto rows,
                            db.Query("SELECT 1 FROM generations WHERE id = ?", {write.generation}));
    if (rows.empty()) return NoSuchGeneration();
    return false;
  }
  LOWDIM_RETURN_IF_ERROR(db.Run("INSERT INTO log VALUES (?, ?, ?)",
                                {write.generation, write.to, SqlBlob{write.change}}));
  return true;
}

StatusOr<Log> ReadLog(Sql& db, int64_t generation, uint64_t after) {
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

Status AdvanceRecords(Sql& db, const std::string& model_id, int64_t generation, const Blob& records,
                      uint64_t position) {
  LOWDIM_RETURN_IF_ERROR(AttachBlob(db, records));
  LOWDIM_ASSIGN_OR_RETURN(
      const auto old, db.Query("SELECT records_blob FROM generations WHERE id = ?", {generation}));
  LOWDIM_RETURN_IF_ERROR(db.Run(R"sql(
      UPDATE generations SET records_blob = ?2, records_position = ?3, log_bytes =
        (SELECT coalesce(sum(length(change)), 0) FROM log WHERE generation = ?1 AND position > ?3)
      WHERE id = ?1 AND records_position <= ?3)sql",
                                {generation, records.name, position}));
  LOWDIM_RETURN_IF_ERROR(ReleaseBlob(db, model_id, old.at(0).Text(0)));
  return ReleaseBlob(db, model_id, records.name);
}

Status SaveCheckpoint(Sql& db, const Checkpoint& checkpoint) {
  const std::string& model_id = checkpoint.model_id;
  LOWDIM_ASSIGN_OR_RETURN(const Head head, GetHead(db, model_id, checkpoint.version));
  LOWDIM_RETURN_IF_ERROR(
      AdvanceRecords(db, model_id, head.generation, checkpoint.records, checkpoint.position));
  LOWDIM_RETURN_IF_ERROR(AttachBlob(db, checkpoint.changes));
  LOWDIM_RETURN_IF_ERROR(
      db.Run("UPDATE versions SET changes_blob = ?1, saved_position = ?2 "
             "WHERE model_id = ?3 AND version = ?4 AND saved_position < ?2",
             {checkpoint.changes.name, checkpoint.position, model_id, checkpoint.version}));
  LOWDIM_RETURN_IF_ERROR(ReleaseBlob(db, model_id, head.changes_blob));
  return ReleaseBlob(db, model_id, checkpoint.changes.name);
}

StatusOr<std::vector<LogRange>> FindSpentLog(Sql& db) {
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query(R"sql(
      SELECT generation, log.position, length(change)
      FROM log LEFT JOIN generations ON generation = id
      WHERE id IS NULL OR log.position <= records_position
      ORDER BY generation, log.position LIMIT 10000)sql"));
  constexpr uint64_t kBytesAtOnce = 2 << 20;
  constexpr uint64_t kBytesForARow = 2048;
  std::vector<LogRange> ranges;
  uint64_t bytes = 0;
  for (const SqlRow& row : rows) {
    if (ranges.empty() || ranges.back().generation != row.Integer(0) || bytes >= kBytesAtOnce) {
      ranges.emplace_back();
      bytes = 0;
    }
    ranges.back() = {row.Integer(0), row.Integer(1)};
    bytes += kBytesForARow + row.Unsigned(2);
  }
  return ranges;
}

}  // namespace lowdim::server::tables
