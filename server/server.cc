#include "server/server.h"

#include <grpcpp/health_check_service_interface.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <utility>

#include "core/base/simd.h"
#include "core/base/thread_pool.h"
#include "server/address.h"
#include "server/encoders/encoders.h"
#include "server/grpc/service.h"
#include "server/jobs/job_runner.h"
#include "server/listener.h"
#include "server/models/compactor.h"
#include "server/monitoring/metrics_page.h"
#include "server/store/collector.h"
#include "server/store/store.h"

namespace lowdim::server {
namespace {

Status CheckAddresses(const Options& options) {
  LOWDIM_RETURN_IF_ERROR(CheckAddress("--listen", options.listen));
  if (!options.health_listen.empty()) {
    LOWDIM_RETURN_IF_ERROR(CheckAddress("--health-listen", options.health_listen));
  }
  if (const std::string& address = options.metrics_listen;
      !address.empty() && (address.starts_with("unix:") || !CheckAddress("", address).ok())) {
    return InvalidArgument("--metrics-listen is {}; it must be HOST:PORT", Quoted(address));
  }
  if (IsLocal(options.listen)) return OkStatus();
  if (!options.tokens.any() && !options.tls.client_ca && !options.insecure) {
    return InvalidArgument(
        "--listen {} is not a loopback address, so it needs --token (LOWDIM_TOKEN), "
        "--token-file or --tls-client-ca; or pass --insecure if everyone who can reach it may "
        "read and delete every model",
        Quoted(options.listen));
  }
  if (options.tokens.any() && !options.tls.certificate) {
    spdlog::warn("without --tls-cert, tokens and data cross the network unencrypted");
  }
  return OkStatus();
}

}  // namespace

struct Server::Parts {
  Parts(Options server_options, Store opened)
      : options(std::move(server_options)),
        store(std::move(opened)),
        query_pool(options.threads),
        background_pool(options.threads, Priority::kLow),
        models(store, query_pool, options.limits,
               [this](const std::string& id) { compactor.Wake(id); }),
        encoders(options.encoder_dir, options.threads, models.memory()),
        tokens(options.tokens),
        metrics(*store.catalog, models, encoders),
        collector(store, [this](const std::string& blob) { models.Drop(blob); }),
        compactor(store, models, collector, background_pool, options.compact_after),
        jobs(store, models, encoders, collector, compactor, options.limits, background_pool,
             metrics),
        service({.limits = options.limits,
                 .store = store,
                 .models = models,
                 .encoders = encoders,
                 .collector = collector,
                 .compactor = compactor,
                 .jobs = jobs,
                 .query_pool = query_pool,
                 .background_pool = background_pool,
                 .takes_calls = options.role != Role::kFit},
                tokens, metrics) {}

  // Renews far more often than a lease needs, as renewals also carry progress and cancellations.
  void KeepLeases() {
    lease_keeper.emplace(
        "renew a lease", Priority::kNormal,
        [this](const Context::StopCheck&) {
          LOWDIM_RETURN_IF_ERROR(jobs.RenewLeases());
          return store.catalog->RenewBlobs();
        },
        [] { return std::chrono::milliseconds(500); });
  }

  ~Parts() { ClosePorts(); }

  // Some descriptors are kept back for files, and a few of those for health checks.
  void OpenPorts() {
    const int all = RaiseDescriptorLimit();
    const int kept = std::clamp(all / 4, std::min(32, all / 2), 1024);
    ReportHealth(false);
    api.Open(all - kept, [this](bool is_full) { ReportHealth(is_full); });
    if (health.server != nullptr) health.Open(all - kept + kept / 4, [](bool /*is_full*/) {});
  }

  void ClosePorts() {
    api.acceptor.reset();
    health.acceptor.reset();
  }

  void ReportHealth(bool is_full) const {
    if (health.server != nullptr)
      health.server->GetHealthCheckService()->SetServingStatus(!is_full);
    grpc::HealthCheckServiceInterface& own = *api.server->GetHealthCheckService();
    own.SetServingStatus("", !is_full);
    own.SetServingStatus(kServiceName, !is_full && options.role != Role::kFit);
  }

  const Options options;
  const Store store;
  ThreadPool query_pool;
  ThreadPool background_pool;
  ModelCache models;
  Encoders encoders;
  Tokens tokens;
  Metrics metrics;
  Collector collector;
  Compactor compactor;
  JobRunner jobs;
  Service service;
  std::optional<Worker> lease_keeper;
  std::optional<MetricsPage> metrics_page;
  Listener api;
  Listener health;  // Its server is null if there is no health port.
};

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() = default;

StatusOr<std::unique_ptr<Server>> Server::Start(const Options& options) {
  LOWDIM_RETURN_IF_ERROR(CheckAddresses(options));
  if (!options.simd.empty()) LOWDIM_RETURN_IF_ERROR(UseInstructionSet(options.simd));
  LOWDIM_ASSIGN_OR_RETURN(const auto credentials, CredentialsFor(options.tls));
  if (options.role != Role::kAll && !options.store.is_shared())
    return InvalidArgument("--role is for replicas, and so needs --postgres and --s3-bucket");
  LOWDIM_ASSIGN_OR_RETURN(Store store, OpenStore(options.store, Purpose::kServe));
  auto parts = std::make_unique<Parts>(options, std::move(store));
  LOWDIM_RETURN_IF_ERROR(parts->tokens.Load());

  if (const std::string& address = options.metrics_listen; !address.empty()) {
    LOWDIM_ASSIGN_OR_RETURN(parts->metrics_page, MetricsPage::Serve(address, parts->metrics));
    spdlog::info("metrics at http://{}/metrics", WithPort(address, parts->metrics_page->port()));
  }
  LOWDIM_ASSIGN_OR_RETURN(parts->api, ListenForApi(options.listen, credentials, parts->service,
                                                   options.limits, options.store.is_shared()));
  if (!options.health_listen.empty()) {
    LOWDIM_ASSIGN_OR_RETURN(parts->health, ListenForHealth(options.health_listen));
    spdlog::info("health checks at {}", parts->health.address);
  }
  parts->OpenPorts();
  if (options.store.is_shared()) parts->KeepLeases();
  if (options.role != Role::kServe) parts->jobs.Start(options.role == Role::kAll);
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

const std::string& Server::address() const { return parts_->api.address; }

Status Server::ReloadTokens() { return parts_->tokens.Load(); }

bool Server::Stop() {
  const auto deadline =
      std::chrono::system_clock::now() + std::chrono::seconds(parts_->options.drain_seconds);
  grpc::Server* const health = parts_->health.server.get();
  if (health != nullptr) health->GetHealthCheckService()->Shutdown();
  parts_->api.server->GetHealthCheckService()->Shutdown();
  parts_->jobs.Stop();
  parts_->api.acceptor.reset();
  parts_->api.server->Shutdown(deadline);
  parts_->ClosePorts();
  if (health != nullptr) health->Shutdown(std::chrono::system_clock::now());
  return parts_->jobs.WaitUntilIdle(deadline);
}

}  // namespace lowdim::server
