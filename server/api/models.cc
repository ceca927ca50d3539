#include "server/api/models.h"

#include <utility>

#include "server/jobs/job_runner.h"

namespace lowdim::server {

Status Answer(const v1::GetModelRequest& request, v1::GetModelResponse& response,
              const Backend& backend) {
  LOWDIM_RETURN_IF_ERROR(CheckId(request.model_id(), "model_id", backend.limits));
  LOWDIM_ASSIGN_OR_RETURN(*response.mutable_model(),
                          backend.store.catalog->GetModel(request.model_id()));
  return OkStatus();
}

Status Answer(const v1::ListModelsRequest& request, v1::ListModelsResponse& response,
              const Backend& backend) {
  LOWDIM_ASSIGN_OR_RETURN(
      Page<v1::Model> page,
      backend.store.catalog->ListModels(PageSize(request.page_size()), request.page_token()));
  for (v1::Model& model : page.items) {
    model.clear_column_names();
    *response.add_models() = std::move(model);
  }
  response.set_next_page_token(page.next_token);
  return OkStatus();
}

Status Answer(const v1::DeleteModelRequest& request, v1::DeleteModelResponse& /*response*/,
              const Backend& backend) {
  LOWDIM_RETURN_IF_ERROR(CheckId(request.model_id(), "model_id", backend.limits));
  LOWDIM_RETURN_IF_ERROR(backend.store.catalog->DeleteModel(request.model_id()));
  backend.jobs.JobsChanged();
  backend.collector.Wake();
  return OkStatus();
}

}  // namespace lowdim::server
