#include "server/store/sqlite_tables.h"

namespace lowdim::server::tables {

StatusOr<std::string> RegisterBlob(Sqlite& db, const std::string& kind) {
  LOWDIM_ASSIGN_OR_RETURN(
      const auto rows,
      db.Query("INSERT INTO blobs VALUES (lower(hex(randomblob(16))) || '.' || ?, 'writing', 0) "
               "RETURNING name",
               {kind}));
  return rows[0].Text(0);
}

Status AttachBlob(Sqlite& db, const Blob& blob) {
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query(R"sql(
      UPDATE blobs SET state = 'attached', bytes = ? WHERE name = ? AND state = 'writing'
      RETURNING 1)sql",
                                                    {blob.bytes, blob.name}));
  if (rows.empty()) return Error(StatusCode::kAborted, "the file {} was given up", blob.name);
  return OkStatus();
}

StatusOr<std::vector<std::string>> FindDeadBlobs(Sqlite& db) {
  LOWDIM_RETURN_IF_ERROR(db.Run(R"sql(
      UPDATE blobs SET state = 'dead' WHERE state = 'attached' AND name NOT IN (
        SELECT model_blob FROM versions UNION ALL
        SELECT changes_blob FROM versions UNION ALL
        SELECT records_blob FROM generations UNION ALL
        SELECT upload_blob FROM jobs WHERE state IN ('queued', 'running')))sql"));
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query("SELECT name FROM blobs WHERE state = 'dead'"));
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const SqlRow& row : rows) names.push_back(row.Text(0));
  return names;
}

}  // namespace lowdim::server::tables
