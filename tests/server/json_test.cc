// Our reader and writer of JSON against protobuf's own, on random messages of every RPC.
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "proto/schema/options.h"
#include "server/api/rpcs.h"
#include "server/http/json_reader.h"
#include "server/http/json_writer.h"
#include "server/http/scalars.h"

namespace lowdim::server {
namespace {

namespace pb = google::protobuf;

Scalar DrawScalar(const pb::FieldDescriptor& field, std::mt19937_64& engine) {
  using enum pb::FieldDescriptor::Type;
  const uint64_t bits = engine() >> engine() % 64;
  const auto or_infinite = [](double value) { return std::isnan(value) ? -INFINITY : value; };
  switch (field.type()) {
    case TYPE_FLOAT:
      return or_infinite(std::bit_cast<float>(static_cast<uint32_t>(engine())));
    case TYPE_DOUBLE:
      return or_infinite(std::bit_cast<double>(engine()));
    case TYPE_INT32:
      return int64_t{static_cast<int32_t>(bits)};
    case TYPE_INT64:
      return static_cast<int64_t>(bits);
    case TYPE_UINT32:
      return uint64_t{static_cast<uint32_t>(bits)};
    case TYPE_BOOL:
      return bits % 2 == 0;
    case TYPE_ENUM:
      return field.enum_type()->value(engine() % field.enum_type()->value_count())->name();
    case TYPE_BYTES:
      return std::string(std::array{"", "AA==", "+/8="}[engine() % 3]);
    case TYPE_STRING:
      return std::string(
          std::array{"", "7", "null", "\"\\\n\x01</", "\u00e9\U0001F600"}[engine() % 5]);
    default:
      return bits;
  }
}

void DrawMessage(pb::Message& message, int depth, std::mt19937_64& engine) {
  if (auto* row = pb::DynamicCastToGenerated<pb::Struct>(&message)) {
    auto& cells = *row->mutable_fields();
    cells["gap"].set_null_value(pb::NULL_VALUE);
    cells["number"].set_number_value(static_cast<double>(engine() % 100) / 8);
    cells["list"].mutable_list_value()->add_values()->set_string_value("word");
    return;
  }
  if (message.GetDescriptor()->well_known_type() != 0) return;
  for (const schema::Field* field : schema::FieldsOf(*message.GetDescriptor())) {
    const size_t most = field->is_repeated() && !field->is_map() ? 3 : 1;
    const bool is_needed = message.GetDescriptor()->options().map_entry();
    for (size_t count = is_needed ? 1 : engine() % (most + 1); count > 0; --count) {
      if (field->message_type() == nullptr) {
        Scalar value = DrawScalar(*field, engine);
        ASSERT_TRUE(SetScalar(value, *field, message)) << field->full_name();
      } else if (depth > 0 || is_needed) {
        DrawMessage(Enter(*field, message), depth - 1, engine);
      }
    }
  }
}

// `convert` fills the second message from the first.
template <typename Convert>
void CheckRandomMessages(const pb::Descriptor* type, const Convert& convert) {
  const pb::Message& empty = *pb::MessageFactory::generated_factory()->GetPrototype(type);
  std::mt19937_64 engine(type->full_name().size());
  for (int round = 0; round < 40; ++round) {
    const std::unique_ptr<pb::Message> drawn(empty.New());
    const std::unique_ptr<pb::Message> copy(empty.New());
    DrawMessage(*drawn, 5, engine);
    convert(*drawn, *copy);
    ASSERT_TRUE(pb::util::MessageDifferencer::Equals(*drawn, *copy))
        << drawn->DebugString() << copy->DebugString();
  }
}

TEST(Json, ReadsWhatProtobufWrites) {
  const Limits limits;
  MemoryAccount account(limits.memory, [](uint64_t, bool) { return false; });
  for (const Rpc& rpc : AllRpcs()) {
    CheckRandomMessages(rpc.method->input_type(), [&](const auto& drawn, pb::Message& copy) {
      pb::util::JsonPrintOptions options;
      options.preserve_proto_field_names = drawn.ByteSizeLong() % 2 == 0;
      std::string json;
      ASSERT_TRUE(pb::util::MessageToJsonString(drawn, &json, options).ok());
      Reservation whole(account, Holder::kCall);
      Share memory(whole);
      EXPECT_EQ(RequestBuilder(limits, memory).ReadObject(json, std::array{&copy}), OkStatus());
    });
  }
}

TEST(Json, WritesWhatProtobufReads) {
  for (const Rpc& rpc : AllRpcs()) {
    CheckRandomMessages(rpc.method->output_type(), [](const auto& drawn, pb::Message& copy) {
      const auto status = pb::util::JsonStringToMessage(JsonOf(drawn), &copy);
      EXPECT_TRUE(status.ok()) << status;
    });
  }
}

TEST(Routes, EveryRpcHasAHandlerAndARoute) {
  const pb::ServiceDescriptor& service = *AllRpcs().front().method->service();
  ASSERT_EQ(AllRpcs().size(), service.method_count());
  for (int index = 0; index < service.method_count(); ++index) {
    const Rpc& rpc = AllRpcs()[index];
    EXPECT_EQ(rpc.method, service.method(index));
    EXPECT_FALSE(rpc.info().http().empty()) << rpc.method->name();
  }
}

}  // namespace
}  // namespace lowdim::server
