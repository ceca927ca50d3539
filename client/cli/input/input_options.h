#pragma once

#include <string>
#include <vector>

#include "client/cli/input/table_options.h"
#include "lowdim/v1/model.pb.h"

namespace lowdim::cli {

struct InputOptions {
  std::string path;                // "-" is standard input.
  std::vector<std::string> texts;  // In place of a path.
  std::string labels_path;         // Empty if there is no file of labels.
  std::string encoding;            // Empty for UTF-8.
  bool lines = false;              // Each line of the file is a text.
  TableOptions table;
};

// What the model takes, if there is one yet.
struct ExpectedInput {
  v1::InputKind kind = v1::INPUT_KIND_UNSPECIFIED;
  std::vector<std::string> column_names = {};
};

}  // namespace lowdim::cli
