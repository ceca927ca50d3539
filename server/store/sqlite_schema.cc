#include "server/store/sqlite_schema.h"

namespace lowdim::server {
namespace {

constexpr int64_t kSchemaVersion = 1;

constexpr const char* kSchema = R"sql(
CREATE TABLE store (
  id TEXT NOT NULL,
  scrubs_owed INTEGER NOT NULL  -- Above 0 while this file may hold what a purge has erased.
) STRICT;
INSERT INTO store VALUES (lower(hex(randomblob(16))), 0);

CREATE TABLE blobs (
  name TEXT PRIMARY KEY,
  state TEXT NOT NULL CHECK (state IN ('writing', 'attached', 'dead')),
  bytes INTEGER NOT NULL
) STRICT;

CREATE TABLE generations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  records_blob TEXT NOT NULL,
  records_position INTEGER NOT NULL,
  position INTEGER NOT NULL,
  stamp INTEGER NOT NULL DEFAULT 0,
  documents INTEGER NOT NULL,
  log_bytes INTEGER NOT NULL DEFAULT 0
) STRICT;

-- Entries outlive their use, until the collector comes.
CREATE TABLE log (
  generation INTEGER NOT NULL,
  position INTEGER NOT NULL,
  change BLOB NOT NULL,
  UNIQUE (generation, position)
) STRICT;

-- A row outlives its model, so that the ID never has the same version twice.
CREATE TABLE models (
  id TEXT PRIMARY KEY,
  last_version INTEGER NOT NULL DEFAULT 0,
  active_version INTEGER,
  generation INTEGER
) STRICT;

CREATE TABLE versions (
  model_id TEXT NOT NULL REFERENCES models,
  version INTEGER NOT NULL,
  model_blob TEXT NOT NULL,
  changes_blob TEXT NOT NULL,  -- Or the empty string.
  saved_position INTEGER NOT NULL,
  model BLOB NOT NULL,  -- A lowdim.v1.Model.
  PRIMARY KEY (model_id, version)
) STRICT;

CREATE TABLE jobs (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  model_id TEXT NOT NULL,
  request_id TEXT,
  fingerprint INTEGER NOT NULL,
  upload_blob TEXT NOT NULL,  -- Or the empty string.
  generation INTEGER NOT NULL,  -- 0 for a fit.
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
