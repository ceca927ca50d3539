#include "core/features/table/coding.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/features/scaling.h"
#include "core/features/table/row.h"
#include "core/features/text/analyzer.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

// "Male", "MALE", "male." and their full-width forms are one category.
std::string CategoryOf(std::string_view word) {
  if (const size_t last = word.find_last_not_of('.'); last != std::string_view::npos)
    word = word.substr(0, last + 1);
  if (!std::ranges::all_of(word, absl::ascii_isascii)) return FoldText(word);
  return absl::AsciiStrToLower({word.data(), word.size()});
}

bool Fits(const Cell& cell, ColumnType type) {
  return type == ColumnType::kCategories ? !std::holds_alternative<double>(cell)
                                         : !std::holds_alternative<std::string_view>(cell);
}

template <typename Codings>
StatusOr<std::vector<Cell>> CellsFor(const Codings& columns, Input row) {
  std::optional<std::vector<Cell>> cells = ReadCells(row.bytes());
  if (!cells || !std::ranges::equal(*cells, columns, Fits, {}, &Codings::value_type::type))
    return InvalidArgument("its cells do not fit the model's columns");
  return *std::move(cells);
}

struct ColumnTally {
  // Returns the bytes that the tally has grown by.
  size_t Add(const Cell& cell) {
    if (const auto* word = std::get_if<std::string_view>(&cell))
      return ++count_of_word[CategoryOf(*word)] == 1 ? word->size() + 128 : 0;
    if (const auto* number = std::get_if<double>(&cell)) {
      low = std::min(low, *number);
      high = std::max(high, *number);
      are_booleans = are_booleans && (*number == 0 || *number == 1);
    } else {
      ++gaps;
    }
    return 0;
  }

  std::vector<std::string> CommonestWords(size_t most, size_t least_count) const {
    std::vector<std::pair<size_t, std::string>> ranked;
    for (const auto& [word, count] : count_of_word) {
      if (count >= least_count && !word.empty()) ranked.emplace_back(SIZE_MAX - count, word);
    }
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), most));
    std::vector<std::string> words;
    words.reserve(ranked.size());
    for (auto& [rank, word] : ranked) words.push_back(std::move(word));
    return words;
  }

  size_t gaps = 0;
  double low = INFINITY;
  double high = -INFINITY;
  bool are_booleans = true;
  absl::flat_hash_map<std::string, size_t> count_of_word;
};

}  // namespace

TableCoding::TableCoding(const Columns& columns) {
  for (const size_t col : columns.Features())
    columns_.push_back({columns.names[col], columns.TypeOf(col)});
}

StatusOr<TableCoding> TableCoding::Fit(const Records& rows, bool may_mark_numbers,
                                       std::vector<ColumnSummary>& summaries,
                                       const MemoryBudget& memory, const Context& context) {
  TableCoding coding(*rows.columns);
  std::vector<ColumnCoding>& columns = coding.columns_;
  std::vector<ColumnTally> tallies(columns.size());
  MemoryTally taken(memory);
  for (size_t row = 0; row < rows.size(); ++row) {
    if (row % 4096 == 0) LOWDIM_RETURN_IF_ERROR(context.CheckStop());
    const StatusOr<std::vector<Cell>> cells = CellsFor(columns, rows.inputs[row]);
    if (!cells.ok())
      return AboutInput(cells.status(), InputKind::kTable, row, rows.documents[row].id);
    size_t bytes = 0;
    for (size_t col = 0; col < tallies.size(); ++col) bytes += tallies[col].Add((*cells)[col]);
    if (bytes > 0) LOWDIM_RETURN_IF_ERROR(taken.Add(bytes));
  }

  // The indicators share a budget, so that the rows stay narrow enough for the classifier's trees.
  constexpr size_t kIndicators = 400;
  constexpr size_t kMostMarkedNumbers = 64;
  const size_t of_words = std::ranges::count(columns, ColumnType::kCategories, &ColumnCoding::type);
  const size_t most_words = std::clamp<size_t>(kIndicators / std::max<size_t>(1, of_words), 8, 128);
  may_mark_numbers = may_mark_numbers && columns.size() - of_words <= kMostMarkedNumbers;
  for (size_t col = 0; col < columns.size(); ++col) {
    const ColumnTally& tally = tallies[col];
    ColumnCoding& column = columns[col];
    column.marks_gaps = (may_mark_numbers || column.type == ColumnType::kCategories) &&
                        20 * tally.gaps >= rows.size() && tally.gaps > 1 &&
                        tally.gaps < rows.size();
    if (tally.low < tally.high)
      column.values = tally.are_booleans ? Values::kBoolean : Values::kMeasure;
    if (tally.low == tally.high) column.constant = tally.low;
    // Among many rows, a word that comes once tells nothing of any other row.
    if (tally.count_of_word.size() > 1 || column.marks_gaps)
      column.words = tally.CommonestWords(most_words, rows.size() < 50 ? 1 : 2);
    summaries.push_back({tally.gaps, tally.count_of_word.size(), column.size()});
  }
  coding.Finish();
  if (coding.size() == 0) return InvalidArgument("too few distinct rows: no column varies");
  return coding;
}

void TableCoding::Finish() {
  std::vector<size_t> order(columns_.size());
  std::iota(order.begin(), order.end(), 0);
  // Shorter names come first, so that numbered columns keep their order.
  std::ranges::stable_sort(order, {}, [&](size_t col) {
    return std::pair(columns_[col].name.size(), std::string_view(columns_[col].name));
  });
  names_.clear();
  for (const size_t col : order) {
    ColumnCoding& column = columns_[col];
    column.first = names_.size();
    column.place_of_word.clear();
    if (column.values != Values::kNone) names_.push_back(column.name);
    for (const std::string& word : column.words) {
      if (!word.empty()) column.place_of_word[word] = names_.size();
      names_.push_back(column.name + "=" + word);
    }
    if (column.marks_gaps) names_.push_back(column.name + " is missing");
  }
  decoded_names_.clear();
  for (const ColumnCoding& column : columns_) {
    if (column.type != ColumnType::kCategories) decoded_names_.push_back(column.name);
    for (const std::string& word : column.words) decoded_names_.push_back(column.name + "=" + word);
  }
}

std::vector<float> TableCoding::Decode(std::span<const float> values) const {
  std::vector<float> decoded;
  for (const ColumnCoding& column : columns_) {
    if (column.type != ColumnType::kCategories) {
      decoded.push_back(column.values == Values::kNone ? Narrowed(column.constant)
                                                       : values[column.first]);
    }
    for (size_t i = 0; i < column.words.size(); ++i) decoded.push_back(values[column.first + i]);
  }
  return decoded;
}

bool TableCoding::holds_only_numbers() const {
  return std::ranges::all_of(columns_, [](const ColumnCoding& column) {
    return column.size() == 0 || (column.type == ColumnType::kNumbers && !column.marks_gaps);
  });
}

// Two standardised numbers differ by 2 in mean square, and two categories or booleans by as much.
// A missing number counts an eighth of that: enough for a classifier, and too little to cut a map
// into pieces.
std::vector<double> TableCoding::FixedWeights() const {
  std::vector<double> weights(size(), 1);
  for (const ColumnCoding& column : columns_) {
    if (column.values == Values::kMeasure) weights[column.first] = 0;
    if (column.values == Values::kBoolean) weights[column.first] = std::numbers::sqrt2;
    if (column.marks_gaps && column.type != ColumnType::kCategories)
      weights[column.first + column.size() - 1] = 0.5;
  }
  return weights;
}

Status TableCoding::Code(Input row, std::span<double> values) const {
  LOWDIM_ASSIGN_OR_RETURN(const std::vector<Cell> cells, CellsFor(columns_, row));
  bool has_a_value = false;
  for (size_t col = 0; col < cells.size(); ++col) {
    const ColumnCoding& column = columns_[col];
    const std::span<double> own = values.subspan(column.first, column.size());
    const bool is_gap = std::holds_alternative<std::monostate>(cells[col]);
    has_a_value = has_a_value || !is_gap;
    if (own.empty()) continue;
    // A gap that was filled with a share of a column's only word would look like that word.
    const bool is_a_category =
        column.type == ColumnType::kCategories && (column.marks_gaps || column.words.size() == 1);
    std::ranges::fill(own, is_gap && !is_a_category ? NAN : 0);
    if (const auto* word = std::get_if<std::string_view>(&cells[col])) {
      const auto place = column.place_of_word.find(CategoryOf(*word));
      if (place != column.place_of_word.end()) values[place->second] = 1;
    } else if (!is_gap && column.values != Values::kNone) {
      own[0] = std::get<double>(cells[col]);
    }
    if (column.marks_gaps) own.back() = is_gap ? 1 : 0;
  }
  return has_a_value ? OkStatus() : NoValues();
}

// A filled gap has a share of every word of its column, and so has none of them.
void TableCoding::MarkWords(std::span<const float> row, std::vector<bool>& is_used) const {
  const auto is_set = [](float value) { return value != 0; };
  for (const ColumnCoding& column : columns_) {
    const std::span<const float> own = row.subspan(column.first, column.words.size());
    if (std::ranges::count_if(own, is_set) == 1)
      is_used[std::ranges::find_if(own, is_set) - row.begin()] = true;
  }
}

TableCoding TableCoding::WithOnlyWords(const std::vector<bool>& is_used) const {
  TableCoding smaller = *this;
  for (ColumnCoding& column : smaller.columns_) {
    for (size_t i = 0; i < column.words.size(); ++i) {
      if (!is_used[column.first + i]) column.words[i].clear();  // The map is built on its place.
    }
  }
  smaller.Finish();
  return smaller;
}

StatusOr<TableCoding> TableCoding::Load(const Columns& columns, SectionReader& reader) {
  TableCoding coding(columns);
  LOWDIM_ASSIGN_OR_RETURN(const auto values, reader.ReadList<Values>("table.values"));
  LOWDIM_ASSIGN_OR_RETURN(const auto marks, reader.ReadList<uint8_t>("table.marks_gaps"));
  LOWDIM_ASSIGN_OR_RETURN(const auto counts, reader.ReadList<uint8_t>("table.word_counts"));
  LOWDIM_ASSIGN_OR_RETURN(std::vector<std::string> words, reader.ReadStrings("table.words"));
  LOWDIM_ASSIGN_OR_RETURN(const auto constants, reader.ReadList<double>("table.constants"));
  const size_t size = coding.columns_.size();
  if (values.size() != size || constants.size() != size || marks.size() != size ||
      counts.size() != size ||
      std::accumulate(counts.begin(), counts.end(), size_t{0}) != words.size()) {
    return reader.Damaged("does not fit the columns");
  }
  auto word = words.begin();
  for (size_t col = 0; col < size; ++col) {
    ColumnCoding& column = coding.columns_[col];
    const bool holds_words = column.type == ColumnType::kCategories;
    if (values[col] > (holds_words ? Values::kNone : Values::kBoolean) ||
        (counts[col] > 0 && !holds_words)) {
      return reader.Damaged("does not fit the columns' types");
    }
    column.values = values[col];
    column.constant = constants[col];
    column.marks_gaps = marks[col] != 0;
    column.words.assign(word, word + counts[col]);
    word += counts[col];
  }
  coding.Finish();
  return coding;
}

void TableCoding::Save(SectionWriter& writer) const {
  std::vector<Values> values;
  std::vector<double> constants;
  std::vector<uint8_t> marks;
  std::vector<uint8_t> counts;
  std::vector<std::string> words;
  for (const ColumnCoding& column : columns_) {
    values.push_back(column.values);
    constants.push_back(column.constant);
    marks.push_back(column.marks_gaps ? 1 : 0);
    counts.push_back(column.words.size());
    words.insert(words.end(), column.words.begin(), column.words.end());
  }
  writer.WriteList("table.values", values);
  writer.WriteList("table.marks_gaps", marks);
  writer.WriteList("table.word_counts", counts);
  writer.WriteStrings("table.words", words);
  writer.WriteList("table.constants", constants);
}

}  // namespace lowdim
