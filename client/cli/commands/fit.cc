#include <google/protobuf/util/json_util.h>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/jobs.h"
#include "client/cli/failure.h"
#include "client/cli/input/input.h"
#include "client/cli/output/destination.h"
#include "client/cli/output/json.h"

namespace lowdim::cli {
namespace {

constexpr size_t kRowsPerRead = 16384;

v1::Spec ReadSpec(const std::string& path) {
  try {
    ByteStream stream(path);
    std::string json;
    for (Line line; stream.ReadLine(line);) json += line.text + '\n';
    v1::Spec spec;
    const auto status = google::protobuf::util::JsonStringToMessage(json, &spec);
    if (!status.ok()) throw Failure("{}", status.message().ToString());
    return spec;
  } catch (const Failure& failure) {
    throw Failure("--spec {}: {}", path, failure.what());
  }
}

}  // namespace

void Run(const FitCommand& command, Session& session) {
  v1::FitHeader header = command.header;
  if (!command.spec_path.empty()) {
    *header.mutable_spec() = ReadSpec(command.spec_path);
    header.mutable_spec()->MergeFrom(command.header.spec());
  }
  Input input(command.input);
  for (const std::string& name : input.ColumnNames()) header.add_column_names(name);
  client::FitStream upload = session.client().StartFit(header);
  for (InputBatch batch; input.Read(kRowsPerRead, batch);) {
    session.Check(upload.Add({.rows = batch.rows(), .records = batch.records}));
    session.messages().ShowProgress("uploading", input.fraction_read());
  }
  session.messages().Note(input.Summary());
  const v1::Job job = session.Check(upload.Commit());
  if (!command.no_wait) {
    FollowJob(job.id(), command.format, session);
    return;
  }
  Destination out;
  out.Write(command.format == Format::kJsonl ? JsonLine(job) : job.id() + '\n');
  out.Commit();
}

}  // namespace lowdim::cli
