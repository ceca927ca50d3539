// An ONNX model, ready to run. The runtime is large and optional, so it lives in a module of its
// own (onnx/module.cc), which the server loads when an encoder is first used.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace lowdim::server {

// Errors are exceptions, as they are in the runtime. It is thread-safe.
class Network {
 public:
  // Each input has a vector for each of `positions`, which is 1 if the model pools them itself.
  struct Output {
    size_t positions = 0;
    size_t size = 0;
    std::vector<float> values;
  };

  virtual ~Network() = default;

  virtual bool takes_images() const = 0;
  virtual bool pools() const = 0;
  // `tokens` holds `rows` sequences of one length.
  virtual Output RunOnTokens(std::span<const int64_t> tokens, size_t rows) const = 0;
  // `planes` holds the red, the green and the blue values of one image.
  virtual Output RunOnPixels(std::span<const float> planes, size_t width, size_t height) const = 0;
};

// The caller owns the result. Up to `threads` runs go on at once, each on one thread.
extern "C" Network* LowdimOpenNetwork(const char* path, size_t threads);

}  // namespace lowdim::server
