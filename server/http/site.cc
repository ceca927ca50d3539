#include "server/http/site.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <openssl/sha.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "server/address.h"
#include "server/embedded_files.h"
#include "server/http/calls.h"
#include "server/http/error_reply.h"
#include "server/http/openapi.h"

namespace lowdim::server {
namespace {

std::string HostOf(const std::string& origin) {
  const size_t mark = origin.find("://");
  return mark == std::string::npos ? "" : origin.substr(mark + 3);
}

std::string WithoutPort(const std::string& host) {
  return absl::AsciiStrToLower(host.ends_with(']') ? host : host.substr(0, host.rfind(':')));
}

std::string HashOfFile(std::string_view name) {
  const std::string_view text = EmbeddedFile(name);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash = {};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), hash.data());
  return absl::Base64Escape({reinterpret_cast<const char*>(hash.data()), hash.size()});
}

// The console shows a plot's page in a frame, which inherits this policy. That page has its style
// and its script inside itself, so they are allowed by their hashes.
std::string ConsolePolicy() {
  return fmt::format(
      "default-src 'none'; script-src 'self' 'sha256-{}'; style-src 'self' 'sha256-{}'; "
      "connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
      "frame-ancestors 'none'",
      HashOfFile("pictures/page.js"), HashOfFile("pictures/page.css"));
}

void RefusePath(const std::vector<std::string>& methods, Exchange& exchange) {
  if (methods.empty()) {
    ReplyWithError(Error(StatusCode::kNotFound,
                         "there is no route {}; /openapi.json lists them, and an ID must be "
                         "percent-encoded",
                         Quoted(exchange.path())),
                   exchange);
    return;
  }
  exchange.AddHeader("Allow", absl::StrJoin(methods, ", "));
  ReplyWithError(InvalidArgument("this route takes {}", absl::StrJoin(methods, " or ")), exchange,
                 405);
}

void AllowPreflight(Exchange& exchange) {
  exchange.AddHeader("Access-Control-Allow-Methods", "GET, POST, DELETE");
  exchange.AddHeader("Access-Control-Allow-Headers", "Authorization, Content-Type, X-Request-Id");
  exchange.AddHeader("Access-Control-Max-Age", "600");
  exchange.Reply(200, "text/plain", "");
}

}  // namespace

Status CheckOrigin(const std::string& origin) {
  const std::string host = HostOf(origin);
  const auto fits_host = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || absl::StrContains("-._:[]", c);
  };
  if ((origin.starts_with("http://") || origin.starts_with("https://")) && !host.empty() &&
      std::ranges::all_of(host, fits_host)) {
    return OkStatus();
  }
  return InvalidArgument(
      "--http-allow-origin is {}; it must be as a browser sends it, in lower case and with no "
      "path, "
      "such as https://app.example or http://localhost:3000",
      Quoted(origin));
}

Site::Site(Gate& gate, const std::string& address, std::vector<std::string> allowed_origins)
    : gate_(gate),
      room_(gate.backend().limits),
      is_on_loopback_(IsLocal(address) && !IsUnixSocket(address)),
      allowed_origins_(std::move(allowed_origins)),
      openapi_(OpenApiDocument()),
      console_policy_(ConsolePolicy()) {}

bool Site::Allows(const std::string& origin) const {
  return std::ranges::count(allowed_origins_, origin) > 0;
}

Status Site::CheckSender(const Exchange& exchange) const {
  const std::string host = exchange.Header("Host");
  const std::string name = WithoutPort(host);
  const auto is_its_host = [&](const auto& origin) { return WithoutPort(HostOf(origin)) == name; };
  if (is_on_loopback_ && !IsLoopback(name) && std::ranges::none_of(allowed_origins_, is_its_host)) {
    return Error(StatusCode::kPermissionDenied,
                 "the Host is {}, and this server is on loopback; call it as localhost, or name "
                 "that site with --http-allow-origin",
                 Quoted(host));
  }
  if (const std::string origin = exchange.Header("Origin"); exchange.HasHeader("Origin")) {
    // The scheme may differ, since a proxy may have ended TLS.
    if (Allows(origin) || (!host.empty() && absl::EqualsIgnoreCase(HostOf(origin), host)))
      return OkStatus();
    return Error(StatusCode::kPermissionDenied,
                 "a page from {} may not call this server, unless --http-allow-origin names it",
                 Quoted(origin));
  }
  // An image, a script or a link has no Origin. Another site may still link to the console.
  if (exchange.Header("Sec-Fetch-Site").ends_with("-site") && exchange.path() != "/")
    return Error(StatusCode::kPermissionDenied, "a page from another site may not load this");
  return OkStatus();
}

// These pages hold nothing of any user, so they need no token.
bool Site::ServePage(Exchange& exchange) const {
  if (exchange.method() != "GET" && exchange.method() != "HEAD") return false;
  if (exchange.path() == "/openapi.json") {
    exchange.Reply(200, kJsonType, openapi_);
    return true;
  }
  const std::string path(exchange.path() == "/" ? "/console/index.html" : exchange.path());
  const std::string_view file = path.starts_with("/console/") ? EmbeddedFile(path.substr(1)) : "";
  if (file.empty()) return false;
  static const std::map<std::string, std::string> types = {{".css", "text/css"},
                                                           {".html", "text/html"},
                                                           {".js", "text/javascript"},
                                                           {".svg", "image/svg+xml"}};
  exchange.AddHeader("Content-Security-Policy", console_policy_);
  exchange.Reply(200, types.at(std::filesystem::path(path).extension()) + "; charset=utf-8", file);
  return true;
}

void Site::Serve(Exchange& exchange) const {
  if (const Status status = CheckSender(exchange); !status.ok()) {
    spdlog::info("refused a request: {}", Redacted(Message(status)));
    ReplyWithError(status, exchange);
    return;
  }
  if (const std::string origin = exchange.Header("Origin"); Allows(origin)) {
    exchange.AddHeader("Access-Control-Allow-Origin", origin);
    exchange.AddHeader("Access-Control-Expose-Headers",
                       "Lowdim-Read-As, Retry-After, X-Request-Id");
    if (exchange.method() == "OPTIONS") {
      AllowPreflight(exchange);
      return;
    }
  }
  std::vector<std::string> methods;
  for (const Route& route : AllRoutes()) {
    std::optional<Parameters> fields = route.Match(exchange.path());
    if (fields && route.method == exchange.method()) {
      CallOverHttp(route, *std::move(fields), gate_, room_, exchange);
      return;
    }
    if (fields) methods.push_back(route.method);
  }
  if (!ServePage(exchange)) RefusePath(methods, exchange);
}

}  // namespace lowdim::server
