#include <utility>

#include "client/cpp/connection.h"

namespace lowdim::client {
namespace {

template <typename Request>
Request About(const std::string& model_id, uint64_t version = 0) {
  Request request;
  request.set_model_id(model_id);
  if constexpr (requires { request.version(); }) request.set_version(version);
  return request;
}

template <typename Piece>
absl::Status Download(grpc::ClientReader<Piece>& stream, grpc::ClientContext& context,
                      const Client::WritePiece& write) {
  for (Piece piece; stream.Read(&piece);) {
    absl::Status written = write(piece.data());
    if (written.ok()) continue;
    context.TryCancel();
    stream.Finish();
    return written;
  }
  return FromGrpc(stream.Finish());
}

}  // namespace

absl::StatusOr<v1::Model> Client::GetModel(const std::string& model_id, uint64_t version) const {
  const auto reply =
      connection_->Call(&Stub::GetModel, About<v1::GetModelRequest>(model_id, version));
  if (!reply.ok()) return reply.status();
  return reply->model();
}

absl::StatusOr<std::vector<v1::Model>> Client::ListModels() const {
  std::vector<v1::Model> models;
  absl::Status status =
      connection_->List(&Stub::ListModels, v1::ListModelsRequest(), [&](const auto& page) {
        models.insert(models.end(), page.models().begin(), page.models().end());
      });
  if (!status.ok()) return status;
  return models;
}

absl::Status Client::DeleteModel(const std::string& model_id, bool* erasure_pending) const {
  const auto reply = connection_->Call(&Stub::DeleteModel, About<v1::DeleteModelRequest>(model_id));
  if (reply.ok() && erasure_pending != nullptr) *erasure_pending = reply->erasure_pending();
  return reply.status();
}

absl::Status Client::ActivateVersion(const std::string& model_id, uint64_t version) const {
  const auto request = About<v1::ActivateVersionRequest>(model_id, version);
  return connection_->Call(&Stub::ActivateVersion, request).status();
}

absl::Status Client::DeleteVersion(const std::string& model_id, uint64_t version) const {
  const auto request = About<v1::DeleteVersionRequest>(model_id, version);
  return connection_->Call(&Stub::DeleteVersion, request).status();
}

absl::Status Client::ExportModel(const std::string& model_id, const WritePiece& write) const {
  grpc::ClientContext context;
  const auto request = About<v1::ExportModelRequest>(model_id);
  return Download(*connection_->bulk_stub().ExportModel(&context, request), context, write);
}

absl::Status Client::Plot(const v1::PlotRequest& request, const WritePiece& write) const {
  grpc::ClientContext context;
  return Download(*connection_->bulk_stub().Plot(&context, request), context, write);
}

absl::StatusOr<v1::Model> Client::Create(const v1::CreateRequest& request) const {
  const absl::StatusOr<v1::CreateResponse> reply = connection_->Call(&Stub::Create, request);
  if (!reply.ok()) return reply.status();
  return reply->model();
}

absl::StatusOr<v1::Model> Client::ImportModel(const v1::ImportHeader& header,
                                              const ReadPiece& read) const {
  grpc::ClientContext context;
  v1::ImportModelResponse response;
  const auto stream = connection_->bulk_stub().ImportModel(&context, &response);
  v1::ImportModelRequest part;
  *part.mutable_header() = header;
  // A write fails only when the call is over, and Finish then tells why.
  for (uint64_t bytes = 0; stream->Write(part) && !part.has_commit();) {
    absl::StatusOr<std::string> piece = read(kChunkBytes);
    if (!piece.ok()) {
      context.TryCancel();
      stream->Finish();
      return piece.status();
    }
    bytes += piece->size();
    if (piece->empty()) {
      part.mutable_commit()->set_bytes(bytes);
    } else {
      part.set_data(*std::move(piece));
    }
  }
  stream->WritesDone();
  if (const grpc::Status status = stream->Finish(); !status.ok()) return FromGrpc(status);
  return response.model();
}

}  // namespace lowdim::client
