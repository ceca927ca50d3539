// The list of RPCs, from which each transport makes its own methods or routes.
#pragma once

#include <span>

#include "server/api/handlers.h"

namespace lowdim::server {

using ReadMessage = ReadRequest<google::protobuf::Message>;
using WriteMessage = WriteReply<google::protobuf::Message>;

// How a handler reaches its caller. The messages have the RPC's own types.
struct Messages {
  ReadMessage read;  // It is called once, unless the client streams.
  WriteMessage write =
      nullptr;  // It is called only if the server streams. Otherwise `reply` is filled.
  google::protobuf::Message* reply = nullptr;
};

struct Rpc {
  const google::protobuf::MethodDescriptor* method;
  const google::protobuf::Message* empty_reply;
  Status (*answer)(const Messages& messages, const Backend& backend, const Call& call);

  const v1::RpcInfo& info() const { return method->options().GetExtension(v1::rpc); }
  bool lasts_long() const {
    return method->client_streaming() || method->server_streaming() || info().waits();
  }
};

// They are in the order of the service's methods.
std::span<const Rpc> AllRpcs();

}  // namespace lowdim::server
