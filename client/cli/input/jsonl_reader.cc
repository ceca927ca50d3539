#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/reader.h"
#include "client/cli/input/table/metadata.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

using Json = nlohmann::json;

// Null counts as absent, and a number stands for its text.
std::string TextOf(const Json& value, std::string_view key) {
  if (value.is_structured()) throw Failure("{} must be a string or a number", key);
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

bool IsListOfStrings(const Json& value) {
  const auto is_string = [](const Json& item) { return item.is_string(); };
  return value.is_array() && std::all_of(value.begin(), value.end(), is_string);
}

bool IsBeyondIntegers(const Json& value) {
  return value.is_number_unsigned() && value.get<uint64_t>() > INT64_MAX;
}

v1::Value MetadataValue(const Json& value, const std::string& key) {
  v1::Value typed;
  if (value.is_string()) {
    typed.set_string_value(value.get<std::string>());
  } else if (value.is_boolean()) {
    typed.set_bool_value(value.get<bool>());
  } else if (value.is_number_float()) {
    typed.set_double_value(value.get<double>());
  } else if (IsBeyondIntegers(value)) {
    throw Failure("metadata {} is beyond 64-bit integers; write it as a string", Quoted(key));
  } else if (value.is_number()) {
    typed.set_int_value(value.get<int64_t>());
  } else if (IsListOfStrings(value)) {
    v1::StringList& list = *typed.mutable_string_list();
    for (const Json& item : value) list.add_values(item.get<std::string>());
  } else {
    throw Failure("metadata {} must be a string, a number, a boolean or a list of strings",
                  Quoted(key));
  }
  return typed;
}

void ReadMetadata(const Json& metadata, v1::Record& record) {
  if (metadata.is_null()) return;
  if (!metadata.is_object()) throw Failure("metadata must be an object");
  for (const auto& [key, value] : metadata.items()) {
    if (!value.is_null()) (*record.mutable_metadata())[key] = MetadataValue(value, key);
  }
}

void AppendNumbers(const Json& vector, std::string_view key, DenseValues& values) {
  if (!vector.is_array()) throw Failure("{} must be a list of numbers", key);
  for (size_t i = 0; i < vector.size(); ++i) {
    if (!vector[i].is_number())
      throw Failure("{}[{}] is of type {}, not a number", key, i, vector[i].type_name());
    if (!std::isfinite(vector[i].get<float>()))
      throw Failure("{}[{}] is beyond 32-bit floats", key, i);
    values.Append(vector[i].get<long double>());
  }
}

void ReadSparse(const Json& object, v1::SparseVector& sparse) {
  if (!object.contains("indices") || !object.contains("values") || !object["indices"].is_array()) {
    throw Failure(R"(sparse must be like {{"indices": [0, 7], "values": [1.5, 2]}})");
  }
  for (const Json& index : object["indices"]) {
    if (!index.is_number_unsigned() || index.get<uint64_t>() > UINT32_MAX) {
      throw Failure("sparse.indices must be whole numbers from 0 to {}", UINT32_MAX);
    }
    sparse.add_indices(index.get<uint32_t>());
  }
  DenseValues values;
  AppendNumbers(object["values"], "sparse.values", values);
  for (size_t i = 0; i < values.size(); ++i) sparse.add_values(static_cast<float>(values[i]));
}

class JsonlReader final : public Reader {
 public:
  JsonlReader(ByteStream& stream, const std::string& text_key, const ExpectedInput& expected,
              std::vector<std::string> unwanted)
      : stream_(stream),
        takes_vectors_of_texts_(expected.takes_vectors_of_texts),
        is_query_(expected.is_query),
        input_key_(absl::AsciiStrToLower(text_key)),
        unwanted_keys_(std::move(unwanted)) {
    for (std::string& key : unwanted_keys_) absl::AsciiStrToLower(&key);
  }

  bool Next(DenseValues& values, v1::Record& record) override {
    if (!stream_.ReadNonBlankLine(line_)) return false;
    try {
      ReadObject(Json::parse(line_.text), values, record);
    } catch (const Json::parse_error& error) {
      throw Failure("line {}, column {}: {}", line_.number, error.byte,
                    IsUtf8(line_.text)
                        ? "not valid JSON; each line must be one whole object, with no NaN"
                        : fmt::format("it {}", kNotUtf8));
    } catch (const Json::out_of_range&) {
      throw Failure("line {}: a number is too large", line_.number);
    } catch (const Failure& failure) {
      throw Failure("line {}: {}", line_.number, failure.what());
    }
    return true;
  }

  std::string Describe() const override {
    std::string format = has_vectors_of_texts_ ? "JSON Lines with vectors" : "JSON Lines";
    if (ignored_keys_.empty()) return format;
    return format + ", ignored " + absl::StrJoin(ignored_keys_, " and ");
  }

 private:
  std::string FirstInputKey(const Json& object) const {
    const auto has = [&](const char* key) {
      for (const auto& item : object.items()) {
        if (EqualsIgnoringCase(item.key(), key) && !item.value().is_null())
          return std::ranges::count(unwanted_keys_, key) == 0;
      }
      return false;
    };
    if (has("vector")) return has("text") && takes_vectors_of_texts_ ? "text" : "vector";
    if (has("sparse")) return "sparse";
    if (has("text")) return "text";
    throw Failure(
        R"(there is no "vector", "sparse" or "text"; --text-column names another key for texts)");
  }

  void ReadObject(const Json& object, DenseValues& values, v1::Record& record) {
    if (!object.is_object()) throw Failure("each line must be an object");
    if (input_key_.empty()) input_key_ = FirstInputKey(object);
    size_t inputs = 0;
    for (const auto& [spelling, value] : object.items()) {
      const std::string key = absl::AsciiStrToLower(spelling);
      if (key == input_key_) {
        ReadInput(value, values, record);
        ++inputs;
      } else if (std::ranges::count(unwanted_keys_, key) > 0) {
        Ignore(spelling);
      } else if (key == "vector" && input_key_ != "sparse" && takes_vectors_of_texts_) {
        if (!value.is_null()) AppendNumbers(value, key, values);
        has_vectors_of_texts_ |= values.size() > 0;
      } else if (key == "id") {
        record.set_id(TextOf(value, key));
      } else if (key == "label") {
        record.set_label(TextOf(value, key));
      } else if (key == "metadata") {
        ReadMetadata(value, record);
      } else {
        ReadOtherKey(spelling, value, record);
      }
    }
    if (inputs == 0 && is_query_ && values.size() > 0) {
      record.set_text("");
    } else if (inputs != 1) {
      throw Failure("there is {} {}", inputs == 0 ? "no" : "more than one", Quoted(input_key_));
    }
    ReadBeirKeys(object, record);
  }

  // An entry of the "metadata" object wins over a key beside it. A second input is no metadata.
  void ReadOtherKey(const std::string& key, const Json& value, v1::Record& record) {
    if (value.is_null()) return;
    const bool is_storable =
        value.is_structured() ? IsListOfStrings(value) : !IsBeyondIntegers(value);
    if (!is_storable || key.empty() || EqualsIgnoringCase(key, "text")) {
      Ignore(key);
    } else if (!record.metadata().contains(key)) {
      (*record.mutable_metadata())[key] = MetadataValue(value, key);
    }
  }

  // They were read as metadata, where the title also stays. Inside "metadata" they mean nothing.
  void ReadBeirKeys(const Json& object, v1::Record& record) const {
    static const Json absent;
    const auto at = [&](const char* key) -> const Json& {
      const bool is_wanted = key != input_key_ && std::ranges::count(unwanted_keys_, key) == 0;
      return is_wanted && object.contains(key) ? object[key] : absent;
    };
    const Json& id = at("_id");
    if (!record.id().empty() || (!id.is_string() && !id.is_number_integer())) return;
    record.set_id(TextOf(id, "_id"));
    if (!at("metadata").contains("_id")) record.mutable_metadata()->erase("_id");
    const std::string title = at("title").is_string() ? TextOf(at("title"), "title") : "";
    if (record.has_text() && !title.empty()) record.set_text(title + '\n' + record.text());
  }

  void Ignore(const std::string& key) {
    if (ignored_keys_.size() < kMaxKeysNoted) ignored_keys_.insert(Quoted(key));
  }

  void ReadInput(const Json& input, DenseValues& values, v1::Record& record) {
    if (input_key_ == "sparse") {
      ReadSparse(input, *record.mutable_sparse());
    } else if (input_key_ != "vector") {
      record.set_text(TextOf(input, input_key_));
    } else {
      AppendNumbers(input, input_key_, values);
      if (input.empty()) throw Failure("vector is empty");
      if (columns_ == 0) columns_ = input.size();
      if (input.size() != columns_) {
        throw Failure("vector has {} values; the first has {}", input.size(), columns_);
      }
    }
  }

  static constexpr size_t kMaxKeysNoted = 8;

  ByteStream& stream_;
  bool takes_vectors_of_texts_;
  bool is_query_;
  bool has_vectors_of_texts_ = false;
  std::string input_key_;
  std::vector<std::string> unwanted_keys_;
  Line line_;
  size_t columns_ = 0;
  std::set<std::string> ignored_keys_;
};

}  // namespace

std::unique_ptr<Reader> MakeJsonlReader(ByteStream& stream, const std::string& text_key,
                                        const ExpectedInput& expected,
                                        std::vector<std::string> ignored_keys) {
  return std::make_unique<JsonlReader>(stream, text_key, expected, std::move(ignored_keys));
}

void ReadMetadataJson(const std::string& text, v1::Record& record) {
  const Json metadata = Json::parse(text, nullptr, false);
  if (metadata.is_discarded()) throw Failure("the metadata is not valid JSON");
  ReadMetadata(metadata, record);
}

}  // namespace lowdim::cli
