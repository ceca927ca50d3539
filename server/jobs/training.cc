#include "server/jobs/training.h"

#include <algorithm>
#include <utility>

#include "server/models/model_cache.h"

namespace lowdim::server {

StatusOr<Training> ReadTraining(StoredRecords stored, bool purge, const Workshop& shop,
                                const Context& context) {
  Training training{.position = stored.position()};
  Records& all = training.records;
  const uint64_t bytes = stored.bytes();
  const Limit& memory = shop.limits.memory;
  shop.models.MakeRoom(std::min(bytes, memory.value));
  const auto read = [&](SectionWriter* copy) {
    const auto take_names = [&](std::vector<std::string> names) {
      if (copy != nullptr) BeginRecords(names, *copy);
      training.column_names = std::move(names);
    };
    LOWDIM_RETURN_IF_ERROR(std::move(stored).Read(take_names, [&](RecordBatch& batch) {
      if (copy != nullptr) LOWDIM_RETURN_IF_ERROR(WriteBatch(batch, *copy));
      for (size_t row = 0; row < batch.records.size(); ++row) {
        if (all.size() == 0) {
          all.inputs = InputList(batch.records.inputs.kind());
          all.inputs.Reserve(bytes);
        }
        all.inputs.Add(batch.records.inputs[row]);
        all.documents.push_back(std::move(batch.records.documents[row]));
      }
      LOWDIM_RETURN_IF_ERROR(
          memory.Check(all.inputs.bytes().size(), "the size in bytes of the inputs read so far"));
      context.Advance(static_cast<double>(all.inputs.bytes().size()) / static_cast<double>(bytes));
      return context.CheckStop();
    }));
    if (copy != nullptr) EndRecords(*copy);
    return OkStatus();
  };
  if (purge) {
    LOWDIM_ASSIGN_OR_RETURN(
        training.purged,
        NewBlob::Write(shop.store, kRecordsKind, [&](SectionWriter& copy) { return read(&copy); }));
  } else {
    LOWDIM_RETURN_IF_ERROR(read(nullptr));
  }
  return training;
}

}  // namespace lowdim::server
