#include "server/http/scalars.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>
#include <google/protobuf/struct.pb.h>

#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "lowdim/v1/records.pb.h"
#include "proto/schema/options.h"

namespace lowdim::server {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

std::optional<double> RealOf(const Scalar& value) {
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* whole = std::get_if<uint64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  double real = 0;
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr && absl::SimpleAtod(*text, &real) ? std::optional(real) : std::nullopt;
}

std::optional<float> FloatOf(const Scalar& value) {
  // The largest float is printed as a number that lies a little beyond it.
  constexpr double kMost = 3.4028235e38;
  const std::optional<double> real = RealOf(value);
  if (!real || (std::isfinite(*real) && std::abs(*real) > kMost)) return std::nullopt;
  return static_cast<float>(*real);
}

template <typename T>
std::optional<T> WholeOf(const Scalar& value) {
  const auto narrowed = [](auto whole) {
    return std::in_range<T>(whole) ? std::optional(static_cast<T>(whole)) : std::nullopt;
  };
  if (const auto* whole = std::get_if<uint64_t>(&value)) return narrowed(*whole);
  if (const auto* whole = std::get_if<int64_t>(&value)) return narrowed(*whole);
  if (const auto* text = std::get_if<std::string>(&value)) {
    T whole = 0;
    return absl::SimpleAtoi(*text, &whole) ? std::optional(whole) : std::nullopt;
  }
  // Beyond 2^53 a number with a point or an exponent may have been rounded already.
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr || std::abs(*real) > 0x1p53 || *real != std::floor(*real))
    return std::nullopt;
  return narrowed(static_cast<int64_t>(*real));
}

std::optional<int> EnumOf(const Scalar& value, const pb::EnumDescriptor& type) {
  const auto* text = std::get_if<std::string>(&value);
  const pb::EnumValueDescriptor* found =
      text != nullptr ? type.FindValueByName(*text)
                      : type.FindValueByNumber(WholeOf<int32_t>(value).value_or(-1));
  return found == nullptr ? std::nullopt : std::optional(found->number());
}

std::optional<std::string> StringOf(Scalar& value, const Field& field) {
  auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return std::nullopt;
  if (field.type() == Field::TYPE_STRING) return std::move(*text);
  std::string bytes;
  if (absl::Base64Unescape(*text, &bytes) || absl::WebSafeBase64Unescape(*text, &bytes))
    return bytes;
  return std::nullopt;
}

template <typename Value>
bool SetBareValue(Scalar& given, Value& value) {
  if (auto* text = std::get_if<std::string>(&given)) {
    value.set_string_value(std::move(*text));
  } else if (const bool* truth = std::get_if<bool>(&given)) {
    value.set_bool_value(*truth);
  } else if constexpr (std::is_same_v<Value, pb::Value>) {
    value.set_number_value(RealOf(given).value_or(0));
  } else if (const double* real = std::get_if<double>(&given)) {
    value.set_double_value(*real);
  } else {
    const std::optional<int64_t> whole = WholeOf<int64_t>(given);
    value.set_int_value(whole.value_or(0));
    return whole.has_value();
  }
  return true;
}

}  // namespace

bool SetScalar(Scalar& value, const Field& field, pb::Message& message) {
  using R = pb::Reflection;
  const auto store = [&](auto parsed, auto set, auto add) {
    if (!parsed) return false;
    (message.GetReflection()->*(field.is_repeated() ? add : set))(&message, &field,
                                                                  *std::move(parsed));
    return true;
  };
  switch (field.cpp_type()) {
    case Field::CPPTYPE_FLOAT:
      return store(FloatOf(value), &R::SetFloat, &R::AddFloat);
    case Field::CPPTYPE_DOUBLE:
      return store(RealOf(value), &R::SetDouble, &R::AddDouble);
    case Field::CPPTYPE_INT32:
      return store(WholeOf<int32_t>(value), &R::SetInt32, &R::AddInt32);
    case Field::CPPTYPE_UINT32:
      return store(WholeOf<uint32_t>(value), &R::SetUInt32, &R::AddUInt32);
    case Field::CPPTYPE_INT64:
      return store(WholeOf<int64_t>(value), &R::SetInt64, &R::AddInt64);
    case Field::CPPTYPE_UINT64:
      return store(WholeOf<uint64_t>(value), &R::SetUInt64, &R::AddUInt64);
    case Field::CPPTYPE_BOOL:
      return std::holds_alternative<bool>(value) &&
             store(std::optional(std::get<bool>(value)), &R::SetBool, &R::AddBool);
    case Field::CPPTYPE_STRING:
      return store(StringOf(value, field), &R::SetString, &R::AddString);
    case Field::CPPTYPE_ENUM:
      return store(EnumOf(value, *field.enum_type()), &R::SetEnumValue, &R::AddEnumValue) ||
             (std::holds_alternative<std::string>(value) &&
              schema::Parse(std::get<std::string>(value), field, message));
    case Field::CPPTYPE_MESSAGE:
      break;
  }
  if (field.message_type() == v1::Value::descriptor())
    return SetBareValue(value, static_cast<v1::Value&>(Enter(field, message)));
  return field.message_type() == pb::Value::descriptor() &&
         SetBareValue(value, static_cast<pb::Value&>(Enter(field, message)));
}

std::string WhatItTakes(const Field& field) {
  switch (field.cpp_type()) {
    case Field::CPPTYPE_FLOAT:
      return "a number within the range of a 32-bit float";
    case Field::CPPTYPE_DOUBLE:
      return "a number";
    case Field::CPPTYPE_INT32:
      return "a whole number of 32 bits";
    case Field::CPPTYPE_INT64:
      return "a whole number of 64 bits";
    case Field::CPPTYPE_UINT32:
      return fmt::format("a whole number from 0 to {}", UINT32_MAX);
    case Field::CPPTYPE_UINT64:
      return fmt::format("a whole number from 0 to {}", UINT64_MAX);
    case Field::CPPTYPE_BOOL:
      return "true or false";
    case Field::CPPTYPE_STRING:
      return field.type() == Field::TYPE_BYTES ? "a string in base64" : "a string";
    case Field::CPPTYPE_ENUM:
      return "one of " + absl::StrJoin(schema::WordsOf(*field.enum_type()), ", ");
    case Field::CPPTYPE_MESSAGE:
      break;
  }
  return field.message_type() == v1::Value::descriptor()
             ? "a string, a number of 64 bits, true, false or a list of strings"
             : "an object";
}

const Field* FieldNamed(const std::string& name, const pb::Descriptor& type) {
  const Field* field = type.FindFieldByName(name);
  return field != nullptr ? field : type.FindFieldByCamelcaseName(name);
}

pb::Message& Enter(const Field& field, pb::Message& message) {
  const pb::Reflection& reflection = *message.GetReflection();
  return field.is_repeated() ? *reflection.AddMessage(&message, &field)
                             : *reflection.MutableMessage(&message, &field);
}

}  // namespace lowdim::server
