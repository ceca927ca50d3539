#pragma once

#include <cstdint>
#include <list>
#include <mutex>

#include "server/http/socket.h"
#include "server/limits.h"

namespace lowdim::server {

// Bounds the memory of the large bodies that are still arriving, so that callers who stall cannot
// take all of the account from those who do not. Thread-safe.
class WaitingRoom {
  struct Occupant {
    const Socket* socket;
    uint64_t bytes = 0;
    Deadline last_grown = {};
  };

 public:
  // A body has one while it is received.
  class Seat {
   public:
    Seat(WaitingRoom& room, const Socket& socket);
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat();

    // Makes room by closing the connections of bodies that have stopped growing. If there are
    // none, it fails as an overload.
    Status GrowTo(uint64_t bytes);

   private:
    WaitingRoom& room_;
    std::list<Occupant>::iterator own_;
  };

  explicit WaitingRoom(const Limits& limits) : limits_(limits) {}

 private:
  const Limits& limits_;
  std::mutex mutex_;  // Guards the two fields below, and so keeps the occupants' sockets alive.
  std::list<Occupant> occupants_;
  uint64_t bytes_ = 0;
};

}  // namespace lowdim::server
