// The routes that service.proto declares.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/api/rpcs.h"

namespace lowdim::server {

using Parameters = std::vector<std::pair<std::string, std::string>>;

struct Route {
  const Rpc* rpc;
  std::string method;
  std::string pattern;  // In it, {name} stands for that field of the request.

  // Returns the fields that the path sets, still percent-encoded, or nothing if it does not match.
  std::optional<Parameters> Match(std::string_view path) const;

  // An upload's fields are those of its header.
  const google::protobuf::Descriptor& request_type() const;
  bool has_body() const { return method == "POST"; }
  // These say whether the body of the request or the reply is a file, and not a message.
  bool takes_file() const;
  bool gives_file() const;
  // Returns whether a body may be rows: JSON Lines, a table or an array.
  bool takes_rows() const;
};

std::span<const Route> AllRoutes();

// Returns the decoded fields of a path, followed by those of the query.
StatusOr<Parameters> DecodeParameters(Parameters of_path, std::string_view query);

std::string PercentEncoded(std::string_view text);

}  // namespace lowdim::server
