#include "server/jobs/fit_job.h"

#include <utility>

#include "core/io/section_writer.h"
#include "core/model/fit.h"
#include "server/convert/report.h"
#include "server/convert/spec.h"
#include "server/models/model_cache.h"
#include "server/models/model_files.h"
#include "server/records/stored_records.h"

namespace lowdim::server {
namespace {

struct Training {
  Records records;
  std::vector<std::string> column_names;
  uint64_t position = 0;
  std::unique_ptr<NewBlob> purged;  // For a purge: a file of just those records.
};

StatusOr<Training> ReadTraining(const Claim& claim, const Store& store, const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(StoredRecords stored,
                          claim.job.kind() == v1::JOB_KIND_REFIT
                              ? StoredRecords::Open(store, claim.generation)
                              : StoredRecords::OfUpload(store, claim.upload_blob));
  Training training{.position = stored.position()};
  Records& all = training.records;
  const uint64_t bytes = stored.bytes();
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
      context.Advance(static_cast<double>(all.inputs.bytes().size()) / static_cast<double>(bytes));
      return context.CheckStop();
    }));
    if (copy != nullptr) EndRecords(*copy);
    return OkStatus();
  };
  if (claim.job.purge()) {
    LOWDIM_ASSIGN_OR_RETURN(
        training.purged,
        NewBlob::Write(store, kRecordsKind, [&](SectionWriter& copy) { return read(&copy); }));
  } else {
    LOWDIM_RETURN_IF_ERROR(read(nullptr));
  }
  return training;
}

StatusOr<FittedModel> FitWithinLimits(Records records, const v1::Spec& asked, const Limits& limits,
                                      const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(const ModelSpec spec, SpecFromProto(asked, limits));
  StatusOr<FittedModel> fitted =
      FitModel(std::move(records), spec, context, MemoryBudget(limits.memory.value));
  if (!absl::IsResourceExhausted(fitted.status())) return fitted;
  return Error(
      StatusCode::kResourceExhausted,
      "{}; fit on a sample with spec.max_training_rows, use fewer neighbours or dimensions, "
      "or give the server more memory ({})",
      Message(fitted.status()), limits.memory.flag);
}

// Places what was written during a refit, so that the first query does not have to.
StatusOr<Snapshot> CatchUp(Snapshot fitted, const Claim& claim, const Store& store,
                           const Context& context) {
  if (claim.job.kind() != v1::JOB_KIND_REFIT) return fitted;
  LiveModel live(store, claim.generation, std::move(fitted));
  constexpr int kMostRounds = 5;
  for (int round = 0; round < kMostRounds; ++round) {
    LOWDIM_ASSIGN_OR_RETURN(const size_t touched, live.CatchUp(context));
    if (touched == 0) break;
  }
  return *live.current();
}

}  // namespace

StatusOr<uint64_t> RunFitJob(const Claim& claim, const Store& store, ModelCache& models,
                             const Limits& limits, const Context& context,
                             const Progress& progress) {
  const v1::Job& job = claim.job;
  LOWDIM_ASSIGN_OR_RETURN(Training training,
                          ReadTraining(claim, store, context.Phase("reading", 0, 0.02)));
  LOWDIM_ASSIGN_OR_RETURN(
      const FittedModel fitted,
      FitWithinLimits(std::move(training.records), job.spec(), limits, context.Part(0.02, 0.95)));

  LOWDIM_RETURN_IF_ERROR(context.Phase("saving", 0.95, 1).CheckStop());
  LOWDIM_ASSIGN_OR_RETURN(const auto blob, SaveFitted(fitted.model, store));
  NewVersion version{.model = blob->blob(), .position = training.position};
  if (training.purged != nullptr) version.records = training.purged->blob();
  v1::Model& description = version.description;
  *description.mutable_report() = ReportToProto(fitted.report, progress.phase_times());
  *description.mutable_spec() = description.report().spec();
  *description.mutable_requested_spec() = job.spec();
  description.mutable_column_names()->Assign(training.column_names.begin(),
                                             training.column_names.end());
  DescribeContents(fitted.model, description);

  if (!job.keep_inactive()) {
    LOWDIM_ASSIGN_OR_RETURN(Snapshot snapshot, CatchUp({fitted.model, training.position}, claim,
                                                       store, context.Silent()));
    // If publishing fails, the collector drops it from the cache along with the file.
    models.Put(job.model_id(), blob->blob().name, std::move(snapshot));
  }
  return store.catalog->Publish(claim.lease, version);
}

}  // namespace lowdim::server
