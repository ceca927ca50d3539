#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <array>
#include <limits>
#include <random>

#include "tests/fuzz/targets.h"

namespace lowdim::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

template <typename T>
T Number(std::mt19937& random) {
  using Limits = std::numeric_limits<T>;
  const std::array edges = {Limits::max(),       Limits::lowest(),     Limits::infinity(),
                            Limits::quiet_NaN(), Limits::denorm_min(), static_cast<T>(-1)};
  if (random() % 4 == 0) return edges[random() % edges.size()];
  const uint32_t power = uint32_t{1} << random() % 31;
  if (random() % 4 == 0) return static_cast<T>(power);
  return static_cast<T>(random() % 40) / static_cast<T>(1 + random() % 8);
}

std::string Text(std::string text, std::mt19937& random) {
  const size_t size = text.size();
  text.resize(size + 8);
  text.resize(random() % 4 == 0 ? random() % 3
                                : LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()),
                                                   std::max<size_t>(1, size), text.size()));
  return text;
}

// `item` is below 0 unless the field is repeated, and its size for a new item.
void SetValue(Message& message, const FieldDescriptor* field, int item, std::mt19937& random) {
  const Reflection& fields = *message.GetReflection();
  const bool is_new = item >= 0 && item == fields.FieldSize(message, field);
#define PUT(Type, value)                              \
  item < 0 ? fields.Set##Type(&message, field, value) \
  : is_new ? fields.Add##Type(&message, field, value) \
           : fields.SetRepeated##Type(&message, field, item, value)
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return PUT(Int32, Number<int32_t>(random));
    case FieldDescriptor::CPPTYPE_INT64:
      return PUT(Int64, Number<int64_t>(random));
    case FieldDescriptor::CPPTYPE_UINT32:
      return PUT(UInt32, Number<uint32_t>(random));
    case FieldDescriptor::CPPTYPE_UINT64:
      return PUT(UInt64, Number<uint64_t>(random));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return PUT(Double, Number<double>(random));
    case FieldDescriptor::CPPTYPE_FLOAT:
      return PUT(Float, Number<float>(random));
    case FieldDescriptor::CPPTYPE_BOOL:
      return PUT(Bool, random() % 2 == 0);
    case FieldDescriptor::CPPTYPE_ENUM:
      return PUT(EnumValue, static_cast<int>(random() % (field->enum_type()->value_count() + 1)));
    case FieldDescriptor::CPPTYPE_STRING:
      return PUT(String, Text(item < 0 ? fields.GetString(message, field)
                              : is_new ? ""
                                       : fields.GetRepeatedString(message, field, item),
                              random));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return MutateMessage(item < 0 ? *fields.MutableMessage(&message, field)
                           : is_new ? *fields.AddMessage(&message, field)
                                    : *fields.MutableRepeatedMessage(&message, field, item),
                           random());
  }
#undef PUT
}

}  // namespace

void MutateMessage(Message& message, unsigned seed) {
  std::mt19937 random(seed);
  const Reflection& fields = *message.GetReflection();
  const int count = message.GetDescriptor()->field_count();
  if (count == 0) return;
  const FieldDescriptor* field = message.GetDescriptor()->field(static_cast<int>(random() % count));
  if (random() % 16 == 0) return fields.ClearField(&message, field);
  const int item = field->is_repeated()
                       ? static_cast<int>(random() % (fields.FieldSize(message, field) + 1))
                       : -1;
  SetValue(message, field, item, random);
}

}  // namespace lowdim::fuzz
