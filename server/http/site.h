#pragma once

#include <string>
#include <vector>

#include "server/api/gate.h"
#include "server/http/exchange.h"
#include "server/http/waiting_room.h"

namespace lowdim::server {

// All that --http-listen serves: the API, its OpenAPI document and the console. Thread-safe.
//
// A browser sends a page's requests wherever the page likes, loopback included. So a request is
// refused if another site's page made it, unless that site is allowed. A site can also point its
// own name at loopback, and so pass for this one; on loopback the Host must therefore be a local
// name.
class Site {
 public:
  Site(Gate& gate, const std::string& address, std::vector<std::string> allowed_origins);

  void Serve(Exchange& exchange) const;

 private:
  bool Allows(const std::string& origin) const;
  Status CheckSender(const Exchange& exchange) const;
  bool ServePage(Exchange& exchange) const;

  Gate& gate_;
  mutable WaitingRoom room_;
  const bool is_on_loopback_;
  const std::vector<std::string> allowed_origins_;
  const std::string openapi_;
  const std::string console_policy_;
};

// Refuses what is not of the form https://HOST or http://HOST:PORT.
Status CheckOrigin(const std::string& origin);

}  // namespace lowdim::server
