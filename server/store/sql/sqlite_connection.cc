#include "server/store/sql/sqlite_connection.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_replace.h>
#include <sqlite3.h>

#include <chrono>

namespace lowdim::server {
namespace {

constexpr int kPatienceMs = 5000;

// SQLite takes a null pointer for NULL, and an empty view may hold one.
const char* NonNull(std::string_view text) { return text.empty() ? "" : text.data(); }

struct Binder {
  sqlite3_stmt* statement;
  int place;

  int operator()(std::monostate /*null*/) const { return sqlite3_bind_null(statement, place); }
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

void NowMs(sqlite3_context* context, int /*count*/, sqlite3_value** /*arguments*/) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  sqlite3_result_int64(context, now / std::chrono::milliseconds(1));
}

}  // namespace

StatusOr<std::unique_ptr<SqliteConnection>> SqliteConnection::Open(
    const std::filesystem::path& path, Access access) {
  std::unique_ptr<SqliteConnection> opened(new SqliteConnection);
  const bool may_write = access == Access::kWrite;
  const int flags = may_write ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  const std::string uri =
      fmt::format("file://{}?immutable={:d}",
                  absl::StrReplaceAll(std::filesystem::absolute(path).string(),
                                      {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}}),
                  access == Access::kImmutable);
  LOWDIM_RETURN_IF_ERROR(opened->ToStatus(
      sqlite3_open_v2(uri.c_str(), &opened->connection_, flags | SQLITE_OPEN_URI, nullptr)));
  LOWDIM_RETURN_IF_ERROR(opened->ToStatus(sqlite3_create_function(
      opened->connection_, "now_ms", 0, SQLITE_UTF8, nullptr, NowMs, nullptr, nullptr)));
  sqlite3_busy_timeout(opened->connection_, kPatienceMs);
  if (!may_write) return opened;
  LOWDIM_RETURN_IF_ERROR(
      opened->RunScript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
                        "PRAGMA foreign_keys = ON; PRAGMA secure_delete = OFF; "
                        "PRAGMA journal_size_limit = 67108864"));
  return opened;
}

SqliteConnection::~SqliteConnection() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

Status SqliteConnection::Transact(absl::FunctionRef<Status(Sql&)> body) {
  LOWDIM_RETURN_IF_ERROR(Run("BEGIN"));
  const absl::Cleanup unless_committed = [this] {
    if (sqlite3_get_autocommit(connection_) == 0) RunScript("ROLLBACK").IgnoreError();
  };
  LOWDIM_RETURN_IF_ERROR(body(*this));
  return Run("COMMIT");
}

// A long reader, such as a backup, keeps the log from being emptied. The first try learns of that
// soon, and before VACUUM has added a copy of the database to it.
Status SqliteConnection::Scrub() {
  const auto empty_log = [this](int patience_ms) {
    sqlite3_busy_timeout(connection_, patience_ms);
    Status status = ToStatus(sqlite3_wal_checkpoint_v2(
        connection_, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr));
    sqlite3_busy_timeout(connection_, kPatienceMs);
    return status;
  };
  LOWDIM_RETURN_IF_ERROR(empty_log(200));
  LOWDIM_RETURN_IF_ERROR(RunScript("VACUUM"));
  return empty_log(1000);
}

StatusOr<std::vector<SqlRow>> SqliteConnection::Execute(std::string_view sql,
                                                        std::span<const SqlArgument> arguments) {
  auto known = statements_.find(sql);
  if (known == statements_.end()) known = statements_.emplace(sql, nullptr).first;
  sqlite3_stmt*& statement = known->second;
  if (statement == nullptr) {
    LOWDIM_RETURN_IF_ERROR(
        ToStatus(sqlite3_prepare_v2(connection_, known->first.c_str(), -1, &statement, nullptr)));
  }
  const absl::Cleanup reset = [statement] {
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
  };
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

Status SqliteConnection::RunScript(const std::string& sql) {
  return ToStatus(sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr));
}

Status SqliteConnection::ToStatus(int result) const {
  if (result == SQLITE_OK) return OkStatus();
  StatusCode code = StatusCode::kUnavailable;
  if (result == SQLITE_FULL) code = StatusCode::kResourceExhausted;
  if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB) code = StatusCode::kDataLoss;
  return Error(code, "the catalog failed: {}", sqlite3_errmsg(connection_));
}

}  // namespace lowdim::server
