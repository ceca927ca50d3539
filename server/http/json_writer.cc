#include "server/http/json_writer.h"

#include <absl/strings/escaping.h>
#include <fmt/compile.h>
#include <google/protobuf/any.pb.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <nlohmann/json.hpp>

namespace lowdim::server {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

std::unique_ptr<pb::Message> Decoded(const pb::Descriptor* type, const std::string& bytes) {
  std::unique_ptr<pb::Message> message(
      pb::MessageFactory::generated_factory()->GetPrototype(type)->New());
  message->ParseFromString(bytes);
  return message;
}

class JsonWriter {
 public:
  explicit JsonWriter(const std::function<Status(std::string_view)>& write) : write_(write) {}

  void Object(const pb::Message& message) {
    using pb::util::TimeUtil;
    switch (message.GetDescriptor()->well_known_type()) {
      case pb::Descriptor::WELLKNOWNTYPE_TIMESTAMP:
        String(TimeUtil::ToString(static_cast<const pb::Timestamp&>(message)));
        break;
      case pb::Descriptor::WELLKNOWNTYPE_DURATION:
        String(TimeUtil::ToString(static_cast<const pb::Duration&>(message)));
        break;
      case pb::Descriptor::WELLKNOWNTYPE_ANY:
        Detail(static_cast<const pb::Any&>(message));
        break;
      default:
        text_ += '{';
        Fields(message, true);
        text_ += '}';
    }
  }

  Status Flush() {
    if (status_.ok()) status_ = write_(text_);
    text_.clear();
    return status_;
  }

 private:
  // Only the details of errors are of any type, and errors.proto has a message for each.
  void Detail(const pb::Any& any) {
    const std::string& url = any.type_url();
    text_ += R"({"@type":)";
    String(url);
    const pb::Descriptor* type = pb::DescriptorPool::generated_pool()->FindMessageTypeByName(
        "lowdim.v1" + url.substr(url.rfind('.')));
    if (type != nullptr) Fields(*Decoded(type, any.value()), false);
    text_ += '}';
  }

  void Fields(const pb::Message& message, bool is_first) {
    const pb::Descriptor& type = *message.GetDescriptor();
    for (int i = 0; i < type.field_count(); ++i) {
      const Field* field = type.field(i);
      if (field->has_presence() && !message.GetReflection()->HasField(message, field)) continue;
      text_.append(std::exchange(is_first, false) ? "\"" : ",\"").append(field->json_name());
      text_ += "\":";
      if (field->is_repeated()) {
        Items(message, field);
      } else {
        Value(message, field, -1);
      }
    }
  }

  void Items(const pb::Message& message, const Field* field) {
    constexpr size_t kPieceBytes = 64 << 10;
    const pb::Reflection& reflection = *message.GetReflection();
    text_ += field->is_map() ? '{' : '[';
    auto next = [&, is_first = true]() mutable {
      if (!std::exchange(is_first, false)) text_ += ',';
      if (text_.size() >= kPieceBytes) Flush().IgnoreError();
    };
    const int size = reflection.FieldSize(message, field);
    for (int i = 0; i < size && status_.ok(); ++i) {
      next();
      if (field->is_map()) {
        const pb::Message& entry = reflection.GetRepeatedMessage(message, field, i);
        Value(entry, field->message_type()->map_key(), -1);
        text_ += ':';
        Value(entry, field->message_type()->map_value(), -1);
      } else {
        Value(message, field, i);
      }
    }
    const pb::UnknownFieldSet& encoded = reflection.GetUnknownFields(message);
    for (int i = 0; i < encoded.field_count() && status_.ok(); ++i) {
      const pb::UnknownField& item = encoded.field(i);
      if (item.number() != field->number() || field->message_type() == nullptr ||
          item.type() != pb::UnknownField::TYPE_LENGTH_DELIMITED) {
        continue;
      }
      next();
      Object(*Decoded(field->message_type(), item.length_delimited()));
    }
    text_ += field->is_map() ? '}' : ']';
  }

  // `index` is -1 unless the field is repeated.
  void Value(const pb::Message& message, const Field* field, int index) {
    using R = pb::Reflection;
    const R& reflection = *message.GetReflection();
    const auto get = [&](auto one, auto of_many) {
      return index < 0 ? (reflection.*one)(message, field)
                       : (reflection.*of_many)(message, field, index);
    };
    switch (field->cpp_type()) {
      case Field::CPPTYPE_INT32:
        Print(get(&R::GetInt32, &R::GetRepeatedInt32));
        break;
      case Field::CPPTYPE_UINT32:
        Print(get(&R::GetUInt32, &R::GetRepeatedUInt32));
        break;
      case Field::CPPTYPE_INT64:
        String(std::to_string(get(&R::GetInt64, &R::GetRepeatedInt64)));
        break;
      case Field::CPPTYPE_UINT64:
        String(std::to_string(get(&R::GetUInt64, &R::GetRepeatedUInt64)));
        break;
      case Field::CPPTYPE_FLOAT:
        Real(get(&R::GetFloat, &R::GetRepeatedFloat));
        break;
      case Field::CPPTYPE_DOUBLE:
        Real(get(&R::GetDouble, &R::GetRepeatedDouble));
        break;
      case Field::CPPTYPE_BOOL:
        Print(get(&R::GetBool, &R::GetRepeatedBool));
        break;
      case Field::CPPTYPE_ENUM:
        Name(*field->enum_type(), get(&R::GetEnumValue, &R::GetRepeatedEnumValue));
        break;
      case Field::CPPTYPE_STRING: {
        const std::string value = get(&R::GetString, &R::GetRepeatedString);
        String(field->type() == Field::TYPE_BYTES ? absl::Base64Escape(value) : value);
        break;
      }
      case Field::CPPTYPE_MESSAGE:
        Object(index < 0 ? reflection.GetMessage(message, field)
                         : reflection.GetRepeatedMessage(message, field, index));
    }
  }

  template <typename T>
  void Print(T value) {
    fmt::format_to(std::back_inserter(text_), FMT_COMPILE("{}"), value);
  }

  template <typename T>
  void Real(T value) {
    if (std::isfinite(value)) {
      Print(value);
    } else {
      String(std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    }
  }

  void Name(const pb::EnumDescriptor& type, int number) {
    if (const pb::EnumValueDescriptor* value = type.FindValueByNumber(number)) {
      String(value->name());
    } else {
      Print(number);
    }
  }

  void String(const std::string& value) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(value, is_plain)) {
      text_.append("\"").append(value).append("\"");
    } else {
      text_ += nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }
  }

  const std::function<Status(std::string_view)>& write_;
  std::string text_;
  Status status_;
};

}  // namespace

Status WriteJson(const pb::Message& message, const std::function<Status(std::string_view)>& write) {
  JsonWriter writer(write);
  writer.Object(message);
  return writer.Flush();
}

std::string JsonOf(const pb::Message& message) {
  std::string text;
  WriteJson(message, [&](std::string_view piece) {
    text += piece;
    return OkStatus();
  }).IgnoreError();
  return text;
}

}  // namespace lowdim::server
