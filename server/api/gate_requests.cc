// The gate's checks of each message.
#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message.h>
#include <google/protobuf/wire_format_lite.h>

#include "server/api/gate.h"
#include "server/monitoring/logging.h"
#include "server/store/store.h"

namespace lowdim::server {
namespace {

namespace pb = google::protobuf;
using Wire = pb::internal::WireFormatLite;

// Counts the fields that each take an allocation. Returns false if the bytes are malformed.
bool CountParts(pb::io::CodedInputStream& input, const pb::Descriptor& type, size_t& parts) {
  while (const uint32_t tag = input.ReadTag()) {
    const pb::FieldDescriptor* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    const Wire::WireType wire_type = Wire::GetTagWireType(tag);
    if (wire_type == Wire::WIRETYPE_START_GROUP) return false;  // proto3 has no groups.
    const bool has_length = wire_type == Wire::WIRETYPE_LENGTH_DELIMITED;
    if (field == nullptr || has_length || !field->is_packable()) ++parts;
    if (field == nullptr || !has_length || field->message_type() == nullptr) {
      if (!Wire::SkipField(&input, tag)) return false;
      continue;
    }
    int length = 0;
    if (!input.ReadVarintSizeAsInt(&length)) return false;
    const auto [outer_limit, depth_left] = input.IncrementRecursionDepthAndPushLimit(length);
    if (depth_left < 0 || !CountParts(input, *field->message_type(), parts) ||
        !input.DecrementRecursionDepthAndPopLimit(outer_limit)) {
      return false;
    }
  }
  return true;
}

// The parts are counted before the message is parsed. Two bytes on the wire make an empty record,
// which takes a hundred times that in memory.
Status Parse(const RawMessage& raw, const Limits& limits, Reservation& memory,
             pb::Message& request) {
  LOWDIM_RETURN_IF_ERROR(limits.message_bytes.Check(raw.size, "the message's size in bytes"));
  // The message is held three times: as it came, in one piece, and parsed.
  LOWDIM_RETURN_IF_ERROR(memory.Add(3 * raw.size));
  const std::string_view bytes = raw.bytes();
  const auto size = static_cast<int>(bytes.size());
  pb::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()), size);
  size_t parts = 0;
  const bool well_formed =
      bytes.size() == raw.size && CountParts(input, *request.GetDescriptor(), parts);
  if (input.RecursionBudget() < 0) return NestedTooDeeply(limits);
  LOWDIM_RETURN_IF_ERROR(limits.message_parts.Check(parts, "the number of parts in the message"));
  LOWDIM_RETURN_IF_ERROR(memory.Add(parts * kBytesPerPart));
  if (well_formed && request.ParseFromArray(bytes.data(), size)) return OkStatus();
  return InvalidArgument("the message is not a {}, or has text that is not UTF-8",
                         request.GetTypeName());
}

// Returns nothing if the request has no such field. An ID that is not empty goes into the log.
std::optional<std::string> IdIn(const pb::Message& request, const char* kind) {
  constexpr size_t kMostLoggedBytes = 256;  // The ID's size has not been checked yet.
  const pb::FieldDescriptor* field =
      request.GetDescriptor()->FindFieldByName(std::string(kind) + "_id");
  if (field == nullptr) return std::nullopt;
  std::string id = request.GetReflection()->GetString(request, field);
  if (!id.empty()) LogScope::Add(kind, id.substr(0, kMostLoggedBytes));
  return id;
}

}  // namespace

// A refusal is the same whether or not the model or the job exists. A request that names neither is
// refused to a token with a prefix, so that no RPC is open by oversight.
Status Gate::Authorize(const pb::Message& request, const Access& access) const {
  const pb::Descriptor* type = request.GetDescriptor();
  if (const pb::FieldDescriptor* header = type->FindFieldByName("header")) {
    // The handler refuses an upload that does not begin with a header.
    if (!request.GetReflection()->HasField(request, header)) return OkStatus();
    return Authorize(request.GetReflection()->GetMessage(request, header), access);
  }
  const std::string job_id = IdIn(request, "job").value_or("");
  const std::optional<std::string> model_id = IdIn(request, "model");
  // The handlers of the two lists show only what the token covers.
  const bool lists_all = type == v1::ListModelsRequest::descriptor() ||
                         (type == v1::ListJobsRequest::descriptor() && model_id == "");
  if (access.prefix.empty() || lists_all) return OkStatus();
  if (!job_id.empty() || !model_id) {
    LOWDIM_ASSIGN_OR_RETURN(const v1::Job job, backend_.store.catalog->GetJob(job_id));
    if (!access.Covers(job.model_id())) return NoSuchJob(job_id);
    if (model_id.value_or("").empty()) return OkStatus();
  }
  if (access.Covers(model_id.value_or(""))) return OkStatus();
  return Error(StatusCode::kPermissionDenied, "this token is for models whose ID begins with {}",
               Quoted(access.prefix));
}

Status Gate::Accept(const RawMessage& raw, const Access& access, Reservation& memory,
                    pb::Message& request) const {
  LOWDIM_RETURN_IF_ERROR(Parse(raw, backend_.limits, memory, request));
  return Authorize(request, access);
}

}  // namespace lowdim::server
