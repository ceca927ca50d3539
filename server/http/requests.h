#pragma once

#include <memory>
#include <optional>
#include <string>

#include "server/api/gate.h"
#include "server/http/body.h"
#include "server/http/json_reader.h"
#include "server/http/row_source.h"

namespace lowdim::server {

// Makes the messages of a call from its URL and its body. One upload becomes a header, its parts
// and a commit, since HTTP itself tells a body that ended from one that broke.
class Requests {
 public:
  Requests(const Route& route, Parameters parameters, Body& body, const Gate& gate,
           const Call& call);

  // Gives the next message, once the gate has authorised it.
  Status Read(google::protobuf::Message& request);

  // Says how a file was understood, or nothing if the body was none.
  const std::string& summary() const { return summary_; }
  // Returns the version whose columns a file's were matched with, if there is one.
  std::optional<uint64_t> version_of_columns() const;

 private:
  // `batch` takes the fields of a JSON body that `request` lacks, and may be null.
  Status ReadFields(google::protobuf::Message& request, v1::FitBatch* batch);
  Status OpenRows(const FileUse& use);
  void CloseRows();
  Status ReadWhole(google::protobuf::Message& request);
  Status ReadRowsInto(google::protobuf::Message& request);
  Status ReadPart(v1::FitRequest& part);
  Status ReadPart(v1::ImportModelRequest& part);

  const Route& route_;
  const Parameters parameters_;
  Body& body_;
  const Gate& gate_;
  const Backend& backend_ = gate_.backend();
  const Call& call_;
  Share of_fields_;
  RequestBuilder builder_;
  v1::FileOptions file_options_;
  std::optional<v1::Model> model_;
  std::unique_ptr<RowSource> rows_;
  std::unique_ptr<v1::FitBatch> only_batch_;  // It is that of a Fit whose body is one object.
  std::string summary_;
  bool has_begun_ = false;
  uint64_t count_ = 0;  // This many rows or bytes of an upload have been given.
};

}  // namespace lowdim::server
