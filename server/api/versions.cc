// The calls that make, switch, drop and move versions.
#include "proto/schema/specs.h"
#include "server/api/handlers.h"
#include "server/api/jobs.h"
#include "server/api/large_replies.h"
#include "server/convert/findings.h"
#include "server/convert/spec.h"
#include "server/models/compactor.h"
#include "server/models/export_file.h"
#include "server/store/collector.h"
#include "server/store/store.h"

namespace lowdim::server {
namespace {

template <typename Request>
Status CheckVersion(const Request& request, const Limits& limits) {
  LOWDIM_RETURN_IF_ERROR(CheckId(request.model_id(), "model_id", limits));
  return request.version() == 0 ? InvalidArgument("version is 0; versions count from 1")
                                : OkStatus();
}

Status ReceiveFile(const ReadRequest<v1::ImportModelRequest>& read, NewBlob& file,
                   const Limits& limits) {
  for (v1::ImportModelRequest part;;) {
    LOWDIM_RETURN_IF_ERROR(read(part));
    const uint64_t received = file.blob().bytes;
    if (part.has_commit()) {
      if (part.commit().bytes() == received) return file.Commit();
      return InvalidArgument("commit.bytes is {}, but {} bytes arrived", part.commit().bytes(),
                             received);
    }
    if (!part.has_data()) {
      return InvalidArgument(
          "after the header, each message of an import must be data or the commit");
    }
    LOWDIM_RETURN_IF_ERROR(
        limits.import_bytes.Check(received + part.data().size(), "the file's size in bytes"));
    LOWDIM_RETURN_IF_ERROR(file.Append(std::as_bytes(std::span(part.data()))));
  }
}

StatusOr<uint64_t> ReceiveModel(const ReadRequest<v1::ImportModelRequest>& read,
                                const IdClaim& id_claim, const Backend& backend, const Call& call) {
  LOWDIM_ASSIGN_OR_RETURN(const auto received, NewBlob::Create(backend.store, "import"));
  LOWDIM_RETURN_IF_ERROR(ReceiveFile(read, *received, backend.limits));
  LOWDIM_ASSIGN_OR_RETURN(const auto file, backend.store.blobs->Open(received->blob().name));
  return ImportFrom(*file, id_claim, backend.models, backend.store, backend.limits,
                    call.check_stop);
}

}  // namespace

Status Answer(const v1::RefitRequest& request, v1::RefitResponse& response, const Backend& backend,
              const Call& call) {
  if (request.purge() && request.keep_inactive()) {
    return InvalidArgument("purge leaves no other version, so it cannot go with keep_inactive");
  }
  LOWDIM_ASSIGN_OR_RETURN(JobOnModel start,
                          BeginJob(request, v1::JOB_KIND_REFIT, kActiveVersion, backend, call));
  const v1::Model& active = start.model;
  v1::Job& job = start.submission.job;
  job.set_keep_inactive(request.keep_inactive());
  job.set_purge(request.purge());
  v1::Spec kept = request.reset_spec() ? v1::Spec() : active.requested_spec();
  if (active.spec().has_encoder()) kept.set_encoder(active.spec().encoder());
  *job.mutable_spec() = schema::MergeSpec(kept, request.spec());
  LOWDIM_ASSIGN_OR_RETURN(const ModelSpec spec, SpecFromProto(job.spec(), backend.limits));
  LOWDIM_RETURN_IF_ERROR(CheckNoOtherMethod(job.spec()));
  LOWDIM_RETURN_IF_ERROR(CheckSuitsDocuments(spec, active));

  LOWDIM_ASSIGN_OR_RETURN(*response.mutable_job(), backend.store.catalog->Submit(start.submission));
  return FinishSubmission(*response.mutable_job(), request.wait(), backend, call);
}

Status Answer(const v1::ActivateVersionRequest& request, v1::ActivateVersionResponse& /*response*/,
              const Backend& backend) {
  LOWDIM_RETURN_IF_ERROR(CheckVersion(request, backend.limits));
  // The other version serves until this one is loaded and has the documents that it missed. The
  // second round takes those that came during the first.
  for (int round = 0; round < 2; ++round) {
    LOWDIM_ASSIGN_OR_RETURN(
        const OpenModel open,
        backend.models.Open(request.model_id(), ModelCache::Need::kDocuments, request.version()));
    LOWDIM_RETURN_IF_ERROR(open.live->CheckLoadable());
  }
  LOWDIM_RETURN_IF_ERROR(
      backend.store.catalog->ActivateVersion(request.model_id(), request.version()));
  backend.compactor.Wake(request.model_id());
  return OkStatus();
}

Status Answer(const v1::DeleteVersionRequest& request, v1::DeleteVersionResponse& /*response*/,
              const Backend& backend) {
  LOWDIM_RETURN_IF_ERROR(CheckVersion(request, backend.limits));
  LOWDIM_RETURN_IF_ERROR(
      backend.store.catalog->DeleteVersion(request.model_id(), request.version()));
  backend.collector.Wake();
  return OkStatus();
}

Status Answer(const v1::ExportModelRequest& request,
              const WriteReply<v1::ExportModelResponse>& write, const Backend& backend,
              const Call& call) {
  LOWDIM_RETURN_IF_ERROR(CheckId(request.model_id(), "model_id", backend.limits));
  ReplySink sink(write);
  const Status status = WriteExport(request.model_id(), backend.models, backend.store, sink,
                                    Context(&backend.background_pool, call.check_stop));
  backend.collector.Wake();  // The export may have gone through a file.
  return status.ok() ? sink.Flush() : status;
}

Status Answer(const ReadRequest<v1::ImportModelRequest>& read, v1::ImportModelResponse& response,
              const Backend& backend, const Call& call) {
  v1::ImportModelRequest first;
  LOWDIM_RETURN_IF_ERROR(read(first));
  if (!first.has_header())
    return InvalidArgument("the first message of an import must be a header");
  const v1::ImportHeader& header = first.header();
  LOWDIM_RETURN_IF_ERROR(CheckId(header.model_id(), "header.model_id", backend.limits));
  const IdClaim id_claim{header.model_id(), header.replace(), header.discard_documents()};
  LOWDIM_RETURN_IF_ERROR(backend.store.catalog->CheckIdClaim(id_claim));

  const StatusOr<uint64_t> version = ReceiveModel(read, id_claim, backend, call);
  backend.collector.Wake();
  LOWDIM_RETURN_IF_ERROR(version.status());
  LOWDIM_ASSIGN_OR_RETURN(*response.mutable_model(),
                          DescribeModel(header.model_id(), *version, backend));
  return OkStatus();
}

}  // namespace lowdim::server
