#include "server/store/new_blob.h"

#include <utility>

#include "server/store/store.h"

namespace lowdim::server {

StatusOr<std::unique_ptr<NewBlob>> NewBlob::Create(const Store& store, std::string_view kind) {
  LOWDIM_ASSIGN_OR_RETURN(std::string name, store.catalog->RegisterBlob(std::string(kind)));
  std::unique_ptr<NewBlob> blob(new NewBlob(store, std::move(name)));
  LOWDIM_ASSIGN_OR_RETURN(blob->writer_, store.blobs->Create(blob->blob_.name));
  return blob;
}

StatusOr<std::unique_ptr<NewBlob>> NewBlob::Write(
    const Store& store, std::string_view kind, const std::function<Status(SectionWriter&)>& fill) {
  LOWDIM_ASSIGN_OR_RETURN(auto blob, Create(store, kind));
  SectionWriter writer(*blob, kind);
  LOWDIM_RETURN_IF_ERROR(fill(writer));
  LOWDIM_RETURN_IF_ERROR(writer.Finish());
  LOWDIM_RETURN_IF_ERROR(blob->Commit());
  return blob;
}

NewBlob::~NewBlob() {
  writer_.reset();
  store_.catalog->AbandonBlob(blob_.name).IgnoreError();
}

Status NewBlob::Append(std::span<const std::byte> bytes) {
  blob_.bytes += bytes.size();
  return writer_->Append(bytes);
}

}  // namespace lowdim::server
