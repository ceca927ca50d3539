#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/impl/service_type.h>

#include <memory>

namespace lowdim::server {

// Serves reflection v1. gRPC's own plugin serves only v1alpha, whose messages are the same, so this
// passes each one on to it.
class ReflectionV1 final : public grpc::Service {
 public:
  ReflectionV1();

  // `own` is a channel to the server that has this service. Call this before any connection comes.
  void Connect(std::shared_ptr<grpc::Channel> own) { own_ = std::move(own); }

 private:
  std::shared_ptr<grpc::Channel> own_;
};

}  // namespace lowdim::server
