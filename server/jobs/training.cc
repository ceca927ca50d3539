#include <algorithm>
#include <utility>

#include "core/features/packing.h"
#include "core/model/training_data.h"
#include "server/convert/spec.h"
#include "server/encoders/encoders.h"
#include "server/errors.h"
#include "server/jobs/work.h"

namespace lowdim::server {
namespace {

// A fit on a sample would not help, since it too holds every document.
Status WithAdviceOnMemory(const Status& status, const Limits& limits) {
  if (!absl::IsResourceExhausted(status)) return status;
  return Reworded(status,
                  "to read the documents, {}; delete some, or give the server more memory ({})",
                  Message(status), limits.memory.flag);
}

// An encoded image's file is of no more use. Its vector stands in, so that copies still show.
void DropImageFiles(InputList& inputs) {
  if (inputs.kind() != InputKind::kImage) return;
  InputList smaller(InputKind::kImage);
  for (size_t i = 0; i < inputs.size(); ++i)
    smaller.Add(Input(inputs[i].encoding()).WithEncoding(inputs[i].encoding()));
  inputs = std::move(smaller);
}

}  // namespace

StatusOr<std::optional<Packing>> PlanPacking(const JobContext& run, const Context& context) {
  const v1::Job& job = run.claim.job;
  LOWDIM_ASSIGN_OR_RETURN(const DescribedVersion active,
                          run.store.catalog->Describe(job.model_id(), kActiveVersion));
  const v1::InputKind kind = active.model.input_kind();
  if ((kind != v1::INPUT_KIND_VECTOR && kind != v1::INPUT_KIND_IMAGE) || active.model.has_vectors())
    return std::nullopt;
  LOWDIM_ASSIGN_OR_RETURN(const ModelSpec spec, SpecFromProto(job.spec(), run.limits));
  LOWDIM_ASSIGN_OR_RETURN(StoredRecords stored,
                          StoredRecords::Open(run.store, run.claim.generation));
  LOWDIM_RETURN_IF_ERROR(run.memory.Claim(2 * stored.held_bytes()).status());
  InputSurvey survey;
  LOWDIM_RETURN_IF_ERROR(std::move(stored).Read(nullptr, [&](const RecordBatch& batch) {
    LOWDIM_RETURN_IF_ERROR(survey.Add(batch.records));
    return context.CheckStop();
  }));
  return survey.Plan(spec.features);
}

StatusOr<Training> ReadTraining(StoredRecords stored, const ReadOptions& how, const JobContext& run,
                                const Context& context) {
  Training training{.position = stored.position()};
  Records& all = training.records;
  all.packing = how.packing;
  uint64_t bytes_read = 0;
  const uint64_t bytes = stored.bytes();
  // The log is held whole at first. Each entry is freed once it has been read into the records, so
  // the two are not counted together.
  LOWDIM_RETURN_IF_ERROR(run.memory.Claim(stored.held_bytes()).status());
  MemoryTally tally(run.memory);
  const auto read = [&](SectionWriter* copy) {
    const auto take_columns = [&](Columns columns) {
      if (copy != nullptr) BeginRecords(columns, *copy);
      all.columns = std::make_shared<Columns>(std::move(columns));
    };
    LOWDIM_RETURN_IF_ERROR(std::move(stored).Read(take_columns, [&](RecordBatch& batch) {
      const double start = static_cast<double>(bytes_read) / static_cast<double>(bytes);
      bytes_read += batch.records.inputs.bytes().size();
      const double end = static_cast<double>(bytes_read) / static_cast<double>(bytes);
      if (how.encodes) {
        LOWDIM_ASSIGN_OR_RETURN(const MemoryBudget rest, run.memory.Claim(tally.sum()));
        LOWDIM_RETURN_IF_ERROR(OnceThereIsRoom(
            [&] {
              return run.encoders.Complete(batch.records, all.columns->encoding, Side::kDocument,
                                           all.size(), rest, context.Part(start, end));
            },
            context));
      }
      if (copy != nullptr) LOWDIM_RETURN_IF_ERROR(WriteBatch(batch, *copy));
      if (all.columns->encoding.size > 0) DropImageFiles(batch.records.inputs);
      if (how.packing) {
        LOWDIM_RETURN_IF_ERROR(WithAdviceOnMemory(
            Pack(batch.records, *how.packing, tally, context.Silent()), run.limits));
      }
      LOWDIM_RETURN_IF_ERROR(
          WithAdviceOnMemory(tally.Add(LeastBytesToFit(batch.records)), run.limits));
      for (size_t row = 0; row < batch.records.size(); ++row) {
        if (all.size() == 0) {
          all.inputs = InputList(batch.records.inputs.kind());
          // Room that stays unused takes no memory.
          all.inputs.Reserve(std::min(how.packing ? UINT64_MAX : bytes, run.limits.memory.value));
          all.documents.reserve(
              std::min<uint64_t>(run.claim.job.rows(), run.limits.memory.value / sizeof(Document)));
        }
        all.inputs.Add(batch.records.inputs[row]);
        all.documents.push_back(std::move(batch.records.documents[row]));
      }
      context.Advance(end);
      return context.CheckStop();
    }));
    if (copy != nullptr) EndRecords(*copy);
    return OkStatus();
  };
  if (how.rewrites) {
    LOWDIM_ASSIGN_OR_RETURN(
        training.rewritten,
        NewBlob::Write(run.store, kRecordsKind, [&](SectionWriter& copy) { return read(&copy); }));
  } else {
    LOWDIM_RETURN_IF_ERROR(read(nullptr));
  }
  return training;
}

}  // namespace lowdim::server
