#include "server/grpc/reflection.h"

#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include "grpc/reflection/v1/reflection.pb.h"

namespace lowdim::server {

ReflectionV1::ReflectionV1() {
  namespace stock = grpc::internal;
  using grpc::ByteBuffer;
  grpc::reflection::v1::ServerReflectionRequest::descriptor();  // This links its description in.
  const auto relay = [this](ReflectionV1*, grpc::ServerContext* context,
                            grpc::ServerReaderWriter<ByteBuffer, ByteBuffer>* caller) {
    const auto inner = grpc::ClientContext::FromServerContext(*context);
    const std::unique_ptr<grpc::ClientReaderWriter<ByteBuffer, ByteBuffer>> plugin(
        stock::ClientReaderWriterFactory<ByteBuffer, ByteBuffer>::Create(
            own_.get(),
            {"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
             stock::RpcMethod::BIDI_STREAMING},
            inner.get()));
    // Each request has one reply.
    for (ByteBuffer bytes; caller->Read(&bytes) && plugin->Write(bytes) && plugin->Read(&bytes) &&
                           caller->Write(bytes);) {
    }
    plugin->WritesDone();
    return plugin->Finish();
  };
  AddMethod(new stock::RpcServiceMethod(
      "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", stock::RpcMethod::BIDI_STREAMING,
      new stock::BidiStreamingHandler<ReflectionV1, ByteBuffer, ByteBuffer>(relay, this)));
}

}  // namespace lowdim::server
