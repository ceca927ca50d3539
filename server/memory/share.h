#pragma once

#include <algorithm>
#include <cstdint>

#include "server/memory/account.h"

namespace lowdim::server {

// A part of a call's reservation that can be given back alone. With a second reservation instead, a
// call that is too large would take its own other part for load, and be told to try again.
class Share {
 public:
  explicit Share(Reservation& whole) : whole_(whole) {}
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;
  ~Share() { Release(); }

  Status GrowTo(uint64_t bytes) { return bytes <= bytes_ ? OkStatus() : Add(bytes - bytes_); }
  Status Add(uint64_t bytes) {
    LOWDIM_RETURN_IF_ERROR(whole_.Add(bytes));
    bytes_ += bytes;
    return OkStatus();
  }
  void Release() {
    whole_.Set(whole_.bytes() - std::min(whole_.bytes(), bytes_));
    bytes_ = 0;
  }

 private:
  Reservation& whole_;
  uint64_t bytes_ = 0;
};

}  // namespace lowdim::server
