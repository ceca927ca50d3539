#include "server/convert/table_head.h"

#include <algorithm>
#include <utility>

#include "proto/tables/columns.h"
#include "server/convert/table_rows.h"

namespace lowdim::server {
namespace {

bool HasGaps(const std::vector<GivenCell>& cells, size_t rows) {
  return cells.size() < rows ||
         std::ranges::any_of(
             cells, [](const GivenCell& cell) { return std::isnan(PlainNumberIn(cell)); });
}

}  // namespace

TableHead::TableHead(const v1::FitHeader& header, const Limits& limits)
    : limits_(limits),
      takes_counts_(header.spec().counts()),
      features_(header.feature_columns().begin(), header.feature_columns().end()),
      categories_(header.category_columns().begin(), header.category_columns().end()) {
  for (const std::string& name : header.column_names()) {
    if (place_of_.try_emplace(name, names_.size()).second) names_.push_back(name);
  }
}

Status TableHead::AddName(const std::string& name) {
  LOWDIM_RETURN_IF_ERROR(limits_.id_bytes.Check(name.size(), "a column name's size in bytes"));
  names_.push_back(name);
  place_of_[name] = names_.size() - 1;
  return limits_.features.Check(names_.size(), "the number of columns");
}

Status TableHead::Add(const v1::FitBatch& batch, const BatchRules& rules) {
  const v1::FitBatch& kept = batches_.emplace_back(batch);
  if (kept.has_packed() && kept.packed().names().empty())
    return InvalidArgument("packed.names is empty; the first rows were those of a table");
  LOWDIM_ASSIGN_OR_RETURN(TableBatch table,
                          TableBatch::From(kept.records(), PackedOrNull(kept), rules));
  std::set<std::string> met(table.packed_names().begin(), table.packed_names().end());
  for (const v1::Record& record : kept.records()) {
    for (const auto& [name, cell] : record.row().fields()) met.insert(name);
  }
  for (const std::string& name : met) {
    if (!place_of_.contains(name)) LOWDIM_RETURN_IF_ERROR(AddName(name));
  }
  rows_ += table.size();
  bytes_ += kept.ByteSizeLong();
  tables_.push_back(std::move(table));
  return OkStatus();
}

bool TableHead::is_full() const {
  constexpr size_t kMostBytes = 32 << 20;
  return rows_ > tables::RowsOfHead(names_.size()) || bytes_ > kMostBytes;
}

ColumnType TableHead::TypeOf(size_t col, const std::vector<GivenCell>& cells, size_t rows) const {
  const std::string& name = names_[col];
  if (categories_.contains(name)) return ColumnType::kCategories;
  const bool is_feature = features_.contains(name);
  if (!is_feature && std::ranges::any_of(cells, &GivenCell::is_nested)) return ColumnType::kRemarks;
  const bool has_words = std::ranges::any_of(cells, [](const auto& one) { return !!one.word(); });
  std::deque<std::string> numerals;
  std::vector<std::string_view> texts;
  for (const GivenCell& cell : cells) {
    const std::optional<std::string_view> word = cell.word();
    texts.push_back(word ? *word : numerals.emplace_back(cell.Spelling()));
    if (!has_words && !texts.back().empty()) break;  // One number then speaks for all.
  }
  texts.resize(rows);
  switch (tables::ContentOf(texts)) {
    case tables::Content::kNothing:
      return is_feature ? ColumnType::kNumbers : ColumnType::kEmpty;
    case tables::Content::kDates:
      return ColumnType::kDates;
    case tables::Content::kWords: {
      const tables::Words sort = tables::SortOfWords(name, texts);
      if (is_feature || sort == tables::Words::kCategories) return ColumnType::kCategories;
      return sort == tables::Words::kNames ? ColumnType::kNames : ColumnType::kRemarks;
    }
    case tables::Content::kNumbers:
    case tables::Content::kBooleans:
      break;
  }
  std::vector<double> numbers(rows, NAN);
  std::ranges::transform(cells, numbers.begin(), PlainNumberIn);
  return !is_feature && tables::IsRowCounter(col, numbers, names_) ? ColumnType::kCounter
                                                                   : ColumnType::kNumbers;
}

StatusOr<TableHead::Verdict> TableHead::Judge() const {
  for (const auto& [field, names] :
       {std::pair("feature_columns", &features_), std::pair("category_columns", &categories_)}) {
    for (const std::string& name : *names) {
      if (!place_of_.contains(name))
        return InvalidArgument("header.{} has {}, which is no column", field, Quoted(name));
    }
  }
  // The same rows decide, however they were cut into batches.
  const size_t rows = std::min(rows_, tables::RowsOfHead(names_.size()));
  std::vector<std::vector<GivenCell>> cells(names_.size());
  const auto add = [&](const std::string& name, const GivenCell& cell) {
    std::vector<GivenCell>& column = cells[place_of_.at(name)];
    if (column.size() < rows) column.push_back(cell);
    return OkStatus();
  };
  for (size_t taken = 0; const TableBatch& table : tables_) {
    for (size_t row = 0; row < table.size() && taken < rows; ++row, ++taken) {
      for (size_t i = 0; i < table.packed_names().size(); ++i)
        LOWDIM_RETURN_IF_ERROR(add(table.packed_names()[i], table.PackedCell(row, i)));
      LOWDIM_RETURN_IF_ERROR(table.ForEachOtherCell(row, add));
    }
  }
  Verdict verdict{{.names = names_}, InputKind::kVector};
  for (size_t col = 0; col < names_.size(); ++col) {
    const ColumnType type = verdict.columns.types.emplace_back(TypeOf(col, cells[col], rows));
    if (type == ColumnType::kNumbers ? !takes_counts_ && HasGaps(cells[col], rows)
                                     : IsFeature(type))
      verdict.kind = InputKind::kTable;
  }
  // Each batch takes time for every column, but only a feature takes room that a limit counts.
  constexpr size_t kMostOthers = 4096;
  const size_t features = verdict.columns.Features().size();
  if (names_.size() - features > kMostOthers) {
    return InvalidArgument("{} columns are empty or hold no features; a table may have {} such",
                           names_.size() - features, kMostOthers);
  }
  if (features > 0) return verdict;
  return InvalidArgument(
      "no column is a feature: each is empty, counts the rows, or holds names or remarks; if one "
      "holds texts, send those as the inputs (--text-column), or else name the feature columns");
}

}  // namespace lowdim::server
