#include "server/http/json_reader.h"

#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/struct.pb.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "proto/schema/options.h"
#include "server/api/gate.h"
#include "server/http/scalars.h"

namespace lowdim::server {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

constexpr const char* kOtherBodies =
    "; JSON Lines need the Content-Type application/x-ndjson, and a file needs text/csv or "
    "application/octet-stream";

std::pair<pb::Message*, const Field*> Find(const std::string& name,
                                           RequestBuilder::Targets targets) {
  for (pb::Message* target : targets) {
    if (const Field* field = FieldNamed(name, *target->GetDescriptor())) return {target, field};
  }
  return {};
}

std::string NamesIn(RequestBuilder::Targets targets) {
  std::vector<std::string> names;
  for (const pb::Message* target : targets) {
    for (const Field* field : schema::FieldsOf(*target->GetDescriptor())) {
      const std::string name = field->json_name();
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return absl::StrJoin(names, ", ");
}

// Returns the field that setting this one would clear, or null.
const Field* RivalOf(const Field& field, const pb::Message& message) {
  const pb::OneofDescriptor* oneof = field.real_containing_oneof();
  const Field* set =
      oneof == nullptr ? nullptr : message.GetReflection()->GetOneofFieldDescriptor(message, oneof);
  return set == &field ? nullptr : set;
}

}  // namespace

// Each event of the parser returns false once there is an error.
class RequestBuilder::Events final : public nlohmann::json::json_sax_t {
 public:
  Events(RequestBuilder& builder, std::string_view json, Targets targets, const std::string& place)
      : builder_(builder), json_(json), targets_(targets), place_(place) {}

  const Status& status() const { return status_; }

  bool boolean(bool value) override { return Set(value); }
  bool number_integer(int64_t value) override { return Set(value); }
  bool number_unsigned(uint64_t value) override { return Set(value); }
  bool number_float(double value, const std::string& text) override {
    // The parser rounds a whole number that is too long, and metadata must stay exact.
    const bool is_value =
        !frames_.empty() && frames_.back().field->message_type() == v1::Value::descriptor();
    return is_value && text.find_first_of(".eE") == std::string::npos ? Mismatch() : Set(value);
  }
  bool string(std::string& value) override { return Set(std::move(value)); }
  bool binary(nlohmann::json::binary_t& /*value*/) override { return false; }

  // Null is a gap in a row. Elsewhere it leaves a field or a key out, but cannot stand in a list.
  bool null() override {
    if (frames_.empty()) return Mismatch();
    Frame& frame = frames_.back();
    if (frame.field->message_type() == pb::Value::descriptor()) {
      if (!BeginValue(false)) return false;
      static_cast<pb::Value&>(Enter(*frame.field, *frame.message)).set_null_value(pb::NULL_VALUE);
    } else if (frame.kind == Kind::kMap) {
      frame.owner->GetReflection()->RemoveLast(frame.owner, frame.map);
    } else if (frame.kind == Kind::kList) {
      ++frame.items;
      return Mismatch();
    }
    return true;
  }

  bool start_object(size_t /*size*/) override {
    if (frames_.empty()) return Push({.kind = Kind::kObject});
    pb::Message* message = frames_.back().message;
    const Field* field = frames_.back().field;
    if (!BeginValue(field->is_map())) return false;
    if (field->message_type() == nullptr) return Mismatch();
    if (field->is_map()) return Push({.kind = Kind::kMap, .owner = message, .map = field});
    pb::Message* inner = &Enter(*field, *message);
    if (field->message_type() == pb::Value::descriptor())
      return Fail(InvalidArgument("{} is an object, which no cell of a row may be", Path()));
    if (field->message_type() != pb::Struct::descriptor())
      return Push({.kind = Kind::kObject, .owner = inner});
    return Push({.kind = Kind::kMap, .owner = inner, .map = pb::Struct::descriptor()->field(0)});
  }

  bool start_array(size_t /*size*/) override {
    if (frames_.empty()) return Mismatch();
    const auto [message, field] = Slot(frames_.back().message, frames_.back().field);
    const bool is_list = field->is_repeated() && !field->is_map() && !IsInList();
    if (!BeginValue(is_list)) return false;
    if (builder_.parameters_.contains({message, field})) return Disagree();
    if (is_list) return Push({.kind = Kind::kList, .message = message, .field = field});
    pb::Message* list = nullptr;
    if (field->message_type() == v1::Value::descriptor())
      list = static_cast<v1::Value&>(Enter(*field, *message)).mutable_string_list();
    if (field->message_type() == pb::Value::descriptor())
      list = static_cast<pb::Value&>(Enter(*field, *message)).mutable_list_value();
    if (list == nullptr) return Mismatch();
    return Push({.kind = Kind::kList, .message = list, .field = list->GetDescriptor()->field(0)});
  }

  bool key(std::string& name) override {
    Frame& frame = frames_.back();
    if (frame.kind == Kind::kMap) return BeginEntry(name, frame);
    const Targets targets = frames_.size() == 1 ? targets_ : Targets(&frame.owner, 1);
    std::tie(frame.message, frame.field) = Find(name, targets);
    if (frame.field == nullptr) {
      if (targets[0]->GetDescriptor() == v1::Value::descriptor())
        return Fail(InvalidArgument("{} is an object, and metadata cannot be nested", Path()));
      return Fail(InvalidArgument("{} has no field {}; its fields are {}", Path(), Quoted(name),
                                  NamesIn(targets)));
    }
    if (std::ranges::count(frame.fields, frame.field) > 0) return Twice();
    frame.fields.push_back(frame.field);
    return true;
  }

  bool end_object() override { return Pop(); }
  bool end_array() override { return Pop(); }

  // The parser's own message quotes the text, which may be long, and would go into the log.
  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    constexpr int kNumberOverflow = 406;
    if (error.id == kNumberOverflow) return Fail(InvalidArgument("{} is too large", Path()));
    const std::string_view what = place_.empty() ? "the body" : std::string_view(place_);
    if (position > json_.size()) return Fail(InvalidArgument("{} ends before its JSON does", what));
    const std::string_view before = json_.substr(0, position - 1);
    return Fail(InvalidArgument(
        "{} is not JSON in UTF-8 at line {}, byte {}{}", what, std::ranges::count(before, '\n') + 1,
        before.size() - before.rfind('\n'), place_.empty() && frames_.empty() ? kOtherBodies : ""));
  }

 private:
  enum class Kind : uint8_t { kObject, kList, kMap };

  // An object or an array that has begun.
  struct Frame {
    Kind kind;
    pb::Message* owner = nullptr;  // The keys name its fields, or entries of its field `map`.
    const Field* map = nullptr;
    pb::Message* message = nullptr;  // The next value goes into this message's `field`.
    const Field* field = nullptr;
    size_t items = 0;
    size_t depth = 0;
    std::string key;
    absl::InlinedVector<const Field*, 4> fields;
    absl::flat_hash_set<std::string> keys;
  };

  bool IsInList() const { return frames_.back().kind == Kind::kList; }

  bool Fail(Status error) {
    status_ = std::move(error);
    return status_.ok();
  }
  bool Twice() { return Fail(InvalidArgument("{} is given twice", Path())); }
  bool Disagree() {
    return Fail(InvalidArgument("{} differs between the URL and the body", Path()));
  }

  bool Mismatch() {
    if (frames_.empty()) {
      return Fail(InvalidArgument("{} must be an object with some of the fields {}", Path(),
                                  NamesIn(targets_)));
    }
    const Field& field = *frames_.back().field;
    const bool is_list = field.is_repeated() && !field.is_map() && !IsInList();
    return Fail(InvalidArgument("{} must be {}{}", Path(), is_list ? "a list, each item " : "",
                                WhatItTakes(field)));
  }

  std::string Path() const {
    std::string path = place_;
    for (const Frame& frame : frames_) {
      if (frame.field == nullptr) break;
      if (frame.kind == Kind::kObject) path += (path.empty() ? "" : ".") + frame.field->name();
      if (frame.kind == Kind::kMap) path += fmt::format("[{}]", Quoted(frame.key));
      if (frame.kind == Kind::kList && frame.items > 0)
        path += fmt::format("[{}]", frame.items - 1);
    }
    return path.empty() ? "the body" : path;
  }

  // `is_whole_field` says that the value is all of a repeated field.
  bool BeginValue(bool is_whole_field) {
    Frame& frame = frames_.back();
    ++frame.items;
    if (frame.kind == Kind::kList)
      return frame.field->cpp_type() == Field::CPPTYPE_FLOAT || Fail(builder_.CountPart());
    if (frame.field->is_repeated() && !is_whole_field) return Mismatch();
    if (const Field* rival = RivalOf(*frame.field, *frame.message))
      return Fail(InvalidArgument("{} cannot be set beside {}", Path(), rival->name()));
    if (frames_.size() == 1 && place_.empty()) builder_.given_.insert(frame.field);
    return is_whole_field || Fail(builder_.CountPart());
  }

  bool BeginEntry(std::string& name, Frame& frame) {
    frame.message = &Enter(*frame.map, *frame.owner);
    frame.field = frame.map->message_type()->map_value();
    frame.key = name;
    if (!frame.keys.insert(name).second) return Twice();
    frame.message->GetReflection()->SetString(frame.message, frame.map->message_type()->map_key(),
                                              std::move(name));
    // An entry is held twice: in the list that reflection fills, and in the map.
    return Fail(builder_.CountPart()) && Fail(builder_.CountPart());
  }

  bool Set(Scalar value) {
    if (frames_.empty()) return Mismatch();
    if (!BeginValue(false)) return false;
    const auto [message, field] = Slot(frames_.back().message, frames_.back().field);
    const bool is_repeat = !IsInList() && builder_.parameters_.contains({message, field});
    const auto spelled = [message = message, field = field] {
      return field->message_type() == nullptr
                 ? schema::TextOf(*message, *field)
                 : message->GetReflection()->GetMessage(*message, field).SerializeAsString();
    };
    const std::string before = is_repeat ? spelled() : "";
    if (!SetScalar(value, *field, *message)) return Mismatch();
    return !is_repeat || before == spelled() || Disagree();
  }

  // A request may be stored, and protobuf parses only 100 levels of messages. A map or a list
  // inside a value stands for two of them.
  bool Push(Frame frame) {
    constexpr size_t kMostDepth = 96;
    const bool is_field = frame.kind == Kind::kList && frame.message == frames_.back().message;
    frame.depth = (frames_.empty() ? 0 : frames_.back().depth) + (frame.kind == Kind::kObject ? 1
                                                                  : is_field                  ? 0
                                                                                              : 2);
    frames_.push_back(std::move(frame));
    return frames_.back().depth <= kMostDepth || Fail(NestedTooDeeply(builder_.limits_));
  }

  bool Pop() {
    frames_.pop_back();
    return true;
  }

  RequestBuilder& builder_;
  const std::string_view json_;
  const Targets targets_;
  const std::string& place_;
  std::vector<Frame> frames_;
  Status status_;
};

Status RequestBuilder::CountPart() {
  constexpr size_t kPartsAtOnce = 256;
  if (++parts_ > limits_.message_parts.value)
    return limits_.message_parts.Check(parts_, "the number of parts in the message so far");
  return parts_ % kPartsAtOnce == 0 ? memory_.Add(kPartsAtOnce * kBytesPerPart) : OkStatus();
}

Status RequestBuilder::ReadObject(std::string_view json, Targets targets,
                                  const std::string& place) {
  // The parser would take a zero byte for the end.
  if (json.find('\0') != std::string_view::npos) {
    return InvalidArgument("the body holds a zero byte, so it is not JSON in UTF-8{}",
                           kOtherBodies);
  }
  // Two bytes can make a float of four, in a list that grows by doubling.
  LOWDIM_RETURN_IF_ERROR(memory_.Add(4 * json.size()));
  Events events(*this, json, targets, place);
  nlohmann::json::sax_parse(json.data(), json.data() + json.size(), &events);
  return events.status();
}

Status RequestBuilder::SetParameter(const std::string& path, const std::string& text,
                                    Targets targets) {
  constexpr size_t kMostNames = 8;
  const std::vector<std::string> names = absl::StrSplit(path, absl::MaxSplits('.', kMostNames));
  pb::Message* inner = nullptr;
  Slot slot;
  std::string known;
  for (const std::string& name : names) {
    if (slot.second != nullptr) {
      if (slot.second->message_type() == nullptr || slot.second->is_repeated())
        return InvalidArgument("{} has no fields that a URL can set", known);
      parameters_.insert(slot);
      inner = &Enter(*slot.second, *slot.first);
      targets = Targets(&inner, 1);
    }
    slot = Find(name, targets);
    if (slot.second == nullptr) {
      if (Find("spec", targets).second != nullptr &&
          FieldNamed(name, *v1::Spec::descriptor()) != nullptr)
        return InvalidArgument("the URL has the parameter {0}, which is named spec.{0}", name);
      return InvalidArgument("the URL has the unknown parameter {}; the names there are {}",
                             Quoted(path), NamesIn(targets));
    }
    known += (known.empty() ? "" : ".") + slot.second->name();
    if (const Field* rival = RivalOf(*slot.second, *slot.first))
      return InvalidArgument("{} cannot be set beside {}", known, rival->name());
  }
  const auto [message, field] = slot;
  if (field->message_type() != nullptr)
    return InvalidArgument("{} is an object; a URL names its fields, as in spec.dim=2", known);
  if (!parameters_.insert(slot).second && !field->is_repeated())
    return InvalidArgument("{} is given twice", known);
  given_.insert(field);
  Scalar value = text;
  if (field->type() == Field::TYPE_BOOL && (text == "true" || text == "false"))
    value = text == "true";
  if (SetScalar(value, *field, *message)) return OkStatus();
  return InvalidArgument("{} must be {}", known, WhatItTakes(*field));
}

}  // namespace lowdim::server
