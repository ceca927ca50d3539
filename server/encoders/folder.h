#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace lowdim::server {

// An encoder's files, laid out as on a model hub. Errors are exceptions that name no path of the
// server's.
class EncoderFolder {
 public:
  static constexpr const char* kNetwork = "onnx/model.onnx";

  explicit EncoderFolder(std::filesystem::path path);

  bool Has(const std::string& file) const;
  std::filesystem::path network() const { return path_ / kNetwork; }
  // Returns an empty object if the file is absent.
  nlohmann::json Read(const std::string& file) const;

  // These cover the files that shape a vector. The stamp is quick, and changes when one is written.
  uint64_t bytes() const { return bytes_; }
  const std::string& stamp() const { return stamp_; }
  uint64_t Checksum() const;

 private:
  std::filesystem::path path_;
  std::vector<std::string> files_;
  uint64_t bytes_ = 0;
  std::string stamp_;
};

}  // namespace lowdim::server
