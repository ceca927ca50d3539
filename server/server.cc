#include "server/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <utility>

#include "grpc/health/v1/health.pb.h"
#include "server/address.h"
#include "server/api/service.h"
#include "server/jobs/job_runner.h"
#include "server/models/compactor.h"
#include "server/store/collector.h"
#include "server/store/store.h"

namespace lowdim::server {

struct Server::Parts {
  Parts(Options server_options, Store opened)
      : options(std::move(server_options)),
        store(std::move(opened)),
        query_pool(options.threads),
        background_pool(options.threads, Priority::kLow),
        models(store, query_pool),
        collector(store, [this](const std::string& blob) { models.Drop(blob); }),
        compactor(store, models, collector, background_pool, options.compact_after),
        jobs(store, models, collector, compactor, options.limits, background_pool),
        service({.limits = options.limits,
                 .store = store,
                 .models = models,
                 .collector = collector,
                 .compactor = compactor,
                 .jobs = jobs,
                 .query_pool = query_pool,
                 .background_pool = background_pool}) {}

  const Options options;
  const Store store;
  ThreadPool query_pool;
  ThreadPool background_pool;
  ModelCache models;
  Collector collector;
  Compactor compactor;
  JobRunner jobs;
  Service service;
  std::unique_ptr<grpc::Server> grpc;
};

Server::Server(std::unique_ptr<Parts> parts, std::string address)
    : parts_(std::move(parts)), address_(std::move(address)) {}

Server::~Server() = default;

StatusOr<std::unique_ptr<Server>> Server::Start(const Options& options) {
  LOWDIM_RETURN_IF_ERROR(CheckListenAddress(options.listen, options.insecure));
  LOWDIM_ASSIGN_OR_RETURN(Store store, OpenEmbeddedStore(options.data_dir));
  auto parts = std::make_unique<Parts>(options, std::move(store));

  grpc::EnableDefaultHealthCheckService(true);
  grpc::health::v1::HealthCheckRequest::descriptor();  // Links in what reflection describes.
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(options.listen, grpc::InsecureServerCredentials(), &port);
  builder.RegisterService(&parts->service);
  // gRPC's own refusal cannot name our flag, so it is kept for messages far past the limit.
  constexpr uint64_t kHeadroom = 32 << 20;
  builder.SetMaxReceiveMessageSize(
      static_cast<int>(options.limits.message_bytes.value + kHeadroom));
  // Otherwise a second server could bind the same port, and silently take half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Clients may ping during a long, silent call to learn that the server is still there.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 500);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  // Frees the stream of a client that has vanished.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 120'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  parts->grpc = builder.BuildAndStart();
  if (parts->grpc == nullptr) {
    return Error(StatusCode::kUnavailable, "cannot listen on {}; is another program using it?",
                 options.listen);
  }
  parts->grpc->GetHealthCheckService()->SetServingStatus(kServiceName, true);
  parts->jobs.Start();
  return std::unique_ptr<Server>(new Server(std::move(parts), WithPort(options.listen, port)));
}

bool Server::Stop() {
  const auto deadline =
      std::chrono::system_clock::now() + std::chrono::seconds(parts_->options.drain_seconds);
  parts_->grpc->GetHealthCheckService()->Shutdown();
  parts_->jobs.Stop();
  parts_->grpc->Shutdown(deadline);
  return parts_->jobs.WaitUntilIdle(deadline);
}

}  // namespace lowdim::server
