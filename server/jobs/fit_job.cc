#include <spdlog/spdlog.h>

#include <utility>

#include "core/model/fit.h"
#include "proto/schema/specs.h"
#include "server/convert/findings.h"
#include "server/convert/spec.h"
#include "server/jobs/work.h"
#include "server/models/model_cache.h"
#include "server/models/model_files.h"

namespace lowdim::server {
namespace {

// Places what was written during a refit, so that the first query does not have to, and so that a
// version with no room for those documents is never made active.
StatusOr<Snapshot> CatchUp(Snapshot fitted, const JobContext& run, const Context& context) {
  if (run.claim.job.kind() == v1::JOB_KIND_FIT) return fitted;
  LiveModel live(run.store, run.models.memory(), run.claim.generation, std::move(fitted));
  constexpr int kMostRounds = 5;
  for (int round = 0; round < kMostRounds; ++round) {
    LOWDIM_ASSIGN_OR_RETURN(const size_t touched,
                            OnceThereIsRoom([&] { return live.CatchUp(context); }, context));
    if (touched == 0) break;
  }
  LOWDIM_RETURN_IF_ERROR(live.CheckLoadable());
  return *live.current();
}

// Puts the report and the sketches into `version`.
Status TuneVersion(const Records& records, const Tuning& tuning, NewVersion& version,
                   const JobContext& run, const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(const ModelSpec base, SpecFromProto(run.claim.job.spec(), run.limits));
  LOWDIM_ASSIGN_OR_RETURN(const Tuned tuned,
                          WithMemoryAdvice(Tune(records, base, tuning, context, run.memory), run));
  v1::FitReport& report = *version.description.mutable_report();
  *report.mutable_tuning() = TunedToProto(tuned);
  if (!tuned.comparison) return OkStatus();
  *report.mutable_warnings() = report.tuning().comparison().warnings();
  *version.findings.mutable_sketches() = SketchesToProto(*tuned.comparison);
  return OkStatus();
}

// Finds where the active version has the documents, if this job refits it with the same settings.
// A refit is also the remedy for a version that is damaged or too large, so it goes on without
// that.
Status FindEarlierMap(const v1::Spec& settled, const JobContext& run, Training& training,
                      NewVersion& version) {
  const v1::Job& job = run.claim.job;
  if (job.kind() != v1::JOB_KIND_REFIT) return OkStatus();
  LOWDIM_ASSIGN_OR_RETURN(const DescribedVersion active,
                          run.store.catalog->Describe(job.model_id(), kActiveVersion));
  if (active.model.lacks_map() || !schema::AreSame(job.spec(), active.model.requested_spec()) ||
      schema::NameOf(settled.method()) != schema::NameOf(active.model.spec().method())) {
    return OkStatus();
  }
  const StatusOr<OpenModel> open =
      run.models.Open(job.model_id(), ModelCache::Need::kDocuments, active.head.version);
  if (open.ok()) {
    training.earlier = EarlierMap::Of(open->corpus(), training.records.documents);
    // The erased documents shaped that layout, so a purge must not start from it.
    if (job.purge()) training.earlier.is_close = false;
  } else {
    spdlog::warn("could not open the version that is being refitted: {}",
                 Redacted(Message(open.status())));
    version.description.mutable_report()->add_warnings(
        "The version that this one replaces could not be opened, so the new map is not aligned "
        "with it.");
  }
  return OkStatus();
}

Status FitOrRefit(const JobContext& run, const Context& context) {
  const v1::Job& job = run.claim.job;
  LOWDIM_ASSIGN_OR_RETURN(StoredRecords stored,
                          job.kind() == v1::JOB_KIND_FIT
                              ? StoredRecords::OfUpload(run.store, run.claim.upload_blob)
                              : StoredRecords::Open(run.store, run.claim.generation));
  LOWDIM_ASSIGN_OR_RETURN(const std::optional<Tuning> tuning,
                          TuningFromProto(job.spec(), run.limits));
  const bool encodes = job.kind() == v1::JOB_KIND_FIT && !job.spec().encoder().empty();
  const double read = encodes ? 0.8 : 0.02;
  const Context reading = context.Phase(encodes ? "encoding" : "reading", 0, read);
  ReadOptions how{.rewrites = job.purge() || encodes, .encodes = encodes};
  if (!tuning && job.kind() == v1::JOB_KIND_REFIT && stored.bytes() > run.limits.memory.value / 4) {
    LOWDIM_ASSIGN_OR_RETURN(how.packing, PlanPacking(run, reading));
  }
  LOWDIM_ASSIGN_OR_RETURN(Training training, ReadTraining(std::move(stored), how, run, reading));
  NewVersion version;
  *version.description.mutable_requested_spec() = job.spec();
  const double start = tuning ? read + 0.75 * (1 - read) : read;
  if (tuning) {
    LOWDIM_RETURN_IF_ERROR(
        TuneVersion(training.records, *tuning, version, run, context.Part(read, start)));
  }
  const v1::Spec settled = RecipeOf(version.description);
  LOWDIM_RETURN_IF_ERROR(FindEarlierMap(settled, run, training, version));
  return FitVersion(std::move(training), settled, std::move(version), run, context.Part(start, 1));
}

}  // namespace

Status RunFitJob(const JobContext& run, const Context& context) {
  Status status = FitOrRefit(run, context);
  if (!run.claim.job.purge() || !absl::IsInvalidArgument(status)) return status;
  status = PurgeWithoutMap(status, run, context.Silent());
  if (!absl::IsInvalidArgument(status)) return status;
  return InvalidArgument(
      "{}; nothing was erased, and if too few documents are left for a fit, delete the model",
      Message(status));
}

Status FitVersion(Training training, const v1::Spec& settled, NewVersion version,
                  const JobContext& run, const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(const ModelSpec spec, SpecFromProto(settled, run.limits));
  LOWDIM_ASSIGN_OR_RETURN(
      const FittedModel fitted,
      WithMemoryAdvice(FitModel(std::move(training.records), spec, context.Part(0, 0.95),
                                run.memory, training.earlier),
                       run));

  LOWDIM_RETURN_IF_ERROR(context.Phase("saving", 0.95, 1).CheckStop());
  const uint64_t bytes = fitted.model.FittedFootprint().peak();
  LOWDIM_RETURN_IF_ERROR(
      run.limits.memory.Check(bytes, "the estimated size of the fitted model in bytes"));
  run.reserved.Set(bytes);
  SavedFit saved;
  if (run.claim.job.kind() == v1::JOB_KIND_FIT && training.rewritten == nullptr) {
    const uint64_t room = std::min(bytes / 4, run.limits.memory.value - bytes);
    run.reserved.Set(bytes + room);
    const MemoryBudget rest(room);
    LOWDIM_ASSIGN_OR_RETURN(
        saved, SaveWithUpload(fitted.model, run.claim.upload_blob, run.store, rest, context));
  } else {
    LOWDIM_ASSIGN_OR_RETURN(saved.blob, SaveFitted(fitted.model, run.store));
  }
  version.model = saved.blob->blob();
  if (saved.has_records) version.records = version.model;
  v1::Model& description = version.description;
  description.mutable_report()->MergeFrom(ReportToProto(fitted.report, run.progress.phase_times()));
  *description.mutable_spec() = description.report().spec();
  const std::vector<std::string> names = fitted.model.map().columns().FeatureNames();
  description.mutable_column_names()->Assign(names.begin(), names.end());
  DescribeContents(fitted.model, description);
  return PublishVersion(fitted.model, training, std::move(version), run, context);
}

Status PublishVersion(const Model& model, const Training& training, NewVersion version,
                      const JobContext& run, const Context& context) {
  const v1::Job& job = run.claim.job;
  version.position = training.position;
  if (training.rewritten != nullptr) version.records = training.rewritten->blob();
  if (!job.keep_inactive()) {
    run.reserved.Set(0);  // From here on the model has its own place in the account.
    LOWDIM_ASSIGN_OR_RETURN(Snapshot snapshot,
                            CatchUp({model, training.position}, run, context.Silent()));
    // If publishing fails, the collector drops it from the cache along with the file.
    if (run.serves) run.models.Put(job.model_id(), version.model, std::move(snapshot));
  }
  LOWDIM_ASSIGN_OR_RETURN(const uint64_t number,
                          run.store.catalog->Publish(run.claim.lease, version));
  spdlog::info("stored version {}", number);
  return OkStatus();
}

}  // namespace lowdim::server
