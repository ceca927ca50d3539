#include "server/store/sqlite_schema.h"

namespace lowdim::server {
namespace {

constexpr int64_t kSchemaVersion = 1;

constexpr const char* kSchema = R"sql(
CREATE TABLE store (id TEXT NOT NULL) STRICT;
INSERT INTO store VALUES (lower(hex(randomblob(16))));

CREATE TABLE blobs (
  name TEXT PRIMARY KEY,
  state TEXT NOT NULL CHECK (state IN ('writing', 'attached', 'dead'))
) STRICT;

-- A row outlives its model, so that the ID never has the same version twice.
CREATE TABLE models (
  id TEXT PRIMARY KEY,
  last_version INTEGER NOT NULL,
  active_version INTEGER
) STRICT;

CREATE TABLE versions (
  model_id TEXT NOT NULL REFERENCES models,
  version INTEGER NOT NULL,
  model_blob TEXT NOT NULL,
  upload_blob TEXT NOT NULL,
  model BLOB NOT NULL,  -- A lowdim.v1.Model.
  PRIMARY KEY (model_id, version)
) STRICT;

CREATE VIEW active_versions AS
  SELECT versions.* FROM models JOIN versions ON model_id = id AND version = active_version;

CREATE TABLE jobs (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  model_id TEXT NOT NULL,
  request_id TEXT,
  fingerprint INTEGER NOT NULL,
  upload_blob TEXT NOT NULL,
  state TEXT NOT NULL CHECK (state IN ('queued', 'running', 'ended')),
  interruptions INTEGER NOT NULL DEFAULT 0,
  end_time INTEGER,
  job BLOB NOT NULL,  -- A lowdim.v1.Job.
  UNIQUE (model_id, request_id)
) STRICT;

CREATE INDEX jobs_by_state ON jobs (state, sequence);

PRAGMA user_version = 1;
)sql";

}  // namespace

Status PrepareSchema(Sqlite& database) {
  LOWDIM_ASSIGN_OR_RETURN(const auto rows, database.Query("PRAGMA user_version"));
  const int64_t version = rows[0].Integer(0);
  if (version > kSchemaVersion) {
    return Error(StatusCode::kFailedPrecondition,
                 "the catalog has schema {}, and this release reads up to {}; upgrade lowdim",
                 version, kSchemaVersion);
  }
  return version == 0 ? database.RunScript(kSchema) : OkStatus();
}

}  // namespace lowdim::server
