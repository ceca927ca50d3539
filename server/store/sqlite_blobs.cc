#include "server/store/sqlite_tables.h"

namespace lowdim::server::tables {

StatusOr<std::string> RegisterBlob(Sqlite& db, const std::string& kind) {
  LOWDIM_ASSIGN_OR_RETURN(
      const auto rows,
      db.Query("INSERT INTO blobs VALUES (lower(hex(randomblob(16))) || '.' || ?, 'writing') "
               "RETURNING name",
               {kind}));
  return rows[0].Text(0);
}

Status AttachBlob(Sqlite& db, const std::string& name) {
  LOWDIM_ASSIGN_OR_RETURN(
      const auto rows,
      db.Query(
          "UPDATE blobs SET state = 'attached' WHERE name = ? AND state = 'writing' RETURNING 1",
          {name}));
  if (rows.empty()) return Error(StatusCode::kAborted, "the file {} was given up", name);
  return OkStatus();
}

StatusOr<std::vector<std::string>> FindDeadBlobs(Sqlite& db) {
  LOWDIM_RETURN_IF_ERROR(db.Run(R"sql(
      UPDATE blobs SET state = 'dead' WHERE state = 'attached' AND name NOT IN (
        SELECT model_blob FROM versions UNION ALL
        SELECT upload_blob FROM versions UNION ALL
        SELECT upload_blob FROM jobs WHERE state IN ('queued', 'running')))sql"));
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query("SELECT name FROM blobs WHERE state = 'dead'"));
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const SqlRow& row : rows) names.push_back(row.Text(0));
  return names;
}

}  // namespace lowdim::server::tables
