// What the calls that take a batch of inputs share.
#pragma once

#include "server/api/handlers.h"
#include "server/convert/inputs.h"
#include "server/models/compactor.h"

namespace lowdim::server {

// Opens the request's model. Sets the reply's version and, for a read, whether it is stale.
template <typename Request, typename Response>
StatusOr<OpenModel> OpenFor(const Request& request, Response& response, const Backend& backend,
                            ModelCache::Need need = ModelCache::Need::kDocuments,
                            uint64_t version = kActiveVersion) {
  LOWDIM_RETURN_IF_ERROR(CheckId(request.model_id(), "model_id", backend.limits));
  constexpr bool kIsRead = requires { response.set_stale(true); };
  LOWDIM_ASSIGN_OR_RETURN(OpenModel open,
                          backend.models.Open(request.model_id(), need, version, kIsRead));
  response.set_version(open.head.version);
  if constexpr (kIsRead) response.set_stale(open.is_stale);
  return open;
}

// Writes the change that `plan` computes from the corpus. It is durable once this returns.
inline Status WriteTo(const OpenModel& open, const std::string& model_id,
                      const std::function<StatusOr<LiveModel::Plan>(const Corpus&)>& plan,
                      const Backend& backend, const Context& context) {
  Status status = open.live->Write(plan, context);
  if (absl::IsNotFound(status)) {
    return Error(StatusCode::kAborted, "{}, so nothing was written", Message(status));
  }
  backend.compactor.Wake(model_id);
  return status;
}

inline BatchRules QueryRules(size_t columns, const Limits& limits) {
  return {.columns = columns,
          .wants = "this model takes",
          .max_rows = limits.query_rows,
          .max_columns = limits.features};
}

// `size` is the length of the model's dense inputs.
template <typename Request>
StatusOr<InputBatch> InputsOf(const Request& request, InputKind kind, size_t size,
                              const Columns& columns, const Limits& limits) {
  BatchRules rules = QueryRules(size, limits);
  rules.known = &columns;
  rules.is_for_model = true;
  rules.are_documents = std::is_same_v<Request, v1::UpsertRequest>;
  return InputBatch::From(request.records(), PackedOrNull(request), kind, rules, limits);
}

template <typename Request>
StatusOr<InputBatch> InputsOf(const Request& request, const Map& map, const Limits& limits) {
  return InputsOf(request, map.kind(), map.input_size(), map.columns(), limits);
}

// Counts a request's rows without reading them, for a model that cannot.
template <typename Request>
size_t CountRows(const Request& request) {
  const v1::PackedMatrix& packed = request.packed();
  const size_t values =
      packed.data().size() / sizeof(float) +
      (packed.doubles().size() + packed.double_pairs().size() / 2) / sizeof(double);
  return packed.columns() == 0 ? request.records_size() : values / packed.columns();
}

// `errors` has a status for each row.
inline void AddRowErrors(std::span<const Status> errors, Repeated<v1::RowError>& reply) {
  for (size_t row = 0; row < errors.size(); ++row) {
    if (errors[row].ok()) continue;
    v1::RowError& error = *reply.Add();
    error.set_row(row);
    error.set_code(errors[row].raw_code());
    error.set_message(Message(errors[row]));
  }
}

}  // namespace lowdim::server
