#include "server/models/model_files.h"

#include <utility>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim::server {
namespace {

constexpr const char* kFittedKind = "model";
constexpr const char* kChangesKind = "changes";

template <typename Read>
auto ReadBlob(const Store& store, const std::string& blob, const char* kind, const Read& read)
    -> decltype(read(std::declval<SectionReader&>())) {
  LOWDIM_ASSIGN_OR_RETURN(const std::unique_ptr<ByteSource> file, store.blobs->Open(blob));
  auto result = ReadFile(*file, kind, read);
  if (result.ok()) return result;
  return Error(result.status().code(), "file {}: {}", blob, Message(result.status()));
}

}  // namespace

StatusOr<std::unique_ptr<NewBlob>> SaveFitted(const Model& model, const Store& store) {
  return NewBlob::Write(store, kFittedKind, [&](SectionWriter& writer) {
    model.SaveFitted(writer);
    return OkStatus();
  });
}

StatusOr<std::unique_ptr<NewBlob>> SaveChanges(const Model& model, const Store& store) {
  return NewBlob::Write(store, kChangesKind, [&](SectionWriter& writer) {
    model.corpus().SaveChanges(writer);
    return OkStatus();
  });
}

StatusOr<Model> LoadVersion(const Head& head, const Store& store) {
  LOWDIM_ASSIGN_OR_RETURN(Model fitted,
                          ReadBlob(store, head.model_blob, kFittedKind, Model::LoadFitted));
  if (head.changes_blob.empty()) return fitted;
  LOWDIM_ASSIGN_OR_RETURN(
      Corpus corpus, ReadBlob(store, head.changes_blob, kChangesKind, [&](SectionReader& reader) {
        return fitted.corpus().LoadChanges(reader);
      }));
  return fitted.WithCorpus(std::move(corpus));
}

}  // namespace lowdim::server
