// The two files of a version: the model as it was fitted, and the changes to its documents since.
#pragma once

#include <memory>

#include "core/model/model.h"
#include "server/store/store.h"

namespace lowdim::server {

// Each returns a committed blob, which is an immutable file in the store.
StatusOr<std::unique_ptr<NewBlob>> SaveFitted(const Model& model, const Store& store);
StatusOr<std::unique_ptr<NewBlob>> SaveChanges(const Model& model, const Store& store);

struct SavedFit {
  std::unique_ptr<NewBlob> blob;
  bool has_records = false;
};

// Works like SaveFitted. If the model's rows can stand for the vectors of the upload that it was
// fitted on, the file gains what it takes to serve as the file of records too (row_references.h).
StatusOr<SavedFit> SaveWithUpload(const Model& model, const std::string& upload, const Store& store,
                                  const MemoryBudget& memory, const Context& context);

// Returns whether the version's CorpusRules join the spellings of a name, without loading it.
StatusOr<bool> JoinsSpellings(const Head& head, const Store& store);

// A version's files, open but not yet read.
class VersionFiles {
 public:
  // Returns NOT_FOUND if a file is missing. A version that would take most of `memory_limit` leaves
  // its full rows in the files, if it has short codes to search on. Its answers are the same.
  static StatusOr<VersionFiles> Open(const Head& head, const Store& store, uint64_t memory_limit);

  Footprint footprint() const;

  // Loads the model, with its documents as they were at head.saved_position.
  StatusOr<Model> Load() const;

 private:
  Head head_;
  Paging paging_ = Paging::kAtOnce;
  std::shared_ptr<const ByteSource> fitted_;
  std::shared_ptr<const ByteSource> changes_;  // It is null if no changes have been saved.
};

}  // namespace lowdim::server
