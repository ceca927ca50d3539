#include "server/http/waiting_room.h"

#include <algorithm>
#include <utility>

#include "server/errors.h"

namespace lowdim::server {

WaitingRoom::Seat::Seat(WaitingRoom& room, const Socket& socket) : room_(room) {
  const std::lock_guard lock(room_.mutex_);
  own_ = room_.occupants_.insert(room_.occupants_.end(), {&socket});
}

WaitingRoom::Seat::~Seat() {
  const std::lock_guard lock(room_.mutex_);
  room_.bytes_ -= own_->bytes;
  room_.occupants_.erase(own_);
}

Status WaitingRoom::Seat::GrowTo(uint64_t bytes) {
  // A smaller step counts for nothing. So a small body is never refused, and a trickle is a stall.
  constexpr uint64_t kStep = 64 << 10;
  const uint64_t most = room_.limits_.memory.value / 4;
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(room_.mutex_);
  if (bytes < own_->bytes + kStep) return OkStatus();
  own_->last_grown = now;
  const auto is_full = [&] {
    const uint64_t of_others = room_.bytes_ - own_->bytes;
    return of_others > 0 && of_others + bytes > most;
  };
  for (Occupant& other : room_.occupants_) {
    if (!is_full()) break;
    if (other.bytes == 0 || now - other.last_grown < std::chrono::seconds(1)) continue;
    other.socket->Interrupt();
    room_.bytes_ -= std::exchange(other.bytes, 0);
  }
  if (is_full()) {
    return AsOverload(Error(StatusCode::kResourceExhausted,
                            "other bodies that are arriving leave no room; try again ({})",
                            room_.limits_.memory.flag));
  }
  room_.bytes_ += bytes - std::exchange(own_->bytes, bytes);
  return OkStatus();
}

}  // namespace lowdim::server
