// A real server in this process. Jobs run for a moment, and a write is undone afterwards, so that
// an input does the same each time.
#include <absl/synchronization/mutex.h>
#include <google/protobuf/stubs/logging.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/support/sync_stream.h>
#include <spdlog/spdlog.h>

#include <fstream>
#include <thread>

#include "client/cpp/client.h"
#include "lowdim/v1/service.grpc.pb.h"
#include "server/server.h"
#include "tests/fuzz/targets.h"
#include "tests/support/status.h"
#include "tests/support/temp_folder.h"

namespace lowdim::fuzz {
namespace {

using google::protobuf::Message;
using google::protobuf::MethodDescriptor;
using test::Must;

const MethodDescriptor& MethodFor(char number) {
  const auto& service = *v1::FitRequest::descriptor()->file()->service(0);
  return *service.method(static_cast<uint8_t>(number) % service.method_count());
}

std::unique_ptr<Message> New(const google::protobuf::Descriptor* type) {
  return std::unique_ptr<Message>(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

void CheckCode(int code, const std::string& message) {
  if (code != grpc::UNKNOWN && code != grpc::INTERNAL && code != grpc::DATA_LOSS) return;
  fmt::print(stderr, "code {}: {}\n", code, message);
  std::abort();
}

class Subject {
 public:
  explicit Subject(const std::string& models) {
    server::Options options{
        .listen = "127.0.0.1:0", .store = {.data_dir = folder_.path()}, .threads = 1};
    options.limits.memory.value = uint64_t{1} << 30;
    options.limits.features.value = 4096;
    server_ = Must(server::Server::Start(options));
    client_ = std::make_unique<client::Client>(server_->address());
    channel_ = grpc::CreateChannel(server_->address(), grpc::InsecureChannelCredentials());
    for (const auto& entry : std::filesystem::directory_iterator(models)) {
      std::ifstream file(entry.path(), std::ios::binary);
      exports_[entry.path().stem()].assign(std::istreambuf_iterator(file), {});
      Reset(entry.path().stem());
    }
  }

  void Send(const MethodDescriptor& method, std::string_view bytes) {
    const std::unique_ptr<Message> request = New(method.input_type());
    if (!request->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return;
    const std::string path = fmt::format("/{}/{}", method.service()->full_name(), method.name());
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::milliseconds(300));
    const std::unique_ptr<grpc::ClientReaderWriter<Message, Message>> stream(
        grpc::internal::ClientReaderWriterFactory<Message, Message>::Create(
            channel_.get(), {path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING}, &context));
    const std::string id = Write(*request, *stream);
    stream->WritesDone();
    for (const auto reply = New(method.output_type()); stream->Read(reply.get());) continue;
    const grpc::Status status = stream->Finish();
    CheckCode(status.error_code(), status.error_message());
    const bool may_have_run = status.ok() || status.error_code() == grpc::DEADLINE_EXCEEDED;
    if (may_have_run && MayWrite(method.name())) Undo(id);
  }

 private:
  static bool MayWrite(const std::string& method) {
    return !std::ranges::any_of(
        std::array{"Embed", "Classify", "Search", "Reconstruct", "Plot", "Get", "List", "Export"},
        [&](const char* reader) { return method.starts_with(reader); });
  }

  // Makes a whole upload around a part of one. Returns the model's ID.
  static std::string Write(const Message& request,
                           grpc::ClientReaderWriter<Message, Message>& stream) {
    const auto* part = dynamic_cast<const v1::FitRequest*>(&request);
    if (part == nullptr) {
      stream.Write(request);
      const auto* id = request.GetDescriptor()->FindFieldByName("model_id");
      return id == nullptr ? "" : request.GetReflection()->GetString(request, id);
    }
    std::array<v1::FitRequest, 3> parts;
    parts[0].mutable_header()->set_model_id("new");
    for (int row = 0; row < 8; ++row)
      parts[1].mutable_batch()->add_records()->mutable_vector()->Resize(2, row * row);
    parts[part->has_header() ? 0 : 1] = *part;
    parts[2].mutable_commit()->set_rows(parts[1].batch().records_size());
    for (const v1::FitRequest& one : parts) stream.Write(one);
    return parts[0].header().model_id();
  }

  void Undo(const std::string& id) {
    if (id.empty()) return;
    v1::ListJobsRequest newest;
    newest.set_model_id(id);
    newest.set_page_size(1);
    for (int waits = 0; waits < 50; ++waits) {
      grpc::ClientContext context;
      v1::ListJobsResponse reply;
      v1::LowdimService::NewStub(channel_)->ListJobs(&context, newest, &reply);
      if (reply.jobs().empty()) break;
      CheckCode(reply.jobs(0).error().code(), reply.jobs(0).error().message());
      if (reply.jobs(0).has_end_time()) break;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    client_->DeleteModel(id).IgnoreError();
    if (exports_.contains(id)) Reset(id);
  }

  void Reset(const std::string& id) {
    v1::ImportHeader header;
    header.set_model_id(id);
    header.set_replace(true);
    header.set_discard_documents(true);
    std::string rest = exports_.at(id);
    Must(client_->ImportModel(header, [&](size_t) { return std::exchange(rest, ""); }));
  }

  test::TempFolder folder_;
  std::map<std::string, std::string> exports_;
  std::unique_ptr<server::Server> server_;
  std::unique_ptr<client::Client> client_;
  std::shared_ptr<grpc::Channel> channel_;
};

Subject* subject = nullptr;  // Never destroyed, since libFuzzer exits when it likes.

}  // namespace

void StartServer(const std::string& models) {
  spdlog::set_level(spdlog::level::off);
  google::protobuf::SetLogHandler(nullptr);
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  subject = new Subject(models);
}

void Request(std::string_view bytes) {
  if (!bytes.empty()) subject->Send(MethodFor(bytes[0]), bytes.substr(1));
}

std::string MutateRequest(std::string_view bytes, unsigned seed) {
  const char number = bytes.empty() ? char{0} : bytes[0];
  const std::unique_ptr<Message> request = New(MethodFor(number).input_type());
  if (!bytes.empty()) request->ParseFromString(std::string(bytes.substr(1)));
  MutateMessage(*request, seed);
  return number + request->SerializeAsString();
}

}  // namespace lowdim::fuzz
