// Reads JSON Lines whose objects are rows of a table, with a key for each column.
#include <absl/strings/ascii.h>

#include <algorithm>
#include <deque>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/table/record_builder.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

std::string CellOf(const nlohmann::json& value) {
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

class JsonTableReader final : public Reader {
 public:
  JsonTableReader(ByteStream& stream, const TableOptions& options, const ExpectedInput& expected)
      : stream_(stream), builder_(BuilderFor(options, expected)) {}

  bool Next(DenseValues& values, v1::Record& record) override {
    if (head_.empty() && !ReadObject()) return false;
    const auto [line, object] = std::move(head_.front());
    head_.pop_front();
    try {
      ReadRow(object, record);
    } catch (const Failure& failure) {
      throw Failure("line {}, {}", line, failure.what());
    }
    for (const size_t col : builder_.number_columns()) values.Append(builder_.number(col));
    return true;
  }

  InputColumns Columns() const override { return builder_.Columns(); }

  std::string Describe() const override { return "JSON Lines, as a table" + builder_.Describe(); }

 private:
  bool ReadObject() {
    Line line;
    if (!stream_.ReadNonBlankLine(line)) return false;
    // An object forgets the order of its keys, so that is noted here. No cell is nested, so what
    // is can be dropped.
    const auto is_shallow = [&](int depth, auto event, const nlohmann::json& value) {
      if (!has_columns_ && depth == 1 && event == nlohmann::json::parse_event_t::key)
        keys_.try_emplace(value.get<std::string>(), keys_.size());
      return depth <= 1;
    };
    nlohmann::json object = nlohmann::json::parse(line.text, is_shallow, false);
    if (!object.is_object())
      throw Failure("line {}: each line must be one whole object in UTF-8, with no NaN",
                    line.number);
    bytes_ += line.text.size();
    head_.emplace_back(line.number, std::move(object));
    return true;
  }

  RecordBuilder BuilderFor(const TableOptions& options, const ExpectedInput& expected) {
    constexpr size_t kEnoughBytes = 16 << 20;
    while (head_.size() < tables::RowsOfHead(keys_.size()) && bytes_ < kEnoughBytes &&
           ReadObject()) {
    }
    has_columns_ = true;
    TableLayout layout{.separator = ',',
                       .columns = std::vector(keys_.size(), ColumnKind::kText),
                       .names = std::vector<std::string>(keys_.size()),
                       .has_typed_numbers = true};
    std::deque<std::string> cells;
    std::vector<ColumnSample> samples(keys_.size());
    for (const auto& [key, col] : keys_) {
      layout.names[col] = key;
      ColumnSample& sample = samples[col];
      for (const auto& [line, object] : head_)
        sample.cells.emplace_back(cells.emplace_back(CellOf(object.value(key, nlohmann::json()))));
    }
    return {std::move(layout), samples, options, expected};
  }

  void ReadRow(const nlohmann::json& object, v1::Record& record) {
    for (const auto& [key, value] : object.items()) {
      const auto known = keys_.find(key);
      if (known == keys_.end())
        throw Failure("key {}: the first rows lack it; give it to them as null", Quoted(key));
      if (value.is_structured() && builder_.role(known->second) != Role::kIgnored) {
        throw Failure(R"(key {}: it is no cell; name it "vector", or pass it to --ignore-columns)",
                      Quoted(key));
      }
    }
    for (const auto& [key, col] : keys_) {
      const std::string cell = CellOf(object.value(key, nlohmann::json()));
      builder_.ReadCell(col, std::string(absl::StripAsciiWhitespace(cell)), cell, record);
    }
  }

  ByteStream& stream_;
  std::deque<std::pair<size_t, nlohmann::json>> head_;  // Each object has the number of its line.
  size_t bytes_ = 0;
  std::map<std::string, size_t> keys_;  // Each has its column.
  bool has_columns_ = false;
  RecordBuilder builder_;
};

}  // namespace

std::unique_ptr<Reader> MakeJsonTableReader(ByteStream& stream, const TableOptions& options,
                                            const ExpectedInput& expected) {
  // The first object tells, since one that has an input of its own is no row.
  constexpr size_t kLongestRow = 1 << 20;
  std::string_view start = stream.Peek(kLongestRow);
  start.remove_prefix(std::min(start.size(), start.find('{')));
  const auto first =
      nlohmann::json::parse(start.substr(0, start.find_first_of("\r\n")), nullptr, false);
  if (!first.is_object() || first.empty()) return nullptr;
  for (const auto& [key, value] : first.items()) {
    if (tables::IsAnyOf(key, {"vector", "sparse", "text"}) && !value.is_null()) return nullptr;
  }
  return std::make_unique<JsonTableReader>(stream, options, expected);
}

}  // namespace lowdim::cli
