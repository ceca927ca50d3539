#pragma once

#include <google/protobuf/text_format.h>
#include <grpcpp/create_channel.h>

#include <chrono>
#include <thread>

#include "client/cpp/client.h"
#include "client/cpp/wire.h"
#include "lowdim/v1/service.grpc.pb.h"
#include "server/server.h"
#include "tests/support/samples.h"
#include "tests/support/status.h"
#include "tests/support/stores.h"
#include "tests/support/temp_folder.h"

namespace lowdim::test {

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message))
    throw std::runtime_error(text);
  return message;
}

inline client::Rows RowsIn(const Matrix<float>& matrix) { return {matrix.values(), matrix.cols()}; }

// The bound only keeps a broken test from hanging.
template <typename Condition>
bool Eventually(const Condition& holds) {
  for (int tries = 0; tries < 12000 && !holds(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return holds();
}

// A real server on a loopback port, with the client library and a bare stub.
class LiveServer : public testing::Test {
 protected:
  using Stub = v1::LowdimService::Stub;

  LiveServer() { Restart(); }
  ~LiveServer() override { server_->Stop(); }

  // Also applies changes to options_.
  void Restart() {
    if (server_ != nullptr) server_->Stop();
    server_.reset();
    server_ = Must(server::Server::Start(options_));
    client_ = std::make_unique<client::Client>(server_->address());
    stub_ = v1::LowdimService::NewStub(
        grpc::CreateChannel(server_->address(), grpc::InsecureChannelCredentials()));
  }

  template <typename Request, typename Response>
  StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                       Response*),
                          const std::string& request) {
    grpc::ClientContext context;
    Response response;
    LOWDIM_RETURN_IF_ERROR(
        client::FromGrpc((*stub_.*method)(&context, Parse<Request>(request), &response)));
    return response;
  }

  // Sends exactly these messages.
  StatusOr<v1::Job> SendFit(const std::vector<std::string>& parts) {
    grpc::ClientContext context;
    v1::FitResponse response;
    const auto stream = stub_->Fit(&context, &response);
    for (const std::string& part : parts) stream->Write(Parse<v1::FitRequest>(part));
    stream->WritesDone();
    LOWDIM_RETURN_IF_ERROR(client::FromGrpc(stream->Finish()));
    return response.job();
  }

  StatusOr<v1::Job> Fit(const std::string& header, const Matrix<float>& rows) {
    return client_->Fit(Parse<v1::FitHeader>(header), {.rows = RowsIn(rows)});
  }

  // Document i has the ID `prefix` and then i.
  static std::vector<v1::Record> TextRecords(const std::vector<std::string>& texts,
                                             const std::string& prefix = "") {
    std::vector<v1::Record> records(texts.size());
    for (size_t i = 0; i < texts.size(); ++i) {
      records[i].set_id(prefix + std::to_string(i));
      records[i].set_text(texts[i]);
    }
    return records;
  }

  StatusOr<v1::Job> FitTexts(const std::string& header, const std::vector<std::string>& texts) {
    return client_->Fit(Parse<v1::FitHeader>(header), {.records = TextRecords(texts)});
  }

  StatusOr<v1::Job> Refit(const std::string& request) {
    return client_->Refit(Parse<v1::RefitRequest>(request));
  }

  std::string Export(const std::string& model_id) {
    std::string file;
    Must(client_->ExportModel(model_id, [&](std::string_view piece) {
      file += piece;
      return OkStatus();
    }));
    return file;
  }

  StatusOr<v1::Model> Import(const std::string& header, std::string file) {
    return client_->ImportModel(Parse<v1::ImportHeader>(header), [&](size_t size) {
      std::string piece = file.substr(0, size);
      file.erase(0, size);
      return piece;
    });
  }

  // A job that would take many minutes. Returns once it is running.
  v1::Job StartEndlessFit(const std::string& header) {
    client::FitStream stream = client_->StartFit(
        Parse<v1::FitHeader>(header + " spec {neighbor_search: NEIGHBOR_SEARCH_EXACT}"));
    Must(stream.Add({.rows = RowsIn(Gaussian(300000, 3, 1))}));
    v1::Job job = Must(stream.Commit());
    EXPECT_TRUE(Eventually([&] { return Must(client_->GetJob(job.id())).phase() == "neighbors"; }));
    return job;
  }

  // Those beside the store's ID.
  std::vector<std::filesystem::path> Blobs() const {
    if (options_.store.is_shared()) return ListedBlobs(options_.store);
    std::vector<std::filesystem::path> files(
        std::filesystem::directory_iterator(folder_.path() / "blobs"), {});
    std::erase_if(files, [](const auto& file) { return file.filename() == "store-id"; });
    return files;
  }

  TempFolder folder_;
  server::Options options_{
      .listen = "127.0.0.1:0", .store = NewStore(folder_.path()), .threads = 3};
  std::unique_ptr<server::Server> server_;
  std::unique_ptr<client::Client> client_;
  std::unique_ptr<Stub> stub_;
};

// A batch of four records with no IDs.
inline constexpr const char* kFourRows =
    "batch {records {vector: [0, 0]} records {vector: [1, 0]} records {vector: [0, 2]} records "
    "{vector: [3, 3]}}";

}  // namespace lowdim::test
