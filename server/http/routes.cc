#include "server/http/routes.h"

#include <absl/strings/str_split.h>
#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "core/base/utf8.h"

namespace lowdim::server {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

StatusOr<std::string> PercentDecoded(const std::string& text) {
  int size = 0;
  const CurlText decoded(
      curl_easy_unescape(nullptr, text.c_str(), static_cast<int>(text.size()), &size), curl_free);
  if (decoded == nullptr) throw std::bad_alloc();
  if (!IsUtf8({decoded.get(), static_cast<size_t>(size)}))
    return InvalidArgument("the URL has text that is not UTF-8");
  return std::string(decoded.get(), size);
}

}  // namespace

// A field ends at a slash or a colon, so an ID that has either must be percent-encoded.
std::optional<Parameters> Route::Match(std::string_view path) const {
  Parameters fields;
  for (std::string_view rest = pattern;;) {
    const std::string_view fixed = rest.substr(0, rest.find('{'));
    if (!path.starts_with(fixed)) return std::nullopt;
    path.remove_prefix(fixed.size());
    rest.remove_prefix(fixed.size());
    if (rest.empty()) return path.empty() ? std::optional(fields) : std::nullopt;
    const std::string_view value = path.substr(0, path.find_first_of("/:"));
    if (value.empty()) return std::nullopt;
    fields.emplace_back(rest.substr(1, rest.find('}') - 1), value);
    path.remove_prefix(value.size());
    rest.remove_prefix(rest.find('}') + 1);
  }
}

const google::protobuf::Descriptor& Route::request_type() const {
  const google::protobuf::Descriptor& type = *rpc->method->input_type();
  return rpc->method->client_streaming() ? *type.FindFieldByName("header")->message_type() : type;
}

bool Route::takes_file() const {
  return rpc->method->input_type()->FindFieldByName("data") != nullptr;
}

bool Route::gives_file() const {
  return rpc->method->output_type()->FindFieldByName("data") != nullptr;
}

bool Route::takes_rows() const {
  const google::protobuf::Descriptor& type = *rpc->method->input_type();
  return type.FindFieldByName("packed") != nullptr || type.FindFieldByName("batch") != nullptr;
}

std::span<const Route> AllRoutes() {
  static const std::vector<Route> all = [] {
    std::vector<Route> routes;
    for (const Rpc& rpc : AllRpcs()) {
      for (const std::string& line : rpc.info().http())
        routes.push_back({&rpc, line.substr(0, line.find(' ')), line.substr(line.find(' ') + 1)});
    }
    return routes;
  }();
  return all;
}

StatusOr<Parameters> DecodeParameters(Parameters of_path, std::string_view query) {
  std::string spaced(query);
  std::ranges::replace(spaced, '+', ' ');
  Parameters all = std::move(of_path);
  for (const absl::string_view pair : absl::StrSplit(spaced, '&', absl::SkipEmpty()))
    all.push_back(absl::StrSplit(pair, absl::MaxSplits('=', 1)));
  for (auto& [name, value] : all) {
    LOWDIM_ASSIGN_OR_RETURN(name, PercentDecoded(name));
    LOWDIM_ASSIGN_OR_RETURN(value, PercentDecoded(value));
  }
  return all;
}

std::string PercentEncoded(std::string_view text) {
  const std::string terminated(text);
  const CurlText encoded(
      curl_easy_escape(nullptr, terminated.c_str(), static_cast<int>(text.size())), curl_free);
  return encoded == nullptr ? "" : encoded.get();
}

}  // namespace lowdim::server
