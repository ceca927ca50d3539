#include "client/cli/input/jsonl_reader.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "client/cli/failure.h"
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

v1::Value MetadataValue(const Json& value, const std::string& key) {
  const auto is_string = [](const Json& item) { return item.is_string(); };
  v1::Value typed;
  if (value.is_string()) {
    typed.set_string_value(value.get<std::string>());
  } else if (value.is_boolean()) {
    typed.set_bool_value(value.get<bool>());
  } else if (value.is_number_float()) {
    typed.set_double_value(value.get<double>());
  } else if (value.is_number_unsigned() && value.get<uint64_t>() > INT64_MAX) {
    throw Failure("metadata {} is beyond 64-bit integers; write it as a string", Quoted(key));
  } else if (value.is_number()) {
    typed.set_int_value(value.get<int64_t>());
  } else if (value.is_array() && std::all_of(value.begin(), value.end(), is_string)) {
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

void AppendVector(const Json& vector, std::vector<float>& values) {
  if (!vector.is_array()) throw Failure("vector must be a list of numbers");
  for (size_t i = 0; i < vector.size(); ++i) {
    if (!vector[i].is_number())
      throw Failure("vector[{}] is of type {}, not a number", i, vector[i].type_name());
    values.push_back(vector[i].get<float>());
    if (!std::isfinite(values.back())) throw Failure("vector[{}] is beyond 32-bit floats", i);
  }
}

class JsonlReader final : public Reader {
 public:
  explicit JsonlReader(ByteStream& stream) : stream_(stream) {}

  bool Next(std::vector<float>& values, v1::Record& record) override {
    do {
      if (!stream_.ReadLine(line_)) return false;
    } while (absl::StripAsciiWhitespace(line_.text).empty());
    try {
      ReadObject(Json::parse(line_.text), values, record);
    } catch (const Json::parse_error& error) {
      throw Failure("line {}, column {}: {}", line_.number, error.byte,
                    IsUtf8(line_.text)
                        ? "not valid JSON; each line must be one whole object, with no NaN"
                        : "not UTF-8; save the file as UTF-8");
    } catch (const Json::out_of_range&) {
      throw Failure("line {}: a number is too large", line_.number);
    } catch (const Failure& failure) {
      throw Failure("line {}: {}", line_.number, failure.what());
    }
    return true;
  }

  std::string Describe() const override {
    if (ignored_keys_.empty()) return "JSON Lines";
    return "JSON Lines, ignored " + absl::StrJoin(ignored_keys_, " and ");
  }

 private:
  void ReadObject(const Json& object, std::vector<float>& values, v1::Record& record) {
    if (!object.is_object()) throw Failure("each line must be an object with a \"vector\"");
    const size_t before = values.size();
    for (const auto& [spelling, value] : object.items()) {
      const std::string key = absl::AsciiStrToLower(spelling);
      if (key == "vector") {
        AppendVector(value, values);
      } else if (key == "id") {
        record.set_id(TextOf(value, key));
      } else if (key == "label") {
        record.set_label(TextOf(value, key));
      } else if (key == "metadata") {
        ReadMetadata(value, record);
      } else if (ignored_keys_.size() < kMaxKeysNoted) {
        ignored_keys_.insert(Quoted(spelling));
      }
    }
    const size_t length = values.size() - before;
    if (length == 0) throw Failure("there is no \"vector\", or it is empty");
    if (columns_ == 0) columns_ = length;
    if (length != columns_)
      throw Failure("vector has {} values; the first has {}", length, columns_);
  }

  static constexpr size_t kMaxKeysNoted = 8;

  ByteStream& stream_;
  Line line_;
  size_t columns_ = 0;
  std::set<std::string> ignored_keys_;
};

}  // namespace

std::unique_ptr<Reader> MakeJsonlReader(ByteStream& stream) {
  return std::make_unique<JsonlReader>(stream);
}

}  // namespace lowdim::cli
