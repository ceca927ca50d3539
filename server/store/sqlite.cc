#include "server/store/sqlite.h"

#include <sqlite3.h>

#include <charconv>

namespace lowdim::server {
namespace {

// SQLite takes a null pointer for NULL, and an empty view may hold one.
const char* NonNull(std::string_view text) { return text.empty() ? "" : text.data(); }

struct Binder {
  sqlite3_stmt* statement;
  int place;

  int operator()(int64_t value) const { return sqlite3_bind_int64(statement, place, value); }
  int operator()(uint64_t value) const { return (*this)(static_cast<int64_t>(value)); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, place, NonNull(text), text.size(), nullptr, SQLITE_UTF8);
  }
  int operator()(SqlBlob blob) const {
    return sqlite3_bind_blob64(statement, place, NonNull(blob.bytes), blob.bytes.size(), nullptr);
  }
};

SqlRow CurrentRow(sqlite3_stmt* statement) {
  std::vector<std::string> columns(sqlite3_column_count(statement));
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (const void* bytes = sqlite3_column_blob(statement, i)) {
      columns[i].assign(static_cast<const char*>(bytes), sqlite3_column_bytes(statement, i));
    }
  }
  return SqlRow(std::move(columns));
}

}  // namespace

int64_t SqlRow::Integer(size_t column) const {
  int64_t value = 0;
  std::from_chars(Text(column).data(), Text(column).data() + Text(column).size(), value);
  return value;
}

StatusOr<std::unique_ptr<Sqlite>> Sqlite::Open(const std::filesystem::path& path) {
  std::unique_ptr<Sqlite> database(new Sqlite);
  LOWDIM_RETURN_IF_ERROR(database->ToStatus(sqlite3_open(path.c_str(), &database->connection_)));
  LOWDIM_RETURN_IF_ERROR(database->RunScript(
      "PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
      "PRAGMA foreign_keys = ON; PRAGMA secure_delete = OFF; PRAGMA journal_size_limit = "
      "67108864"));
  return database;
}

Sqlite::~Sqlite() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

Status Sqlite::Scrub() {
  const std::lock_guard lock(mutex_);
  LOWDIM_RETURN_IF_ERROR(RunScript("VACUUM"));
  return ToStatus(sqlite3_wal_checkpoint_v2(connection_, nullptr, SQLITE_CHECKPOINT_TRUNCATE,
                                            nullptr, nullptr));
}

StatusOr<std::vector<SqlRow>> Sqlite::Query(const char* sql,
                                            std::initializer_list<SqlArgument> arguments) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) {
    LOWDIM_RETURN_IF_ERROR(ToStatus(sqlite3_prepare_v2(connection_, sql, -1, &statement, nullptr)));
  }
  const std::unique_ptr<sqlite3_stmt, void (*)(sqlite3_stmt*)> in_use(
      statement, [](sqlite3_stmt* used) {
        sqlite3_reset(used);
        sqlite3_clear_bindings(used);
      });
  int place = 0;
  for (const SqlArgument& argument : arguments) {
    LOWDIM_RETURN_IF_ERROR(ToStatus(std::visit(Binder{statement, ++place}, argument)));
  }
  std::vector<SqlRow> rows;
  int result = sqlite3_step(statement);
  for (; result == SQLITE_ROW; result = sqlite3_step(statement)) {
    rows.push_back(CurrentRow(statement));
  }
  if (result != SQLITE_DONE) return ToStatus(result);
  return rows;
}

Status Sqlite::RunScript(const char* sql) {
  return ToStatus(sqlite3_exec(connection_, sql, nullptr, nullptr, nullptr));
}

void Sqlite::RollBack::operator()(Sqlite* database) const {
  if (sqlite3_get_autocommit(database->connection_) == 0) {
    database->RunScript("ROLLBACK").IgnoreError();
  }
}

Status Sqlite::ToStatus(int result) const {
  if (result == SQLITE_OK) return OkStatus();
  StatusCode code = StatusCode::kUnavailable;
  if (result == SQLITE_FULL) code = StatusCode::kResourceExhausted;
  if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB) code = StatusCode::kDataLoss;
  return Error(code, "the catalog failed: {}", sqlite3_errmsg(connection_));
}

}  // namespace lowdim::server
