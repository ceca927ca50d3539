#pragma once

#include <absl/status/statusor.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace lowdim::test {

inline absl::Status StatusIn(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusIn(const absl::StatusOr<T>& result) {
  return result.status();
}

// An error fails the test, by an exception, so these work in helpers too.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

MATCHER_P2(FailsWith, code, text,
           "is " + absl::StatusCodeToString(code) + " with \"" + std::string(text) + "\"") {
  const absl::Status& status = StatusIn(arg);
  *result_listener << "the status is " << status.ToString();
  return status.code() == code && std::string(status.message()).find(text) != std::string::npos;
}

inline auto IsInvalid(const std::string& text) {
  return FailsWith(absl::StatusCode::kInvalidArgument, text);
}

}  // namespace lowdim::test
