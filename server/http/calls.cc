#include "server/http/calls.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <thread>

#include "client/cli/output/npy_header.h"
#include "proto/schema/options.h"
#include "server/api/large_replies.h"
#include "server/errors.h"
#include "server/http/error_reply.h"
#include "server/http/json_writer.h"
#include "server/http/requests.h"
#include "server/pictures/text_file.h"

namespace lowdim::server {
namespace {

namespace pb = google::protobuf;

// Returns the type that an enum of the request declares, such as the format of a picture.
std::string TypeOfFile(const pb::Message& request) {
  const pb::Descriptor& type = *request.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->enum_type() == nullptr) continue;
    const auto& options = request.GetReflection()->GetEnum(request, type.field(i))->options();
    if (options.HasExtension(v1::media_type)) return options.GetExtension(v1::media_type);
  }
  return kBytesType;
}

// The rows of a file travel packed, but a caller who reads JSON wants numbers and not base64.
void Unpack(pb::Message& reply) {
  const pb::Descriptor& type = *reply.GetDescriptor();
  const pb::FieldDescriptor* packed = type.FindFieldByName("packed");
  const pb::Reflection& reflection = *reply.GetReflection();
  if (packed == nullptr || !reflection.HasField(reply, packed)) return;
  const std::vector<const schema::Field*> fields = schema::FieldsOf(type);
  const pb::FieldDescriptor* vectors =
      *std::ranges::find(fields, v1::Vector::descriptor(), &pb::FieldDescriptor::message_type);
  const auto& matrix = static_cast<const v1::PackedMatrix&>(reflection.GetMessage(reply, packed));
  const size_t row_bytes = matrix.columns() * sizeof(float);
  for (size_t start = 0; start < matrix.data().size(); start += row_bytes) {
    v1::Vector row;
    row.mutable_values()->Resize(static_cast<int>(matrix.columns()), 0);
    std::memcpy(row.mutable_values()->mutable_data(), &matrix.data()[start], row_bytes);
    if (std::isnan(row.values(0))) row.clear_values();
    AddEncoded(vectors->number(), row.SerializeAsString(), reply);
  }
  reflection.ClearField(&reply, packed);
}

class HttpCall {
 public:
  HttpCall(const Route& route, Gate& gate, Exchange& exchange)
      : route_(route),
        gate_(gate),
        exchange_(exchange),
        body_(exchange, route, gate.backend().limits),
        reply_(route.rpc->empty_reply->New()) {}

  void Run(Parameters fields, WaitingRoom& room) {
    const Socket& socket = exchange_.connection().socket;
    const std::string authorization = exchange_.Header("Authorization");
    const std::string request_id = exchange_.Header("X-Request-Id");
    const auto check_stop = [&socket, handler = std::this_thread::get_id()] {
      // It takes a system call, so only one of the call's threads asks.
      const bool has_gone = std::this_thread::get_id() == handler && socket.has_peer_gone();
      return has_gone ? CallerHasGone() : OkStatus();
    };
    const Caller caller{
        .authorization = authorization,
        .request_id = request_id,
        .peer = [&] { return socket.peer(); },
        .check_stop = check_stop,
        .receive = [&](Reservation& memory) { return body_.Receive(memory, room); }};
    const Status status = gate_.Run(*route_.rpc, caller, admission_, [&](const Call& call) {
      return Answer(std::move(fields), call);
    });
    if (!status.ok()) reply_.reset(route_.rpc->empty_reply->New());
    body_.Release();
    admission_.KeepOnly(*reply_);
    NameCall();
    (status.ok() ? Finish() : Fail(status)).IgnoreError();  // There is nobody left to tell.
  }

 private:
  Status Answer(Parameters fields, const Call& call) {
    exchange_.connection().has_call = true;
    NameCall();
    LOWDIM_ASSIGN_OR_RETURN(Parameters parameters,
                            DecodeParameters(std::move(fields), exchange_.query()));
    Requests requests(route_, std::move(parameters), body_, gate_, call);
    const auto read = [&](pb::Message& request) {
      LOWDIM_RETURN_IF_ERROR(requests.Read(request));
      if (route_.rpc->method->server_streaming()) BeginStream(request);
      return OkStatus();
    };
    const auto write = [this](const pb::Message& part) { return WritePart(part); };
    LOWDIM_RETURN_IF_ERROR(route_.rpc->answer({read, write, reply_.get()}, gate_.backend(), call));
    if (const std::string& summary = requests.summary(); !summary.empty())
      exchange_.AddHeader("Lowdim-Read-As",
                          PercentEncoded(Printable(summary, kMostSummaryCharacters)));
    const pb::FieldDescriptor* version = reply_->GetDescriptor()->FindFieldByName("version");
    if (const auto matched = requests.version_of_columns();
        matched && !route_.rpc->info().writes() &&
        *matched != reply_->GetReflection()->GetUInt64(*reply_, version)) {
      return absl::AbortedError("the model was replaced while the file was read; send it again");
    }
    // The call still holds room for a second copy of its reply.
    if (body_.format() == Body::Format::kFile && MatrixToSend() == nullptr) Unpack(*reply_);
    return OkStatus();
  }

  void NameCall() {
    if (!std::exchange(is_named_, true)) exchange_.AddHeader("X-Request-Id", admission_.request_id);
  }

  void BeginStream(const pb::Message& request) {
    exchange_.Begin(200, route_.gives_file() ? TypeOfFile(request) : kLinesType);
    // A page that shows users' texts must not share the console's origin, and so its token.
    if (route_.gives_file())
      exchange_.AddHeader("Content-Security-Policy", "sandbox allow-scripts");
  }

  Status WriteLine(const pb::Message& message) {
    LOWDIM_RETURN_IF_ERROR(
        WriteJson(message, [&](std::string_view text) { return exchange_.Write(text); }));
    return exchange_.Write("\n");
  }

  Status WritePart(const pb::Message& part) {
    if (route_.gives_file()) {
      return exchange_.Write(
          part.GetReflection()->GetString(part, part.GetDescriptor()->FindFieldByName("data")));
    }
    LOWDIM_RETURN_IF_ERROR(WriteLine(part));
    return exchange_.Flush();
  }

  // Returns null unless the caller wants the reply's matrix alone.
  const v1::PackedMatrix* MatrixToSend() const {
    const pb::FieldDescriptor* field = reply_->GetDescriptor()->FindFieldByName("packed");
    const pb::Reflection& reflection = *reply_->GetReflection();
    if (field == nullptr || !reflection.HasField(*reply_, field) ||
        exchange_.Header("Accept") != kNpyType) {
      return nullptr;
    }
    return &static_cast<const v1::PackedMatrix&>(reflection.GetMessage(*reply_, field));
  }

  Status Finish() {
    if (const v1::PackedMatrix* matrix = MatrixToSend()) {
      exchange_.Begin(200, kNpyType);
      const size_t rows = matrix->data().size() / sizeof(float) / std::max(1U, matrix->columns());
      LOWDIM_RETURN_IF_ERROR(exchange_.Write(cli::NpyHeader(rows, matrix->columns())));
      LOWDIM_RETURN_IF_ERROR(exchange_.Write(matrix->data()));
    } else if (!route_.rpc->method->server_streaming()) {
      exchange_.Begin(200, kJsonType);
      LOWDIM_RETURN_IF_ERROR(WriteLine(*reply_));
    }
    return exchange_.End();
  }

  // A file that has begun is left without its end, which every client reports as an error.
  Status Fail(const Status& error) {
    if (!exchange_.has_sent()) {
      ReplyWithError(error, exchange_);
    } else if (!route_.gives_file()) {
      LOWDIM_RETURN_IF_ERROR(
          exchange_.Write(fmt::format("{{\"error\":{}}}\n", JsonOfError(error))));
      return exchange_.End();
    }
    return OkStatus();
  }

  static constexpr size_t kMostSummaryCharacters = 300;

  const Route& route_;
  Gate& gate_;
  Exchange& exchange_;
  Admission admission_;
  Body body_;
  std::unique_ptr<pb::Message> reply_;
  bool is_named_ = false;
};

}  // namespace

void CallOverHttp(const Route& route, Parameters fields, Gate& gate, WaitingRoom& room,
                  Exchange& exchange) {
  HttpCall(route, gate, exchange).Run(std::move(fields), room);
}

}  // namespace lowdim::server
