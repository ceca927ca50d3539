#include "server/jobs/fit_job.h"

#include <utility>

#include "core/model/fit.h"
#include "server/convert/report.h"
#include "server/convert/spec.h"
#include "server/jobs/upload_file.h"
#include "server/store/new_blob.h"

namespace lowdim::server {
namespace {

StatusOr<FittedModel> FitWithinLimits(Dataset dataset, const v1::Spec& asked, const Limits& limits,
                                      const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(const ModelSpec spec, SpecFromProto(asked, limits));
  StatusOr<FittedModel> fitted =
      FitModel(std::move(dataset), spec, context, MemoryBudget(limits.solver_bytes.value));
  if (!absl::IsResourceExhausted(fitted.status())) return fitted;
  return Error(StatusCode::kResourceExhausted,
               "{}; fit on a sample with spec.max_training_rows, use fewer neighbours or "
               "dimensions, or give the "
               "server more memory ({})",
               Message(fitted.status()), limits.solver_bytes.flag);
}

}  // namespace

StatusOr<uint64_t> RunFitJob(const Claim& claim, const Store& store, ModelCache& models,
                             const Limits& limits, const Context& context,
                             const Progress& progress) {
  const Context reading = context.Phase("reading", 0, 0.02);
  LOWDIM_ASSIGN_OR_RETURN(const auto file, store.blobs->Open(claim.upload_blob));
  LOWDIM_ASSIGN_OR_RETURN(Upload upload, ReadUpload(*file, claim.job.rows(), reading));
  LOWDIM_ASSIGN_OR_RETURN(FittedModel fitted,
                          FitWithinLimits(std::move(upload.dataset), claim.job.spec(), limits,
                                          context.Part(0.02, 0.95)));

  LOWDIM_RETURN_IF_ERROR(context.Phase("saving", 0.95, 1).CheckStop());
  LOWDIM_ASSIGN_OR_RETURN(const auto blob, NewBlob::Create(store, "model"));
  LOWDIM_RETURN_IF_ERROR(fitted.model->Save(*blob));
  LOWDIM_RETURN_IF_ERROR(blob->Commit());

  v1::Model model;
  *model.mutable_report() = ReportToProto(fitted.report, progress.phase_times());
  *model.mutable_spec() = model.report().spec();
  model.set_input_size(fitted.model->input_size());
  model.set_documents(fitted.model->documents());
  model.set_classes(fitted.model->classes());
  model.set_stored_bytes(blob->size() + file->size());
  model.mutable_column_names()->Assign(upload.column_names.begin(), upload.column_names.end());
  // If publishing fails, the collector drops it from the cache along with the file.
  models.Put(blob->name(), std::move(fitted.model));
  return store.catalog->Publish(claim.lease, std::move(model), blob->name());
}

}  // namespace lowdim::server
