#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "server/store/catalog_types.h"
#include "server/store/sql/database.h"

namespace lowdim::server {

// Spares queries a transaction, for which they would take turns. A head is kept only until the next
// write begins, so none is ever older than what another call has seen. Thread-safe.
class HeadCache {
 public:
  explicit HeadCache(const Database& database) : database_(database) {}

  StatusOr<Head> Get(const std::string& model_id, uint64_t version,
                     absl::FunctionRef<StatusOr<Head>()> read);

 private:
  const Database& database_;
  std::mutex mutex_;
  uint64_t epoch_ = 0;  // The database's, when heads_ were read.
  std::map<std::pair<std::string, uint64_t>, Head> heads_;
};

}  // namespace lowdim::server
