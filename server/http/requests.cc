#include "server/http/requests.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <vector>

#include "client/cpp/wire.h"
#include "server/api/rows.h"
#include "server/http/scalars.h"

namespace lowdim::server {

namespace pb = google::protobuf;

Requests::Requests(const Route& route, Parameters parameters, Body& body, const Gate& gate,
                   const Call& call)
    : route_(route),
      parameters_(std::move(parameters)),
      body_(body),
      gate_(gate),
      call_(call),
      of_fields_(call.memory),
      builder_(backend_.limits, of_fields_) {}

Status Requests::Read(pb::Message& request) {
  if (auto* part = pb::DynamicCastToGenerated<v1::FitRequest>(&request)) return ReadPart(*part);
  if (auto* part = pb::DynamicCastToGenerated<v1::ImportModelRequest>(&request))
    return ReadPart(*part);
  return ReadWhole(request);
}

std::optional<uint64_t> Requests::version_of_columns() const {
  if (!model_ || model_->column_names().empty() || model_->input_kind() == v1::INPUT_KIND_TEXT)
    return std::nullopt;
  return model_->version();
}

Status Requests::ReadFields(pb::Message& request, v1::FitBatch* batch) {
  const bool is_json = body_.format() == Body::Format::kJson;
  const bool is_empty = std::ranges::all_of(body_.received(), absl::ascii_isspace);
  if (!is_empty && !route_.has_body())
    return InvalidArgument("a {} takes no body; put its fields in the URL", route_.method);
  if (!is_empty && !is_json && !route_.takes_rows() && !route_.takes_file())
    return InvalidArgument("this call takes only a body whose Content-Type is application/json");
  std::vector<pb::Message*> targets = {&request};
  if (body_.format() == Body::Format::kFile && route_.takes_rows())
    targets.insert(targets.begin(), &file_options_);
  for (const auto& [name, value] : parameters_)
    LOWDIM_RETURN_IF_ERROR(builder_.SetParameter(name, value, targets));
  if (batch != nullptr) targets.push_back(batch);
  if (is_json && !is_empty) LOWDIM_RETURN_IF_ERROR(builder_.ReadObject(body_.received(), targets));
  return gate_.Authorize(request, call_.access);
}

Status Requests::OpenRows(const FileUse& use) {
  if (body_.format() == Body::Format::kJsonLines) {
    rows_ = ReadJsonLines(body_, backend_.limits, call_.memory);
    return OkStatus();
  }
  LOWDIM_ASSIGN_OR_RETURN(rows_,
                          ReadFile(body_, file_options_, use, backend_.limits, call_.memory));
  return OkStatus();
}

// The rest of the call may take long, as a fit that waits does.
void Requests::CloseRows() {
  if (rows_ != nullptr) summary_ = rows_->Summary();
  rows_.reset();
  body_.Release();
}

Status Requests::ReadWhole(pb::Message& request) {
  LOWDIM_RETURN_IF_ERROR(ReadFields(request, nullptr));
  if (body_.format() == Body::Format::kJson || !route_.takes_rows()) return OkStatus();
  const pb::Descriptor& type = *request.GetDescriptor();
  const pb::Reflection& reflection = *request.GetReflection();
  // Reconstruct takes coordinates, which are not the model's inputs.
  if (body_.format() == Body::Format::kFile && type.FindFieldByName("records") != nullptr) {
    const std::string id = reflection.GetString(request, type.FindFieldByName("model_id"));
    const pb::FieldDescriptor* version = type.FindFieldByName("version");
    LOWDIM_RETURN_IF_ERROR(CheckId(id, "model_id", backend_.limits));
    LOWDIM_ASSIGN_OR_RETURN(
        model_, DescribeModel(id, version == nullptr ? 0 : reflection.GetUInt64(request, version),
                              backend_));
  }
  LOWDIM_RETURN_IF_ERROR(OpenRows({.model = model_ ? &*model_ : &v1::Model::default_instance(),
                                   .are_documents = route_.rpc->info().writes()}));
  return ReadRowsInto(request);
}

Status Requests::ReadRowsInto(pb::Message& request) {
  const Limits& limits = backend_.limits;
  const pb::FieldDescriptor* records = request.GetDescriptor()->FindFieldByName("records");
  const pb::FieldDescriptor* packed = request.GetDescriptor()->FindFieldByName("packed");
  if (request.GetReflection()->HasField(request, packed))
    return InvalidArgument("packed is set by the body, so the URL cannot set it too");
  for (size_t bytes = 0, parts = 0;;) {
    v1::FitBatch batch;
    LOWDIM_ASSIGN_OR_RETURN(const bool has_rows, rows_->Next(batch));
    if (!has_rows) break;
    if (records == nullptr && !batch.records().empty())
      return InvalidArgument("the body must be an array or a table of coordinates");
    bytes += batch.ByteSizeLong();
    parts += batch.records_size();
    LOWDIM_RETURN_IF_ERROR(limits.message_bytes.Check(bytes, "the rows' size in bytes so far"));
    LOWDIM_RETURN_IF_ERROR(limits.message_parts.Check(parts, "the number of records so far"));
    // The matrix grows by doubling, and later rows may widen its floats.
    LOWDIM_RETURN_IF_ERROR(
        call_.memory.Add(batch.SpaceUsedLong() + 3 * batch.packed().ByteSizeLong()));
    for (v1::Record& record : *batch.mutable_records())
      static_cast<v1::Record&>(Enter(*records, request)) = std::move(record);
    if (batch.has_packed()) {
      client::AppendRows(std::move(*batch.mutable_packed()),
                         static_cast<v1::PackedMatrix&>(Enter(*packed, request)));
    }
  }
  CloseRows();
  return OkStatus();
}

Status Requests::ReadPart(v1::FitRequest& part) {
  part.Clear();
  if (!std::exchange(has_begun_, true)) {
    v1::FitHeader& header = *part.mutable_header();
    if (body_.format() == Body::Format::kJson) only_batch_ = std::make_unique<v1::FitBatch>();
    LOWDIM_RETURN_IF_ERROR(ReadFields(header, only_batch_.get()));
    if (!builder_.WasGiven(v1::FitHeader::descriptor()->FindFieldByName("wait")))
      header.set_wait(true);
    if (only_batch_ != nullptr) return OkStatus();
    LOWDIM_RETURN_IF_ERROR(OpenRows({.has_encoder = !header.spec().encoder().empty()}));
    rows_->Describe(header);
    return OkStatus();
  }
  bool has_rows = only_batch_ != nullptr;
  if (has_rows) {
    part.set_allocated_batch(only_batch_.release());
  } else if (rows_ != nullptr) {
    LOWDIM_ASSIGN_OR_RETURN(has_rows, rows_->Next(*part.mutable_batch()));
  }
  if (has_rows) {
    count_ += CountRows(part.batch());
  } else {
    part.mutable_commit()->set_rows(count_);
    CloseRows();
  }
  return OkStatus();
}

Status Requests::ReadPart(v1::ImportModelRequest& part) {
  if (!std::exchange(has_begun_, true)) return ReadFields(*part.mutable_header(), nullptr);
  constexpr size_t kPieceBytes = 64 << 10;
  std::string& data = *part.mutable_data();
  data.resize(kPieceBytes);
  LOWDIM_ASSIGN_OR_RETURN(const size_t got, body_.Read(data));
  data.resize(got);
  count_ += got;
  if (got == 0) part.mutable_commit()->set_bytes(count_);
  return OkStatus();
}

}  // namespace lowdim::server
