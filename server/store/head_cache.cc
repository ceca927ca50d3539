#include "server/store/head_cache.h"

namespace lowdim::server {

StatusOr<Head> HeadCache::Get(const std::string& model_id, uint64_t version,
                              absl::FunctionRef<StatusOr<Head>()> read) {
  const std::optional<uint64_t> epoch = database_.QuietEpoch();
  if (!epoch) return read();
  const std::pair key(model_id, version);
  {
    const std::lock_guard lock(mutex_);
    if (*epoch > epoch_) {
      heads_.clear();
      epoch_ = *epoch;
    }
    if (const auto found = heads_.find(key); found != heads_.end()) return found->second;
  }
  LOWDIM_ASSIGN_OR_RETURN(Head head, read());
  const std::lock_guard lock(mutex_);
  if (epoch_ == *epoch) heads_.emplace(key, head);
  return head;
}

}  // namespace lowdim::server
