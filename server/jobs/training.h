#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "server/jobs/workshop.h"
#include "server/records/stored_records.h"
#include "server/store/new_blob.h"

namespace lowdim::server {

// A job's records, in memory.
struct Training {
  Records records;
  std::vector<std::string> column_names;
  uint64_t position = 0;
  std::unique_ptr<NewBlob> purged;  // For a purge: a file of just those records.
};

StatusOr<Training> ReadTraining(StoredRecords stored, bool purge, const Workshop& shop,
                                const Context& context);

}  // namespace lowdim::server
