#include "server/models/model_files.h"

#include <utility>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/io/verify.h"
#include "server/errors.h"
#include "server/records/row_references.h"

namespace lowdim::server {
namespace {

constexpr const char* kChangesKind = "changes";

template <typename Read>
auto ReadBlob(const std::shared_ptr<const ByteSource>& file, const std::string& blob,
              std::string_view kind, Paging paging, const Read& read)
    -> decltype(read(std::declval<SectionReader&>())) {
  auto result = ReadFile(*file, kind, [&](SectionReader& reader) {
    if (paging == Paging::kOnDemand) reader.LeaveRowsIn(file);
    return read(reader);
  });
  if (result.ok()) return result;
  return Reworded(result.status(), "file {}: {}", blob, Message(result.status()));
}

StatusOr<Model> LoadWithoutRecords(SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(Model model, Model::LoadFitted(reader));
  if (reader.IsNext(kColumnNamesSection))
    LOWDIM_RETURN_IF_ERROR(reader.SkipTo(format::kEndSection));
  return model;
}

bool HasCodes(const ByteSource* file) {
  bool has = false;
  if (file != nullptr)
    ForEachSection(*file, [&](const auto& section) { has |= section.name == "codebook.codes"; });
  return has;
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

StatusOr<SavedFit> SaveWithUpload(const Model& model, const std::string& upload, const Store& store,
                                  const MemoryBudget& memory, const Context& context) {
  SavedFit saved;
  const auto write = [&](SectionWriter& writer) -> Status {
    StatusOr<std::optional<RowReferences>> references = std::nullopt;
    LOWDIM_RETURN_IF_ERROR(context.Silent().ParallelFor(2, 1, [&](size_t job, size_t /*end*/) {
      if (job == 0) model.SaveFitted(writer);
      if (job == 1) references = RowReferences::Find(model, store, upload, memory, context);
    }));
    LOWDIM_RETURN_IF_ERROR(references.status());
    saved.has_records = references->has_value();
    if (*references) (*references)->Save(model, writer);
    return OkStatus();
  };
  LOWDIM_ASSIGN_OR_RETURN(saved.blob, NewBlob::Write(store, kFittedKind, write));
  return saved;
}

StatusOr<VersionFiles> VersionFiles::Open(const Head& head, const Store& store,
                                          uint64_t memory_limit) {
  VersionFiles files;
  files.head_ = head;
  LOWDIM_ASSIGN_OR_RETURN(files.fitted_, store.blobs->Open(head.model_blob));
  if (!head.changes_blob.empty()) {
    LOWDIM_ASSIGN_OR_RETURN(files.changes_, store.blobs->Open(head.changes_blob));
  }
  if (files.footprint().peak() > memory_limit / 4 * 3 &&
      (HasCodes(files.fitted_.get()) || HasCodes(files.changes_.get()))) {
    files.paging_ = Paging::kOnDemand;
  }
  return files;
}

Footprint VersionFiles::footprint() const {
  return Footprint::OfFile(*fitted_, kColumnNamesSection, paging_) +
         (changes_ != nullptr ? Footprint::OfFile(*changes_, {}, paging_) : Footprint());
}

StatusOr<bool> JoinsSpellings(const Head& head, const Store& store) {
  LOWDIM_ASSIGN_OR_RETURN(const auto file, store.blobs->Open(head.model_blob));
  bool joins = false;
  ForEachSection(*file, [&](const format::SectionOutline& section) {
    joins |= section.name == "corpus.joins_spellings" && section.is_set;
  });
  return joins;
}

StatusOr<Model> VersionFiles::Load() const {
  LOWDIM_ASSIGN_OR_RETURN(
      Model fitted, ReadBlob(fitted_, head_.model_blob, kFittedKind, paging_, LoadWithoutRecords));
  if (changes_ == nullptr) return fitted;
  LOWDIM_ASSIGN_OR_RETURN(Corpus corpus, ReadBlob(changes_, head_.changes_blob, kChangesKind,
                                                  paging_, [&](SectionReader& reader) {
                                                    return fitted.corpus().LoadChanges(reader);
                                                  }));
  return fitted.WithCorpus(std::move(corpus));
}

}  // namespace lowdim::server
