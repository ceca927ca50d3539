#include "server/convert/documents.h"
#include "server/errors.h"

#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace lowdim::server {
namespace {

StatusOr<MetadataValue> ValueFromProto(const v1::Value& value) {
  switch (value.kind_case()) {
    case v1::Value::kStringValue:
      return value.string_value();
    case v1::Value::kIntValue:
      return value.int_value();
    case v1::Value::kDoubleValue:
      if (std::isfinite(value.double_value())) return value.double_value();
      return InvalidArgument("is {}; numbers must be finite", value.double_value());
    case v1::Value::kBoolValue:
      return value.bool_value();
    case v1::Value::kStringList:
      return std::vector(value.string_list().values().begin(), value.string_list().values().end());
    case v1::Value::KIND_NOT_SET:
      break;
  }
  return InvalidArgument("has no value");
}

struct ValueWriter {
  v1::Value& proto;

  void operator()(const std::string& text) const { proto.set_string_value(text); }
  void operator()(int64_t value) const { proto.set_int_value(value); }
  void operator()(double value) const { proto.set_double_value(value); }
  void operator()(bool value) const { proto.set_bool_value(value); }
  void operator()(const std::vector<std::string>& list) const {
    proto.mutable_string_list()->mutable_values()->Assign(list.begin(), list.end());
  }
};

// Error messages start with the field's name within the record.
Status FillDocument(const v1::Record& record, const Limits& limits, Document& document) {
  LOWDIM_RETURN_IF_ERROR(limits.id_bytes.Check(record.id().size(), "id's size in bytes"));
  LOWDIM_RETURN_IF_ERROR(limits.id_bytes.Check(record.label().size(), "label's size in bytes"));
  size_t metadata_bytes = 0;
  for (const auto& [key, value] : document.metadata) {
    v1::Value proto;
    std::visit(ValueWriter{proto}, value);
    metadata_bytes += key.size() + proto.ByteSizeLong();
  }
  for (const auto& [key, value] : record.metadata()) {
    metadata_bytes += key.size() + value.ByteSizeLong();
  }
  LOWDIM_RETURN_IF_ERROR(limits.metadata_bytes.Check(metadata_bytes, "metadata's size in bytes"));
  if (!record.id().empty()) document.id = record.id();
  document.label = record.label();
  for (const auto& [key, proto] : record.metadata()) {
    StatusOr<MetadataValue> value = ValueFromProto(proto);
    if (!value.ok())
      return InvalidArgument("metadata[{}] {}", Quoted(key), Message(value.status()));
    document.metadata[key] = *std::move(value);
  }
  return OkStatus();
}

template <typename Proto>
void Describe(const Document& document, Proto& proto) {
  proto.set_id(document.id);
  proto.set_label(document.label);
  for (const auto& [key, value] : document.metadata) {
    std::visit(ValueWriter{(*proto.mutable_metadata())[key]}, value);
  }
}

}  // namespace

StatusOr<Document> DocumentReader::Next(const v1::Record& record, Metadata cells) {
  const size_t row = rows();
  Document document{.id = std::to_string(row), .metadata = std::move(cells)};
  const Status status = FillDocument(record, limits_, document);
  if (!status.ok()) return Reworded(status, "records[{}].{}", row, Message(status));
  if (const auto [first, is_new] = row_with_id_.emplace(labels_.KeyOf(document.id), row); !is_new) {
    return InvalidArgument("records[{}] and records[{}] both have the ID {}; IDs must be unique",
                           first->second, row, Quoted(document.id));
  }
  document.label = labels_.Of(document.label);
  return document;
}

StatusOr<std::vector<Document>> DocumentReader::Read(const Repeated<v1::Record>& records,
                                                     InputBatch& inputs) {
  std::vector<Document> documents;
  for (int row = 0; std::cmp_less(row, inputs.size()); ++row) {
    const v1::Record& record = records.empty() ? v1::Record::default_instance() : records[row];
    LOWDIM_ASSIGN_OR_RETURN(documents.emplace_back(), Next(record, inputs.TakeMetadata(row)));
  }
  return documents;
}

void HitToProto(const Hit& hit, bool with_text, v1::Hit& proto) {
  Describe(*hit.document, proto);
  proto.set_distance(hit.distance);
  proto.set_score(hit.score);
  if (with_text) proto.set_text(std::string(hit.text));
}

void SnippetToProto(const Snippet& snippet, std::string_view text, v1::Snippet& proto) {
  const auto code_points = [](const char* begin, const char* end) {
    return std::count_if(begin, end, [](char byte) { return (byte & 0xC0) != 0x80; });
  };
  proto.set_text(std::string(snippet.text));
  proto.set_offset(code_points(text.data(), snippet.text.data()));
  for (const std::string_view word : snippet.matches) {
    v1::Match& match = *proto.add_matches();
    match.set_start(code_points(snippet.text.data(), word.data()));
    match.set_end(match.start() + code_points(word.begin(), word.end()));
  }
}

void DocumentToProto(const StoredDocument& stored, const Map& map, DocumentParts with,
                     v1::Document& proto) {
  Describe(stored.document(), proto);
  if (with.text) proto.set_text(std::string(stored.text()));
  if (with.vector && map.columns().encoding.size > 0) {
    const std::span<const float> vector = stored.segment->FeaturesOf(stored.number).dense;
    proto.mutable_vector()->Assign(vector.begin(), vector.end());
  }
  if (!map.rules()->has_map) return;
  proto.mutable_coordinates()->Assign(stored.coordinates().begin(), stored.coordinates().end());
  proto.set_novelty(map.NoveltyOf(stored));
}

}  // namespace lowdim::server
