#pragma once

#include <memory>
#include <string>

#include "core/base/status.h"
#include "server/options.h"

namespace lowdim::server {

// Puts the store, the job runner and the handlers together behind a port.
class Server {
 public:
  static StatusOr<std::unique_ptr<Server>> Start(const Options& options);
  ~Server();

  const std::string& address() const;

  // Reads the file of tokens again. Calls under way keep their access.
  Status ReloadTokens();

  // Reports NOT_SERVING, queues a running fit again, and lets calls finish until the drain
  // deadline. Returns false if the fit's thread is still busy then; the destructor waits for it.
  bool Stop();

 private:
  struct Parts;

  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace lowdim::server
