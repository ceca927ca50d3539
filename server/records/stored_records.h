// A generation's documents as the store has them: a file of records, and the log since. A
// generation is the life of a model's documents from a Fit or an import on. A position counts the
// documents that were written or deleted in it, and so names one state of them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/base/memory_budget.h"
#include "core/io/bytes.h"
#include "server/records/records_file.h"
#include "server/store/store.h"

namespace lowdim {
class Corpus;
}

namespace lowdim::server {

// Estimates the memory needed to read a log of `bytes` that writes or deletes `changes` IDs.
inline uint64_t BytesToReadLog(uint64_t bytes, uint64_t changes) {
  return 2 * bytes + 250 * changes;
}
inline uint64_t BytesToReadLog(const Head& head) {
  return BytesToReadLog(head.log_bytes, head.position - head.records_position);
}

// The net effect of some entries of the log.
class FoldedLog {
 public:
  // Folds the entries that lead from `from` to `position`. Returns DATA_LOSS if one is missing.
  static StatusOr<FoldedLog> Of(std::vector<Log::Entry> entries, uint64_t from, uint64_t position);

  bool Touches(const std::string& id) const { return last_change_.contains(id); }
  // Returns the IDs whose last change was a deletion.
  std::vector<std::string> Deleted() const;
  // Moves the records that no later entry touches out to `visit`, oldest first.
  Status TakeBatches(const VisitBatch& visit);

 private:
  std::vector<Change> changes_;
  std::vector<uint64_t> positions_;
  std::unordered_map<std::string, size_t> last_change_;
};

// The records that are live at one position. It holds all that it needs, whatever happens to the
// model later, and can be read once.
class StoredRecords {
 public:
  // Opens the records at `position`, or by default at the latest. Returns ABORTED if a checkpoint
  // has passed the given position.
  static StatusOr<StoredRecords> Open(const Store& store, int64_t generation,
                                      std::optional<uint64_t> position = std::nullopt);
  static StatusOr<StoredRecords> OfUpload(const Store& store, const std::string& blob);

  uint64_t position() const { return position_; }
  // Returns an upper bound on the size of the records' inputs.
  uint64_t bytes() const { return bytes_; }
  // Returns how much memory this holds until it has been read.
  uint64_t held_bytes() const { return held_bytes_; }

  // `on_columns` is called first.
  Status Read(const std::function<void(Columns)>& on_columns, const VisitBatch& visit) &&;
  // Writes the records as a file of records: the columns, and then batches.
  Status CopyTo(SectionWriter& writer, const Context::StopCheck& check_stop) &&;

 private:
  StoredRecords() = default;

  std::unique_ptr<ByteSource> file_;
  FoldedLog log_;
  uint64_t position_ = 0;
  uint64_t bytes_ = 0;
  uint64_t held_bytes_ = 0;
};

struct Backlog {
  std::vector<std::string> deleted;
  uint64_t position;  // This is the generation's latest position.
};

// Receives some of the upserted records, and the memory that is left beside them.
using TakeUpserted = std::function<Status(const Records&, const MemoryBudget&)>;

// Reads what has happened to the generation since `corpus` was current, at `position`. The upserted
// records come in parts of about `part_bytes`, since images as they came may take far more than a
// model of them.
StatusOr<Backlog> ReadBacklog(const Store& store, int64_t generation, const Corpus& corpus,
                              uint64_t position, size_t part_bytes, const MemoryBudget& memory,
                              const TakeUpserted& take);

}  // namespace lowdim::server
