#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "client/cli/input/byte_stream.h"

struct zip;

namespace lowdim::cli {

// A zip archive, such as .xlsx and .npz files are. Its entries are streamed.
class ZipArchive {
 public:
  // Refuses an archive whose entries add up to more than the limit.
  ZipArchive(const std::string& path, const UnpackLimit& limit);

  const std::vector<std::string>& names() const { return names_; }
  bool Has(const std::string& name) const;
  // The stream keeps the archive open.
  std::unique_ptr<ByteStream> Open(const std::string& name) const;
  // Throws if the entries stand for this many bytes, and that is past the limit.
  void CheckUnpacked(double bytes) const { limit_.Check(bytes, size_); }

 private:
  std::shared_ptr<zip> archive_;
  UnpackLimit limit_;
  uint64_t size_;
  std::vector<std::string> names_;
};

}  // namespace lowdim::cli
