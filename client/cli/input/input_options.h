#pragma once

#include <string>

#include "client/cli/input/table_options.h"

namespace lowdim::cli {

struct InputOptions {
  std::string path;         // "-" is standard input.
  std::string labels_path;  // Empty if there is no file of labels.
  TableOptions table;
};

}  // namespace lowdim::cli
