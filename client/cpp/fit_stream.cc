#include "client/cpp/fit_stream.h"

#include <grpcpp/channel.h>

#include <utility>

#include "client/cpp/wire.h"
#include "lowdim/v1/service.grpc.pb.h"

namespace lowdim::client {

struct FitStream::Call {
  grpc::ClientContext context;
  v1::FitResponse response;
  std::unique_ptr<grpc::ClientWriter<v1::FitRequest>> writer;  // Null once the call has ended.
  absl::Status status;
  size_t rows = 0;

  absl::Status Finish() { return FromGrpc(std::exchange(writer, nullptr)->Finish()); }
};

FitStream::FitStream(const std::shared_ptr<grpc::Channel>& channel, const v1::FitHeader& header)
    : call_(std::make_unique<Call>()) {
  call_->writer = v1::LowdimService::NewStub(channel)->Fit(&call_->context, &call_->response);
  v1::FitRequest part;
  *part.mutable_header() = header;
  Send(part);
}

FitStream::FitStream(FitStream&&) noexcept = default;

FitStream::~FitStream() {
  if (call_ == nullptr || call_->writer == nullptr) return;
  call_->context.TryCancel();
  call_->Finish().IgnoreError();
}

absl::Status FitStream::Add(const Batch& batch) {
  const size_t rows = batch.rows.size();
  call_->status.Update(CheckShape(batch.rows));
  if (!batch.records.empty() && batch.records.size() != rows) {
    call_->status.Update(
        absl::InvalidArgumentError("a batch needs a record for each row, or none"));
  }
  v1::FitRequest part;
  for (size_t begin = 0, end = 0; begin < rows && call_->status.ok(); begin = end) {
    v1::FitBatch& chunk = *part.mutable_batch();
    chunk.clear_records();
    for (size_t bytes = 0; end < rows && bytes < kChunkBytes; ++end) {
      bytes += batch.rows.columns * sizeof(float);
      if (batch.records.empty()) continue;
      *chunk.add_records() = batch.records[end];
      bytes += batch.records[end].ByteSizeLong();
    }
    Pack(batch.rows.Slice(begin, end), *chunk.mutable_packed());
    Send(part);
  }
  call_->rows += rows;
  return call_->status;
}

absl::StatusOr<v1::Job> FitStream::Commit() {
  v1::FitRequest part;
  part.mutable_commit()->set_rows(call_->rows);
  Send(part);
  if (!call_->status.ok()) return call_->status;
  call_->writer->WritesDone();
  call_->status = call_->Finish();
  if (!call_->status.ok()) return call_->status;
  call_->status = absl::FailedPreconditionError("this upload was already committed");
  return call_->response.job();
}

void FitStream::Send(const v1::FitRequest& part) {
  // A write fails only when the call is over. The reason comes from Finish, which Commit calls
  // itself: a quick server may have replied to the commit before its write returns.
  if (!call_->status.ok() || call_->writer->Write(part) || part.has_commit()) return;
  call_->status = call_->Finish();
  call_->status.Update(absl::InternalError("the server ended the upload early"));
}

}  // namespace lowdim::client
