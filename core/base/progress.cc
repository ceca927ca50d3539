#include "core/base/progress.h"

#include <algorithm>

namespace lowdim {

void Progress::BeginPhase(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  ChargeCurrentPhase(times_, now);
  current_ = std::ranges::find(times_, name, &PhaseTime::name) - times_.begin();
  if (current_ == times_.size()) times_.push_back({.name = std::string(name)});
  current_since_ = now;
}

void Progress::Advance(double fraction) {
  const std::lock_guard lock(mutex_);
  fraction_ = std::max(fraction_, fraction);
}

void Progress::Report(const EpochLoss& point) {
  const std::lock_guard lock(mutex_);
  if (point.epoch == 1)
    curve_.erase(std::ranges::find(curve_, point.stage, &EpochLoss::stage), curve_.end());
  curve_.push_back(point);
}

std::vector<EpochLoss> Progress::curve() const {
  const std::lock_guard lock(mutex_);
  return curve_;
}

std::string Progress::phase() const {
  const std::lock_guard lock(mutex_);
  return times_.empty() ? "" : times_[current_].name;
}

double Progress::fraction() const {
  const std::lock_guard lock(mutex_);
  return fraction_;
}

std::vector<PhaseTime> Progress::phase_times() const {
  const std::lock_guard lock(mutex_);
  std::vector<PhaseTime> times = times_;
  ChargeCurrentPhase(times, Clock::now());
  return times;
}

void Progress::ChargeCurrentPhase(std::vector<PhaseTime>& times, Clock::time_point now) const {
  if (times.empty()) return;
  times[current_].seconds += std::chrono::duration<double>(now - current_since_).count();
}

}  // namespace lowdim
