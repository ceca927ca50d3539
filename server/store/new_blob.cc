#include "server/store/new_blob.h"

#include <utility>

#include "server/store/store.h"

namespace lowdim::server {

StatusOr<std::unique_ptr<NewBlob>> NewBlob::Create(const Store& store, const std::string& kind) {
  LOWDIM_ASSIGN_OR_RETURN(std::string name, store.catalog->RegisterBlob(kind));
  std::unique_ptr<NewBlob> blob(new NewBlob(store, std::move(name)));
  LOWDIM_ASSIGN_OR_RETURN(blob->writer_, store.blobs->Create(blob->name()));
  return blob;
}

NewBlob::~NewBlob() {
  writer_.reset();
  store_.catalog->AbandonBlob(name_).IgnoreError();  // If this fails, the next start does it.
}

Status NewBlob::Append(std::span<const std::byte> bytes) {
  size_ += bytes.size();
  return writer_->Append(bytes);
}

}  // namespace lowdim::server
