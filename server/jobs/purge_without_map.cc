#include <utility>

#include "core/model/empty_model.h"
#include "server/convert/findings.h"
#include "server/convert/spec.h"
#include "server/jobs/work.h"
#include "server/models/model_files.h"

namespace lowdim::server {

Status PurgeWithoutMap(const Status& fit_error, const JobContext& run, const Context& context) {
  const v1::Job& job = run.claim.job;
  LOWDIM_ASSIGN_OR_RETURN(const DescribedVersion active,
                          run.store.catalog->Describe(job.model_id(), kActiveVersion));
  if (!active.model.lacks_map() && active.head.documents >= kMinTrainingRows) return fit_error;
  LOWDIM_ASSIGN_OR_RETURN(StoredRecords stored,
                          StoredRecords::Open(run.store, run.claim.generation));
  LOWDIM_ASSIGN_OR_RETURN(const Training training,
                          ReadTraining(std::move(stored), {.rewrites = true}, run, context));
  const Records& records = training.records;
  LOWDIM_ASSIGN_OR_RETURN(ModelSpec spec, SpecFromProto(job.spec(), run.limits));
  if (active.model.spec().has_image()) spec.features.image = active.model.spec().image();
  LOWDIM_ASSIGN_OR_RETURN(
      const EmptyModel empty,
      StartModel({KindFromProto(active.model.input_kind()), active.model.input_size()}, records,
                 spec, run.memory, context));
  LOWDIM_ASSIGN_OR_RETURN(const PlacedRecords placed,
                          empty.model.map().Place(records, context, run.memory));
  LOWDIM_ASSIGN_OR_RETURN(Corpus corpus, empty.model.corpus().With(placed.segment));
  const Model model = empty.model.WithCorpus(std::move(corpus));

  LOWDIM_ASSIGN_OR_RETURN(const auto fitted, SaveFitted(model, run.store));
  LOWDIM_ASSIGN_OR_RETURN(const auto changes, SaveChanges(model, run.store));
  NewVersion version{.model = fitted->blob(), .changes = changes->blob()};
  *version.description.mutable_requested_spec() = job.spec();
  spec.features = empty.features;
  DescribeEmptyModel(model, spec, version.description);
  v1::FitReport& report = *version.description.mutable_report();
  report.set_rows(records.size());
  report.add_warnings(fmt::format(
      "The deleted documents are erased, but the model has no map until it is refitted: {}.",
      records.size() < kMinTrainingRows ? fmt::format("a map needs {} documents", kMinTrainingRows)
                                        : std::string(Message(fit_error))));
  if (active.model.spec().scaling() == v1::SCALING_STANDARD) {
    report.add_warnings(
        "Its scaling was learnt from them, so until then columns are compared in their own units.");
  }
  return PublishVersion(model, training, std::move(version), run, context);
}

}  // namespace lowdim::server
