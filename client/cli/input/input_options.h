#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/input/unpack_limit.h"
#include "lowdim/v1/model.pb.h"
#include "proto/tables/dates.h"

namespace lowdim::cli {

// These are the flags about a table. Whatever is unset is worked out from the file.
struct TableOptions {
  // A column is its name in the header, "first", "last", or its number from 1.
  std::string label_column;
  std::string id_column;
  std::string text_column;
  std::vector<std::string> ignored_columns;
  std::vector<std::string> metadata_columns = {};
  std::vector<std::string> feature_columns = {};  // These are features whatever they look like.
  std::vector<std::string> category_columns = {};
  bool by_position = false;  // The header's names are not matched with the model's.
  std::optional<bool> has_header = std::nullopt;
  std::optional<char> separator = std::nullopt;
  std::optional<char> decimal_mark = std::nullopt;
  std::optional<tables::DateOrder> date_order = std::nullopt;
  // No flag sets these. A row that has all of them is the header.
  std::vector<std::string> model_columns = {};

  friend bool operator==(const TableOptions&, const TableOptions&) = default;
};

struct InputOptions {
  std::string path;                // The path "-" means standard input.
  std::vector<std::string> texts;  // These are the inputs if there is no path.
  std::string labels_path;         // It is empty if there is no file of labels.
  std::string encoding;            // An empty name means UTF-8.
  bool lines = false;              // Each line of the file is a text.
  TableOptions table;
  std::string sheet = {};   // This is the name of a sheet of an .xlsx file.
  std::string array = {};   // This is the name of a matrix in an .npz or HDF5 file.
  bool transposes = false;  // Each column of a Matrix Market file is an input.
  UnpackLimit unpack_limit = {};
  std::optional<v1::Markup> markup = std::nullopt;
  std::vector<std::string> excluded = {};  // These are patterns of names or paths in a folder.
  bool is_named = true;        // If it is false, the path only tells the format, and is no ID.
  bool only_streamed = false;  // A format that is unpacked or loaded whole is refused.
};

inline bool IsFeature(const v1::Column& column) {
  return column.type() <= v1::COLUMN_TYPE_CATEGORIES;
}

// Describes the inputs that an existing model takes. Before the first fit it is left empty.
struct ExpectedInput {
  v1::InputKind kind = v1::INPUT_KIND_UNSPECIFIED;
  std::vector<std::string> column_names = {};
  size_t columns = 0;     // This is the length of the model's dense vectors.
  bool is_query = false;  // A query's metadata is not stored, so it need not be understood.
  std::vector<v1::Column> table =
      {};  // It is empty unless the model was fitted on rows of a table.
  // Columns of these names hold the labels and the IDs, unless a flag names others.
  std::string label_column = {};
  std::string id_column = {};
  bool takes_vectors_of_texts = true;  // If it is false, a vector beside a text is left out.
  bool is_blank = false;               // The model was created, and has had no document yet.
};

}  // namespace lowdim::cli
