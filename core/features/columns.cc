#include "core/features/columns.h"

#include <algorithm>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

StatusOr<EncodingRules> LoadEncodingRules(SectionReader& reader) {
  EncodingRules rules;
  LOWDIM_ASSIGN_OR_RETURN(rules.size, reader.ReadValue<size_t>("encoding.size", 1, UINT32_MAX));
  LOWDIM_ASSIGN_OR_RETURN(const auto names, reader.ReadStrings("encoding.encoder"));
  if (names.size() != 1) return reader.Damaged("is not one name");
  rules.encoder = names[0];
  LOWDIM_ASSIGN_OR_RETURN(rules.checksum,
                          reader.ReadValue<uint64_t>("encoding.checksum", 0, UINT64_MAX));
  LOWDIM_ASSIGN_OR_RETURN(rules.passage_bytes,
                          reader.ReadValue<size_t>("encoding.passage_bytes", 0, UINT32_MAX));
  return rules;
}

}  // namespace

std::vector<size_t> Columns::Features() const {
  std::vector<size_t> features;
  for (size_t col = 0; col < names.size(); ++col) {
    if (IsFeature(TypeOf(col))) features.push_back(col);
  }
  return features;
}

std::vector<std::string> Columns::FeatureNames() const {
  std::vector<std::string> features;
  for (const size_t col : Features()) features.push_back(names[col]);
  return features;
}

StatusOr<Columns> Columns::Load(std::string_view section, SectionReader& reader) {
  Columns columns;
  LOWDIM_ASSIGN_OR_RETURN(columns.names, reader.ReadStrings(section));
  if (reader.IsNext("columns.types")) {
    LOWDIM_ASSIGN_OR_RETURN(columns.types, reader.ReadList<ColumnType>("columns.types"));
    if (columns.types.size() != columns.names.size() ||
        std::ranges::any_of(columns.types, [](auto type) { return type > ColumnType::kEmpty; })) {
      return reader.Damaged("does not fit the names");
    }
  }
  if (reader.IsNext("columns.sparse_size")) {
    LOWDIM_ASSIGN_OR_RETURN(columns.sparse_size,
                            reader.ReadValue<size_t>("columns.sparse_size", 1, UINT32_MAX));
  }
  if (reader.IsNext("columns.label_and_id")) {
    LOWDIM_ASSIGN_OR_RETURN(const auto both, reader.ReadStrings("columns.label_and_id"));
    if (both.size() != 2) return reader.Damaged("is not two names");
    columns.label = both[0];
    columns.id = both[1];
  }
  if (reader.IsNext("encoding.size")) {
    LOWDIM_ASSIGN_OR_RETURN(columns.encoding, LoadEncodingRules(reader));
  }
  return columns;
}

void Columns::Save(std::string_view section, SectionWriter& writer) const {
  writer.WriteStrings(section, names);
  if (!types.empty()) writer.WriteList("columns.types", types);
  if (sparse_size > 0) writer.WriteValue("columns.sparse_size", sparse_size);
  if (!label.empty() || !id.empty())
    writer.WriteStrings("columns.label_and_id", std::vector{label, id});
  if (encoding.size == 0) return;
  writer.WriteValue("encoding.size", encoding.size);
  writer.WriteStrings("encoding.encoder", std::vector{encoding.encoder});
  writer.WriteValue("encoding.checksum", encoding.checksum);
  writer.WriteValue("encoding.passage_bytes", encoding.passage_bytes);
}

}  // namespace lowdim
