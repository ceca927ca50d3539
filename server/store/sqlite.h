#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/base/status.h"

struct sqlite3;

namespace lowdim::server {

// Bytes to store as a BLOB. Plain strings are stored as TEXT.
struct SqlBlob {
  std::string_view bytes;
};
using SqlArgument = std::variant<int64_t, std::string_view, SqlBlob>;

// A row of a result. Numbers are read from their text, and NULL is the empty string.
class SqlRow {
 public:
  explicit SqlRow(std::vector<std::string> columns) : columns_(std::move(columns)) {}
  const std::string& Text(size_t column) const { return columns_[column]; }
  int64_t Integer(size_t column) const;

 private:
  std::vector<std::string> columns_;
};

// One connection, with a durable write-ahead log. Use it only inside Transact.
class Sqlite {
 public:
  static StatusOr<std::unique_ptr<Sqlite>> Open(const std::filesystem::path& path);
  ~Sqlite();

  // Runs `body(*this)`, which returns a Status or a StatusOr, and commits if that is OK.
  // Thread-safe: transactions on one connection take turns.
  template <typename Body>
  auto Transact(const Body& body) -> decltype(body(*this)) {
    const std::lock_guard lock(mutex_);
    LOWDIM_RETURN_IF_ERROR(RunScript("BEGIN"));
    const std::unique_ptr<Sqlite, RollBack> unless_committed(this);
    auto result = body(*this);
    if (result.ok()) LOWDIM_RETURN_IF_ERROR(RunScript("COMMIT"));
    return result;
  }

  // Values reach SQL only as arguments.
  StatusOr<std::vector<SqlRow>> Query(const char* sql,
                                      std::initializer_list<SqlArgument> arguments = {});
  Status Run(const char* sql, std::initializer_list<SqlArgument> arguments = {}) {
    return Query(sql, arguments).status();
  }
  Status RunScript(const char* sql);

 private:
  struct RollBack {
    void operator()(Sqlite* database) const;
  };

  Sqlite() = default;
  Status ToStatus(int result) const;

  std::mutex mutex_;
  sqlite3* connection_ = nullptr;
};

}  // namespace lowdim::server
