// The calls about stored models.
#include <thread>
#include <utility>

#include "server/api/handlers.h"
#include "server/convert/findings.h"
#include "server/jobs/job_runner.h"
#include "server/models/compactor.h"
#include "server/store/collector.h"

namespace lowdim::server {

StatusOr<v1::Model> DescribeModel(const std::string& id, uint64_t version, const Backend& backend) {
  Catalog& catalog = *backend.store.catalog;
  while (true) {
    LOWDIM_ASSIGN_OR_RETURN(DescribedVersion stored, catalog.Describe(id, version));
    v1::Model& model = stored.model;
    // Without a write since it was stored, the description is right and the files can stay shut.
    if (stored.head.changes_blob.empty() && stored.head.position == stored.head.saved_position)
      return model;
    const StatusOr<OpenModel> open =
        backend.models.Open(id, ModelCache::Need::kDocuments, model.version());
    if (absl::IsNotFound(open.status())) continue;  // It was replaced meanwhile.
    // A refit mends a damaged or oversized model, and clients ask for the description first.
    if (absl::IsDataLoss(open.status()) || absl::IsResourceExhausted(open.status())) {
      model.mutable_report()->add_warnings(
          fmt::format("It cannot be loaded, so its classes and drift are as of the fit: {}.",
                      Message(open.status())));
      return model;
    }
    LOWDIM_RETURN_IF_ERROR(open.status());
    DescribeContents(open->snapshot->model, model);
    return model;
  }
}

Status Answer(const v1::GetModelRequest& request, v1::GetModelResponse& response,
              const Backend& backend) {
  LOWDIM_RETURN_IF_ERROR(CheckId(request.model_id(), "model_id", backend.limits));
  LOWDIM_ASSIGN_OR_RETURN(*response.mutable_model(),
                          DescribeModel(request.model_id(), request.version(), backend));
  return OkStatus();
}

Status Answer(const v1::ListModelsRequest& request, v1::ListModelsResponse& response,
              const Backend& backend, const Call& call) {
  LOWDIM_ASSIGN_OR_RETURN(
      Page<v1::Model> page,
      backend.store.catalog->ListModels(call.access.prefix, PageSize(request.page_size()),
                                        request.page_token()));
  for (v1::Model& model : page.items) {
    model.clear_column_names();
    model.clear_drift();
    DropDetails(*model.mutable_report());
    *response.add_models() = std::move(model);
  }
  response.set_next_page_token(page.next_token);
  return OkStatus();
}

Status Answer(const v1::DeleteModelRequest& request, v1::DeleteModelResponse& response,
              const Backend& backend) {
  using Clock = std::chrono::system_clock;
  const std::string& id = request.model_id();
  LOWDIM_RETURN_IF_ERROR(CheckId(id, "model_id", backend.limits));
  Status deleted = backend.store.catalog->DeleteModel(id);
  // Without a model there may still be the record of a fit that failed.
  if (!absl::IsNotFound(deleted)) LOWDIM_RETURN_IF_ERROR(deleted);
  backend.jobs.JobsChanged();
  // A job or a checkpoint may be writing a file of its documents.
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(2);
  const bool has_stopped = backend.jobs.WaitUntilIdle(deadline, id);
  backend.compactor.WaitForCheckpoint(id);
  Status erased = backend.collector.CollectNow();
  for (; !erased.ok() && Clock::now() < deadline; erased = backend.collector.CollectNow())
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  if (!erased.ok()) backend.collector.Wake();
  response.set_erasure_pending(!has_stopped || !erased.ok());
  return deleted;
}

Status Answer(const v1::ExpireModelRequest& request, v1::ExpireModelResponse& /*response*/,
              const Backend& backend) {
  LOWDIM_RETURN_IF_ERROR(CheckId(request.model_id(), "model_id", backend.limits));
  return backend.store.catalog->SetExpiry(request.model_id(), request.seconds());
}

}  // namespace lowdim::server
