#pragma once

#include <string>

#include "server/store/s3/options.h"

namespace lowdim::server {

struct StoreOptions {
  // Holds the embedded store. Beside the shared one, it holds only files on their way.
  std::string data_dir = "lowdim-data";
  std::string postgres;  // Empty for the embedded store.
  S3Options s3;
  int lease_seconds = 20;

  bool is_shared() const { return !postgres.empty(); }
};

}  // namespace lowdim::server
