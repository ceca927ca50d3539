#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/features/records.h"

namespace lowdim::server {

// An entry of the log, or the net effect of many. It holds inputs, never coordinates, so that any
// version can replay it. No ID comes twice.
struct Change {
  Records upserted;
  std::vector<std::string> deleted;

  size_t size() const { return upserted.size() + deleted.size(); }

  static StatusOr<Change> Decode(std::string_view bytes);
  StatusOr<std::string> Encode() const;
};

}  // namespace lowdim::server
