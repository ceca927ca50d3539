#include "server/records/stored_records.h"

#include <unordered_set>
#include <utility>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/retrieval/corpus.h"
#include "server/records/row_references.h"

namespace lowdim::server {
namespace {

constexpr size_t kBatchBytes = 1 << 20;
constexpr size_t kBatchRecords = 8192;

bool IsOfAModel(const ByteSource& file) { return SectionReader::Open(file, kFittedKind).ok(); }

uint64_t BytesIn(const Log& log) {
  uint64_t bytes = 0;
  for (const Log::Entry& entry : log.entries) bytes += entry.change.size();
  return bytes;
}

// Collects the records that were written after a position, and hands them on in parts.
class NewerRecords {
 public:
  NewerRecords(uint64_t position, size_t part_bytes, const TakeUpserted& take)
      : position_(position), part_bytes_(part_bytes), take_(take) {}

  Status Add(RecordBatch& batch, const MemoryBudget& memory) {
    const double each =
        1.0 * batch.records.footprint().held / std::max<size_t>(1, batch.records.size());
    for (size_t row = 0; row < batch.positions.size(); ++row) {
      if (batch.positions[row] <= position_) continue;
      part_.Take(batch.records, row, batch.positions[row]);
      bytes_ += each;
    }
    return bytes_ < static_cast<double>(part_bytes_) ? OkStatus() : Flush(memory);
  }

  Status Flush(const MemoryBudget& memory) {
    const Records records = std::exchange(part_, {}).records;
    bytes_ = 0;
    if (records.size() == 0) return OkStatus();
    LOWDIM_ASSIGN_OR_RETURN(const MemoryBudget rest, memory.Claim(records.footprint().held));
    return take_(records, rest);
  }

 private:
  const uint64_t position_;
  const size_t part_bytes_;
  const TakeUpserted& take_;
  RecordBatch part_;
  double bytes_ = 0;
};

// Finds the backlog of a corpus so far behind that the log no longer reaches back to it.
StatusOr<Backlog> CompareWithRecords(StoredRecords stored, const Corpus& corpus,
                                     NewerRecords& newer, MemoryBudget memory) {
  constexpr size_t kBytesForAnId = 100;
  LOWDIM_ASSIGN_OR_RETURN(memory, memory.Claim(stored.held_bytes()));
  Backlog backlog{.position = stored.position()};
  std::unordered_set<std::string> live;
  LOWDIM_RETURN_IF_ERROR(std::move(stored).Read(nullptr, [&](RecordBatch& batch) {
    LOWDIM_ASSIGN_OR_RETURN(memory, memory.Claim(batch.records.size() * kBytesForAnId));
    for (const Document& document : batch.records.documents) live.insert(document.id);
    return newer.Add(batch, memory);
  }));
  LOWDIM_RETURN_IF_ERROR(newer.Flush(memory));
  for (const Corpus::Part& part : corpus.parts()) {
    part.live->ForEach([&](size_t i) {
      const std::string& id = part.segment->contents().documents[i].id;
      if (!live.contains(id)) backlog.deleted.push_back(id);
    });
  }
  return backlog;
}

}  // namespace

StatusOr<FoldedLog> FoldedLog::Of(std::vector<Log::Entry> entries, uint64_t from,
                                  uint64_t position) {
  FoldedLog log;
  uint64_t reached = from;
  for (Log::Entry& entry : entries) {
    if (entry.position > position) break;
    LOWDIM_ASSIGN_OR_RETURN(Change change, Change::Decode(std::exchange(entry.change, {})));
    reached += change.size();
    const size_t number = log.changes_.size();
    for (const Document& document : change.upserted.documents)
      log.last_change_[document.id] = number;
    for (const std::string& id : change.deleted) log.last_change_[id] = number;
    log.changes_.push_back(std::move(change));
    log.positions_.push_back(entry.position);
  }
  if (reached == position) return log;
  return DataLoss("the log lacks some of the writes between positions {} and {}", from, position);
}

std::vector<std::string> FoldedLog::Deleted() const {
  std::vector<std::string> ids;
  for (size_t number = 0; number < changes_.size(); ++number) {
    for (const std::string& id : changes_[number].deleted) {
      if (last_change_.at(id) == number) ids.push_back(id);
    }
  }
  return ids;
}

Status FoldedLog::TakeBatches(const VisitBatch& visit) {
  RecordBatch batch;
  for (size_t number = 0; number < changes_.size(); ++number) {
    Records records = std::move(changes_[number].upserted);
    for (size_t row = 0; row < records.size(); ++row) {
      if (last_change_.at(records.documents[row].id) != number) continue;
      batch.Take(records, row, positions_[number]);
    }
    const InputList& inputs = batch.records.inputs;
    if (inputs.bytes().size() + inputs.encoding_bytes() >= kBatchBytes ||
        batch.records.size() >= kBatchRecords) {
      LOWDIM_RETURN_IF_ERROR(visit(batch));
      batch = {};
    }
  }
  return visit(batch);
}

StatusOr<StoredRecords> StoredRecords::OfUpload(const Store& store, const std::string& blob) {
  StoredRecords stored;
  LOWDIM_ASSIGN_OR_RETURN(stored.file_, store.blobs->Open(blob));
  stored.bytes_ = stored.file_->size();
  if (IsOfAModel(*stored.file_))
    stored.bytes_ = std::max(stored.bytes_, RowReferences::BytesOfVectors(*stored.file_));
  return stored;
}

StatusOr<StoredRecords> StoredRecords::Open(const Store& store, int64_t generation,
                                            std::optional<uint64_t> position) {
  for (std::string missing_blob;;) {
    LOWDIM_ASSIGN_OR_RETURN(Log log, store.catalog->ReadLog(generation, 0));
    if (log.records_blob == missing_blob) return DataLoss("the file {} is missing", missing_blob);
    if (position && *position < log.records_position) {
      return Error(StatusCode::kAborted, "the log was compacted meanwhile");
    }
    StatusOr<StoredRecords> stored = OfUpload(store, log.records_blob);
    if (absl::IsNotFound(stored.status())) {  // A checkpoint may just have replaced it.
      missing_blob = log.records_blob;
      continue;
    }
    LOWDIM_RETURN_IF_ERROR(stored.status());
    stored->position_ = position.value_or(log.position);
    stored->bytes_ += BytesIn(log);
    stored->held_bytes_ = BytesToReadLog(BytesIn(log), log.position - log.records_position);
    LOWDIM_ASSIGN_OR_RETURN(stored->log_, FoldedLog::Of(std::move(log.entries),
                                                        log.records_position, stored->position_));
    return stored;
  }
}

Status StoredRecords::Read(const std::function<void(Columns)>& on_columns,
                           const VisitBatch& visit) && {
  const auto is_outdated = [&](const Document& document) { return log_.Touches(document.id); };
  const auto visit_live = [&](RecordBatch& batch) {
    if (std::ranges::none_of(batch.records.documents, is_outdated)) return visit(batch);
    RecordBatch live;
    for (size_t row = 0; row < batch.positions.size(); ++row) {
      if (!is_outdated(batch.records.documents[row]))
        live.Take(batch.records, row, batch.positions[row]);
    }
    return visit(live);
  };
  const auto read = [&](SectionReader& reader) {
    LOWDIM_ASSIGN_OR_RETURN(Columns columns, ReadColumns(reader));
    if (on_columns) on_columns(std::move(columns));
    return ReadBatches(reader, visit_live);
  };
  LOWDIM_RETURN_IF_ERROR(IsOfAModel(*file_) ? RowReferences::Read(*file_, on_columns, visit_live)
                                            : ReadFile(*file_, kRecordsKind, read));
  return log_.TakeBatches(visit);
}

Status StoredRecords::CopyTo(SectionWriter& writer, const Context::StopCheck& check_stop) && {
  LOWDIM_RETURN_IF_ERROR(
      std::move(*this).Read([&](const Columns& columns) { BeginRecords(columns, writer); },
                            [&](const RecordBatch& batch) {
                              LOWDIM_RETURN_IF_ERROR(check_stop());
                              return WriteBatch(batch, writer);
                            }));
  EndRecords(writer);
  return writer.status();
}

StatusOr<Backlog> ReadBacklog(const Store& store, int64_t generation, const Corpus& corpus,
                              uint64_t position, size_t part_bytes, const MemoryBudget& memory,
                              const TakeUpserted& take) {
  NewerRecords newer(position, part_bytes, take);
  LOWDIM_ASSIGN_OR_RETURN(Log log, store.catalog->ReadLog(generation, position));
  if (position < log.records_position) {
    log = {};
    LOWDIM_ASSIGN_OR_RETURN(StoredRecords stored, StoredRecords::Open(store, generation));
    return CompareWithRecords(std::move(stored), corpus, newer, memory);
  }
  // Half of this is free again once the log is decoded.
  const uint64_t log_bytes = BytesToReadLog(BytesIn(log), log.position - position);
  LOWDIM_RETURN_IF_ERROR(memory.Claim(log_bytes).status());
  LOWDIM_ASSIGN_OR_RETURN(const MemoryBudget rest, memory.Claim(log_bytes / 2));
  LOWDIM_ASSIGN_OR_RETURN(FoldedLog folded,
                          FoldedLog::Of(std::move(log.entries), position, log.position));
  LOWDIM_RETURN_IF_ERROR(
      folded.TakeBatches([&](RecordBatch& batch) { return newer.Add(batch, rest); }));
  LOWDIM_RETURN_IF_ERROR(newer.Flush(rest));
  return Backlog{.deleted = folded.Deleted(), .position = log.position};
}

}  // namespace lowdim::server
