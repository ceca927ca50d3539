#pragma once

#include <absl/cleanup/cleanup.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "core/base/status.h"

struct sqlite3;
struct sqlite3_stmt;

namespace lowdim::server {

// Bytes to store as a BLOB. Plain strings are stored as TEXT.
struct SqlBlob {
  std::string_view bytes;
};
// An unsigned number past 2^63 is stored as a negative one.
using SqlArgument = std::variant<int64_t, uint64_t, std::string_view, SqlBlob>;

// A row of a result. Numbers are read from their text, and NULL is the empty string.
class SqlRow {
 public:
  explicit SqlRow(std::vector<std::string> columns) : columns_(std::move(columns)) {}
  const std::string& Text(size_t column) const { return columns_[column]; }
  std::string TakeText(size_t column) { return std::move(columns_[column]); }
  int64_t Integer(size_t column) const;
  uint64_t Unsigned(size_t column) const { return static_cast<uint64_t>(Integer(column)); }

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
    ++edges_;
    const absl::Cleanup end = [this] { ++edges_; };
    LOWDIM_RETURN_IF_ERROR(Run("BEGIN"));
    const std::unique_ptr<Sqlite, RollBack> unless_committed(this);
    auto result = body(*this);
    if (result.ok()) LOWDIM_RETURN_IF_ERROR(Run("COMMIT"));
    return result;
  }

  // A number that grows with each transaction, or none while one is open. Thread-safe.
  std::optional<uint64_t> QuietEpoch() const {
    const uint64_t edges = edges_;
    return edges % 2 == 0 ? std::optional(edges) : std::nullopt;
  }

  // Rewrites the database and empties its write-ahead log, so that neither keeps a byte of a
  // deleted row. Call it outside Transact.
  Status Scrub();

  // `sql` must be a literal, since statements are kept by its address. Values reach SQL only as
  // arguments.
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
  std::atomic<uint64_t> edges_ = 0;  // The beginnings and ends of transactions.
  sqlite3* connection_ = nullptr;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace lowdim::server
