// The calls that write and read a model's documents.
#pragma once

#include "core/base/context.h"
#include "lowdim/v1/documents.pb.h"
#include "server/api/backend.h"

namespace lowdim::server {

Status Answer(const v1::UpsertRequest& request, v1::UpsertResponse& response,
              const Backend& backend, const Context::StopCheck& check_stop);
Status Answer(const v1::DeleteRequest& request, v1::DeleteResponse& response,
              const Backend& backend, const Context::StopCheck& check_stop);
Status Answer(const v1::GetDocumentsRequest& request, v1::GetDocumentsResponse& response,
              const Backend& backend);
Status Answer(const v1::ListDocumentsRequest& request, v1::ListDocumentsResponse& response,
              const Backend& backend);

}  // namespace lowdim::server
