#include <array>
#include <cstdlib>
#include <memory>

#include "server/http/json_reader.h"
#include "server/http/routes.h"
#include "tests/fuzz/targets.h"

namespace lowdim::fuzz {

void Json(std::string_view bytes) {
  const size_t end_of_query = bytes.find('\n', 1);
  if (end_of_query == std::string_view::npos) return;
  const auto rpcs = server::AllRpcs();
  const auto* type = rpcs[static_cast<uint8_t>(bytes[0]) % rpcs.size()].method->input_type();
  const std::unique_ptr<google::protobuf::Message> request(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
  const std::array targets = {request.get()};

  static const server::Limits limits;
  server::MemoryAccount account(limits.memory, [](uint64_t, bool) { return false; });
  server::Reservation whole(account, server::Holder::kCall);
  server::Share memory(whole);
  server::RequestBuilder builder(limits, memory);
  const auto parameters = server::DecodeParameters({}, bytes.substr(1, end_of_query - 1));
  for (const auto& [name, value] : parameters.value_or(server::Parameters())) {
    if (!builder.SetParameter(name, value, targets).ok()) return;
  }
  if (!builder.ReadObject(bytes.substr(end_of_query), targets).ok()) return;
  // A request may be stored, so whatever was accepted must be a message that can be read again.
  if (!request->ParseFromString(request->SerializeAsString())) std::abort();
}

}  // namespace lowdim::fuzz
