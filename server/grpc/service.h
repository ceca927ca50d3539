#pragma once

#include <grpcpp/impl/service_type.h>

#include <deque>
#include <string>

#include "server/api/gate.h"
#include "server/grpc/idle_watch.h"

namespace lowdim::server {

inline constexpr const char* kServiceName = "lowdim.v1.LowdimService";

// Carries each RPC through the gate to its handler. The generated base class would parse a request
// before any limit could apply, so this registers the same methods on raw bytes.
class Service final : public grpc::Service {
 public:
  explicit Service(Gate& gate);

 private:
  grpc::internal::MethodHandler* UnaryHandler(const Rpc& rpc);
  grpc::internal::MethodHandler* UploadHandler(const Rpc& rpc);
  grpc::internal::MethodHandler* DownloadHandler(const Rpc& rpc);

  grpc::Status Run(const Rpc& rpc, grpc::ServerContext& context, Admission& admission,
                   const std::function<Status(const Call&)>& handler);
  Status Accept(const grpc::ByteBuffer& bytes, const Call& call, Reservation& memory,
                google::protobuf::Message& request) const;
  std::chrono::seconds PatienceFor(size_t reply_bytes) const;

  Gate& gate_;
  const Backend& backend_ = gate_.backend();
  IdleWatch idle_;
  std::deque<std::string> paths_;  // gRPC keeps pointers to them.
};

}  // namespace lowdim::server
