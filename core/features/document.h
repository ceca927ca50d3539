#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/base/status.h"

namespace lowdim {

class SectionReader;
class SectionWriter;

// The order of the alternatives is part of the file format.
using MetadataValue = std::variant<std::string, int64_t, double, bool, std::vector<std::string>>;
using Metadata = std::map<std::string, MetadataValue>;

// Everything about a stored record except its input.
struct Document {
  std::string id;
  std::string label;  // This is empty if the document has no label.
  Metadata metadata;

  friend bool operator==(const Document&, const Document&) = default;
};

void SaveDocuments(std::span<const Document> documents, SectionWriter& writer);
StatusOr<std::vector<Document>> LoadDocuments(SectionReader& reader);

}  // namespace lowdim
