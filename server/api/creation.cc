// Create, and the step by which a model that it has left blank learns its kind of input.
//
// That step swaps the model's files in one transaction before anything is logged. So of several
// first writes, on any replicas, one decides, and the log never holds two kinds.
#include <absl/cleanup/cleanup.h>

#include <utility>

#include "core/model/empty_model.h"
#include "server/api/handlers.h"
#include "server/api/rows.h"
#include "server/convert/documents.h"
#include "server/convert/findings.h"
#include "server/convert/spec.h"
#include "server/convert/table_head.h"
#include "server/encoders/encoders.h"
#include "server/models/model_files.h"
#include "server/records/records_file.h"
#include "server/store/collector.h"

namespace lowdim::server {
namespace {

// Saves a model without documents, and hands its version to `publish`.
Status StoreEmpty(const EmptyModel& empty, ModelSpec spec, const v1::Spec& requested,
                  const Backend& backend, const std::function<Status(const NewVersion&)>& publish) {
  const absl::Cleanup collect = [&] { backend.collector.Wake(); };
  LOWDIM_ASSIGN_OR_RETURN(const auto file, SaveFitted(empty.model, backend.store));
  LOWDIM_ASSIGN_OR_RETURN(const auto records,
                          NewBlob::Write(backend.store, kRecordsKind, [&](SectionWriter& writer) {
                            BeginRecords(empty.model.map().columns(), writer);
                            EndRecords(writer);
                            return writer.status();
                          }));
  NewVersion version{.model = file->blob(), .records = records->blob()};
  *version.description.mutable_requested_spec() = requested;
  version.description.DiscardUnknownFields();
  spec.features = empty.features;
  DescribeEmptyModel(empty.model, spec, version.description);
  return publish(version);
}

StatusOr<EmptyModel> ModelFor(const ModelSpec& spec, const Backend& backend) {
  if (spec.features.encoder.empty()) {
    LOWDIM_ASSIGN_OR_RETURN(Model blank, BlankModel());
    return EmptyModel{std::move(blank), spec.features};
  }
  LOWDIM_ASSIGN_OR_RETURN(const Encoders::Description encoder,
                          backend.encoders.Describe(spec.features.encoder));
  return StartModel({encoder.kind},
                    {.columns = std::make_shared<Columns>(Columns{.encoding = encoder.rules})},
                    spec, {}, Context());
}

// Reads the request's records as a Fit reads its first.
StatusOr<Records> FirstRecords(const v1::UpsertRequest& request, const v1::Spec& spec,
                               const Limits& limits) {
  const auto columns = std::make_shared<Columns>();
  BatchRules rules = QueryRules(0, limits);
  rules.wants = "the first row has";
  rules.known = columns.get();
  rules.are_documents = true;
  std::optional<InputKind> kind;
  if (TableBatch::IsIn(request.records(), PackedOrNull(request))) {
    v1::FitHeader header;
    *header.mutable_spec() = spec;
    *header.mutable_column_names() = request.packed().names();
    v1::FitBatch batch;
    *batch.mutable_records() = request.records();
    if (request.has_packed()) *batch.mutable_packed() = request.packed();
    TableHead head(header, limits);
    LOWDIM_RETURN_IF_ERROR(head.Add(batch, rules));
    LOWDIM_ASSIGN_OR_RETURN(TableHead::Verdict verdict, head.Judge());
    *columns = std::move(verdict.columns);
    kind = verdict.kind;
    rules.columns = columns->Features().size();
  } else {
    LOWDIM_ASSIGN_OR_RETURN(
        kind, NoteFirstRecord(request.records(), PackedOrNull(request), *columns, limits));
  }
  LOWDIM_ASSIGN_OR_RETURN(
      InputBatch inputs,
      InputBatch::From(request.records(), PackedOrNull(request), kind, rules, limits));
  Records records{.inputs = inputs.Copy(), .columns = columns};
  LOWDIM_ASSIGN_OR_RETURN(records.documents,
                          DocumentReader(limits).Read(request.records(), inputs));
  return records;
}

}  // namespace

Status Answer(const v1::CreateRequest& request, v1::CreateResponse& response,
              const Backend& backend, const Call& /*call*/) {
  LOWDIM_RETURN_IF_ERROR(CheckId(request.model_id(), "model_id", backend.limits));
  LOWDIM_ASSIGN_OR_RETURN(const ModelSpec spec, SpecFromProto(request.spec(), backend.limits));
  LOWDIM_RETURN_IF_ERROR(CheckNoOtherMethod(request.spec()));
  Catalog& catalog = *backend.store.catalog;
  const IdClaim id_claim{request.model_id(), request.replace(), request.discard_documents()};
  LOWDIM_RETURN_IF_ERROR(catalog.CheckIdClaim(id_claim));
  LOWDIM_ASSIGN_OR_RETURN(const EmptyModel empty, ModelFor(spec, backend));
  LOWDIM_RETURN_IF_ERROR(StoreEmpty(empty, spec, request.spec(), backend, [&](const auto& version) {
    return catalog.Import(id_claim, version).status();
  }));
  LOWDIM_ASSIGN_OR_RETURN(*response.mutable_model(),
                          DescribeModel(request.model_id(), kActiveVersion, backend));
  return OkStatus();
}

Status ShapeBlankModel(const v1::UpsertRequest& request, const Head& head, const Backend& backend,
                       const Call& call) {
  Catalog& catalog = *backend.store.catalog;
  LOWDIM_ASSIGN_OR_RETURN(const DescribedVersion blank,
                          catalog.Describe(request.model_id(), kActiveVersion));
  if (blank.head.model_blob != head.model_blob) return OkStatus();
  const v1::Spec& requested = blank.model.requested_spec();
  LOWDIM_ASSIGN_OR_RETURN(const ModelSpec spec, SpecFromProto(requested, backend.limits));
  // A table's batch is copied twice, and listed cell by cell.
  LOWDIM_RETURN_IF_ERROR(call.memory.Add(call.memory.bytes()));
  LOWDIM_ASSIGN_OR_RETURN(const Records first, FirstRecords(request, requested, backend.limits));
  if (first.size() == 0) return InvalidArgument("records is empty");
  const InputKind kind = first.inputs.kind();
  const InputShape shape{kind, kind == InputKind::kVector ? first.inputs[0].columns() : 0};
  const Context context(&backend.background_pool, call.check_stop);
  LOWDIM_ASSIGN_OR_RETURN(const EmptyModel empty,
                          StartModel(shape, first, spec, call.memory.Budget(), context));
  // A write that will be refused must not decide the kind.
  LOWDIM_RETURN_IF_ERROR(empty.model.map().Place(first, context, call.memory.Budget()).status());
  return StoreEmpty(empty, spec, requested, backend, [&](const NewVersion& version) {
    return catalog.ReplaceBlank(request.model_id(), head.model_blob, version);
  });
}

}  // namespace lowdim::server
