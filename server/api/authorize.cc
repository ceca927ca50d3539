#include "server/api/authorize.h"

#include "server/monitoring/logging.h"
#include "server/store/store.h"

namespace lowdim::server {
namespace {

// An ID's size has not been checked yet.
void LogId(const char* key, const std::string& id) {
  constexpr size_t kMostBytes = 256;
  LogScope::Add(key, id.substr(0, kMostBytes));
}

}  // namespace

Status AuthorizeModel(const std::string& model_id, const Access& access) {
  LogId("model", model_id);
  if (access.Covers(model_id)) return OkStatus();
  return Error(StatusCode::kPermissionDenied, "this token is for models whose ID begins with {}",
               Quoted(access.prefix));
}

Status AuthorizeJob(const std::string& job_id, const Access& access, const Backend& backend) {
  LogId("job", job_id);
  if (access.prefix.empty()) return OkStatus();
  LOWDIM_ASSIGN_OR_RETURN(const v1::Job job, backend.store.catalog->GetJob(job_id));
  return access.Covers(job.model_id()) ? OkStatus() : NoSuchJob(job_id);
}

}  // namespace lowdim::server
