#include "server/server.h"

#include <grpcpp/health_check_service_interface.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <set>
#include <utility>

#include "core/base/simd.h"
#include "core/base/thread_pool.h"
#include "server/address.h"
#include "server/encoders/encoders.h"
#include "server/grpc/service.h"
#include "server/http/http_server.h"
#include "server/http/site.h"
#include "server/jobs/job_runner.h"
#include "server/listener.h"
#include "server/models/compactor.h"
#include "server/store/collector.h"
#include "server/store/store.h"

namespace lowdim::server {
namespace {

Status CheckGuarded(const char* flag, const std::string& address, const Options& options) {
  LOWDIM_RETURN_IF_ERROR(CheckAddress(flag, address));
  if (IsLocal(address)) return OkStatus();
  if (!options.tokens.any() && !options.tls.client_ca && !options.insecure) {
    return InvalidArgument(
        "{} {} is not a loopback address, so it needs --token (LOWDIM_TOKEN), "
        "--token-file or --tls-client-ca; or pass --insecure if everyone who can reach it may "
        "read and delete every model",
        flag, Quoted(address));
  }
  if (options.tokens.any() && !options.tls.certificate) {
    spdlog::warn("without --tls-cert, tokens and data cross the network unencrypted ({})", flag);
  }
  return OkStatus();
}

Status CheckAddresses(const Options& options) {
  if (!options.health_listen.empty()) {
    LOWDIM_RETURN_IF_ERROR(CheckAddress("--health-listen", options.health_listen));
  }
  if (const std::string& address = options.metrics_listen;
      !address.empty() && (IsUnixSocket(address) || !CheckAddress("", address).ok())) {
    return InvalidArgument("--metrics-listen is {}; it must be HOST:PORT", Quoted(address));
  }
  for (const std::string& origin : options.http_origins)
    LOWDIM_RETURN_IF_ERROR(CheckOrigin(origin));
  if (!options.http_listen.empty())
    LOWDIM_RETURN_IF_ERROR(CheckGuarded("--http-listen", options.http_listen, options));
  return CheckGuarded("--listen", options.listen, options);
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
        gate({.limits = options.limits,
              .store = store,
              .models = models,
              .encoders = encoders,
              .collector = collector,
              .compactor = compactor,
              .jobs = jobs,
              .query_pool = query_pool,
              .background_pool = background_pool,
              .takes_calls = options.role != Role::kFit},
             tokens, metrics),
        service(gate) {}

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
    constexpr size_t kMostScrapers = 64;
    if (metrics_page != nullptr)
      metrics_page->Open(all - kept + kept / 4, std::min<size_t>(kMostScrapers, kept / 8));
    // HTTP's connections leave at least half of the descriptors to gRPC's.
    if (http != nullptr) {
      http->Open(all - kept,
                 std::min<size_t>(options.limits.http_connections.value, (all - kept) / 2));
    }
  }

  Status ListenForMetrics() {
    const auto serve = [this](Exchange& exchange) {
      const bool is_found = exchange.path() == "/metrics";
      exchange.Reply(is_found ? 200 : 404, "text/plain; version=0.0.4",
                     is_found ? metrics.Render() : "The only page is /metrics.\n");
    };
    LOWDIM_ASSIGN_OR_RETURN(
        metrics_page, HttpServer::Bind(options.metrics_listen, nullptr, options.limits, serve));
    spdlog::info("metrics at http://{}/metrics", metrics_page->address());
    return OkStatus();
  }

  Status ListenForHttp() {
    LOWDIM_ASSIGN_OR_RETURN(const auto tls, TlsContextFor(options.tls));
    const auto serve = [site = std::make_shared<Site>(gate, options.http_listen,
                                                      options.http_origins)](Exchange& exchange) {
      site->Serve(exchange);
    };
    LOWDIM_ASSIGN_OR_RETURN(http,
                            HttpServer::Bind(options.http_listen, tls, options.limits, serve));
    spdlog::info("the console and JSON at {}://{}", tls == nullptr ? "http" : "https",
                 http->address());
    return OkStatus();
  }

  // It looks among the newest, since only those can be this server's own.
  StatusOr<std::set<std::string>> UnfinishedJobs() const {
    constexpr size_t kMostJobs = 1000;
    LOWDIM_ASSIGN_OR_RETURN(const Page<v1::Job> page, store.catalog->ListJobs({}, kMostJobs, ""));
    std::set<std::string> ids;
    for (const v1::Job& job : page.items) {
      if (!HasEnded(job)) ids.insert(job.id());
    }
    return ids;
  }

  Status CancelOwnJobs() {
    LOWDIM_ASSIGN_OR_RETURN(const std::set<std::string> unfinished, UnfinishedJobs());
    for (const std::string& id : unfinished) {
      if (!inherited_jobs.contains(id))
        LOWDIM_RETURN_IF_ERROR(store.catalog->CancelJob(id).status());
    }
    collector.Wake();
    return OkStatus();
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
  Gate gate;
  Service service;
  std::set<std::string> inherited_jobs;  // They were unfinished when this server started.
  std::optional<Worker> lease_keeper;
  std::unique_ptr<HttpServer> metrics_page;
  std::unique_ptr<HttpServer> http;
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
  if (options.cancel_jobs_on_stop && options.store.is_shared())
    return InvalidArgument("--cancel-jobs-on-stop is not for replicas, which share their jobs");
  LOWDIM_ASSIGN_OR_RETURN(Store store, OpenStore(options.store, Purpose::kServe));
  auto parts = std::make_unique<Parts>(options, std::move(store));
  LOWDIM_RETURN_IF_ERROR(parts->tokens.Load());
  if (options.cancel_jobs_on_stop) {
    LOWDIM_ASSIGN_OR_RETURN(parts->inherited_jobs, parts->UnfinishedJobs());
  }

  if (!options.metrics_listen.empty()) LOWDIM_RETURN_IF_ERROR(parts->ListenForMetrics());
  if (!options.http_listen.empty()) LOWDIM_RETURN_IF_ERROR(parts->ListenForHttp());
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
  const Deadline steady_deadline = InSeconds(parts_->options.drain_seconds);
  grpc::Server* const health = parts_->health.server.get();
  if (health != nullptr) health->GetHealthCheckService()->Shutdown();
  parts_->api.server->GetHealthCheckService()->Shutdown();
  parts_->jobs.Stop();
  parts_->api.acceptor.reset();
  if (parts_->http != nullptr) parts_->http->Close();
  parts_->api.server->Shutdown(deadline);
  if (parts_->http != nullptr) parts_->http->Finish(steady_deadline);
  parts_->ClosePorts();
  if (parts_->options.cancel_jobs_on_stop) {
    if (const Status status = parts_->CancelOwnJobs(); !status.ok())
      spdlog::error("could not cancel the jobs: {}", Message(status));
  }
  if (health != nullptr) health->Shutdown(std::chrono::system_clock::now());
  return parts_->jobs.WaitUntilIdle(deadline);
}

}  // namespace lowdim::server
