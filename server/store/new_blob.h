#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "server/store/blob_store.h"

namespace lowdim::server {

struct Store;

// A registered blob on its way into the store. Unless the catalog has attached it by the time this
// is destroyed, it is left to the collector.
class NewBlob final : public BlobWriter {
 public:
  static StatusOr<std::unique_ptr<NewBlob>> Create(const Store& store, const std::string& kind);
  NewBlob(const NewBlob&) = delete;
  NewBlob& operator=(const NewBlob&) = delete;
  ~NewBlob() override;

  const std::string& name() const { return name_; }
  uint64_t size() const { return size_; }

  Status Append(std::span<const std::byte> bytes) override;
  Status Commit() override { return writer_->Commit(); }

 private:
  NewBlob(const Store& store, std::string name) : store_(store), name_(std::move(name)) {}

  const Store& store_;
  std::string name_;
  std::unique_ptr<BlobWriter> writer_;
  uint64_t size_ = 0;
};

}  // namespace lowdim::server
