#include "server/models/compactor.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

#include "server/models/model_files.h"
#include "server/records/stored_records.h"

namespace lowdim::server {
namespace {

constexpr uint64_t kLeastLogBytes = 256 << 20;
constexpr std::chrono::minutes kIdleTime{1};
constexpr std::chrono::seconds kLongCall{2};

}  // namespace

Compactor::Compactor(const Store& store, ModelCache& models, Collector& collector, ThreadPool& pool,
                     uint64_t least_changes)
    : store_(store),
      models_(models),
      collector_(collector),
      pool_(pool),
      least_changes_(least_changes),
      large_merges_("merge segments", Priority::kLow,
                    std::bind_front(&Compactor::MergeAll, this, MergeSize::kLarge)),
      small_merges_("merge segments", Priority::kLow,
                    std::bind_front(&Compactor::MergeAll, this, MergeSize::kSmall)),
      checkpoints_("save a checkpoint", Priority::kLow,
                   std::bind_front(&Compactor::TendAll, this)) {}

void Compactor::Wake() {
  small_merges_.Wake();
  large_merges_.Wake();
  checkpoints_.Wake();
}

// One merge for each model in turn, until none has any.
Status Compactor::MergeAll(MergeSize size, const Context::StopCheck& check_stop) {
  for (bool merged_any = true; std::exchange(merged_any, false);) {
    for (const ModelCache::Loaded& loaded : models_.List()) {
      const std::shared_ptr<LiveModel> live = loaded.live.lock();
      if (live == nullptr) continue;
      const std::shared_ptr<const Snapshot> snapshot = live->current();
      const Corpus& corpus = snapshot->model.corpus();
      const std::vector<Corpus::Part> sources = PlanMerge(corpus, size);
      if (sources.empty()) continue;
      LOWDIM_RETURN_IF_ERROR(check_stop());
      LOWDIM_ASSIGN_OR_RETURN(const auto merged,
                              Merge(sources, corpus.rules(), Context(&pool_, check_stop)));
      live->ApplyMerge(sources, merged);
      spdlog::debug("model {}: merged {} segments into one of {} documents",
                    Quoted(loaded.model_id), sources.size(), merged->size());
      merged_any = true;
      if (size == MergeSize::kSmall) large_merges_.Wake();
    }
  }
  return OkStatus();
}

// Every write wakes this, so it asks the catalog only about the models that were used since the
// last run, and about the others once in a while.
Status Compactor::TendAll(const Context::StopCheck& check_stop) {
  const ModelCache::Time start = std::chrono::steady_clock::now();
  const bool tends_all = start - all_tended_ >= kIdleTime;
  Status status;
  for (const ModelCache::Loaded& loaded : models_.List()) {
    if (!tends_all && loaded.last_use + kLongCall < tended_) continue;
    LOWDIM_RETURN_IF_ERROR(check_stop());
    const Status tended = Tend(loaded, check_stop);
    // These mean that a replacement, a deletion or a purge got in first.
    if (!absl::IsNotFound(tended) && !absl::IsAborted(tended)) status.Update(tended);
  }
  if (status.ok()) tended_ = start;
  if (status.ok() && tends_all) all_tended_ = start;
  return status;
}

Status Compactor::Tend(const ModelCache::Loaded& loaded, const Context::StopCheck& check_stop) {
  const StatusOr<Head> active = store_.catalog->GetHead(loaded.model_id, kActiveVersion);
  if (!absl::IsNotFound(active.status())) LOWDIM_RETURN_IF_ERROR(active.status());
  if (!active.ok() || active->model_blob != loaded.blob) {
    if (std::chrono::steady_clock::now() - loaded.last_use > kIdleTime) models_.Drop(loaded.blob);
    return OkStatus();
  }
  const Head& head = *active;
  const std::shared_ptr<LiveModel> live = loaded.live.lock();
  if (live == nullptr || !IsLogLong(head)) return OkStatus();
  LOWDIM_ASSIGN_OR_RETURN(const std::shared_ptr<const Snapshot> snapshot,
                          live->At(head, Context(&pool_, check_stop)));

  LOWDIM_ASSIGN_OR_RETURN(StoredRecords stored,
                          StoredRecords::Open(store_, head.generation, snapshot->position));
  const auto save = [&]() -> Status {
    LOWDIM_ASSIGN_OR_RETURN(const auto records,
                            NewBlob::Write(store_, kRecordsKind, [&](SectionWriter& writer) {
                              return std::move(stored).CopyTo(writer, check_stop);
                            }));
    LOWDIM_ASSIGN_OR_RETURN(const auto changes, SaveChanges(snapshot->model, store_));
    return store_.catalog->SaveCheckpoint({.model_id = loaded.model_id,
                                           .version = head.version,
                                           .position = snapshot->position,
                                           .records = records->blob(),
                                           .changes = changes->blob()});
  };
  Status saved = save();
  collector_.Wake();
  if (saved.ok()) {
    spdlog::info("model {}: compacted {} documents", Quoted(loaded.model_id),
                 snapshot->model.corpus().size());
  }
  return saved;
}

// A checkpoint rewrites every record, so it waits for a log in proportion to them. A version that
// was activated again may be behind by more than the log.
bool Compactor::IsLogLong(const Head& head) const {
  const uint64_t changes = head.position - std::min(head.records_position, head.saved_position);
  return changes >= std::max(least_changes_, head.documents / 3) ||
         head.log_bytes >= std::max(kLeastLogBytes, head.records_bytes / 2);
}

}  // namespace lowdim::server
