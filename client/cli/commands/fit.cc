#include "client/cli/commands/commands.h"
#include "client/cli/commands/jobs.h"
#include "client/cli/commands/spec_files.h"
#include "client/cli/failure.h"
#include "client/cli/input/input.h"

namespace lowdim::cli {
namespace {

constexpr size_t kRowsPerRead = 16384;

// A flag that the method lacks goes to another method's field, for the server to refuse.
void PlaceSharedFlags(const SpecOptions& options, v1::Method method, v1::Spec& spec) {
  if (method == v1::METHOD_PCA && options.from_flags.mmda().solver() != 0)
    throw Failure("for pca, --solver is exact or randomized");
  if (method == v1::METHOD_MMDA && options.from_flags.pca().solver() != 0)
    throw Failure("for mmda, --solver is soft-min, sequential or sdp");
  if (const std::optional<double> value = options.shrinkage) {
    method == v1::METHOD_MMDA ? spec.mutable_mmda()->set_shrinkage(*value)
                              : spec.mutable_lda()->set_shrinkage(*value);
  }
  const auto place_smoothing = [&](auto* of_method) {
    if (options.neighbors) of_method->set_neighbors(*options.neighbors);
    if (options.smoothing_steps) of_method->set_smoothing_steps(*options.smoothing_steps);
  };
  if (method == v1::METHOD_AUTOENCODER) {
    place_smoothing(spec.mutable_autoencoder());
  } else if (method == v1::METHOD_SMOOTHED_PCA) {
    place_smoothing(spec.mutable_smoothed_pca());
  } else {
    if (options.neighbors) spec.mutable_lle()->set_neighbors(*options.neighbors);
    if (options.smoothing_steps)
      spec.mutable_smoothed_pca()->set_smoothing_steps(*options.smoothing_steps);
  }
}

}  // namespace

void Run(const FitCommand& command, Session& session) {
  v1::FitHeader header = command.header;
  *header.mutable_spec() = ReadSpec(command.spec);
  PlaceSharedFlags(command.spec, header.spec().method(), *header.mutable_spec());
  Input input(command.input);
  for (const std::string& name : input.ColumnNames()) header.add_column_names(name);

  client::FitStream upload = session.client().StartFit(header);
  for (InputBatch batch; input.Read(kRowsPerRead, batch);) {
    session.Check(upload.Add(batch.all()));
    session.messages().ShowProgress("uploading", input.fraction_read());
  }
  session.messages().Note(input.Summary());
  ReportJob(session.Check(upload.Commit()), command.job, session);
}

void Run(const RefitCommand& command, Session& session) {
  v1::RefitRequest request = command.request;
  *request.mutable_spec() = ReadSpec(command.spec);
  v1::Method method = request.spec().method();
  if (method == v1::METHOD_UNSPECIFIED && !request.reset_spec()) {
    method = session.Check(session.client().GetModel(request.model_id())).requested_spec().method();
  }
  PlaceSharedFlags(command.spec, method, *request.mutable_spec());
  ReportJob(session.Check(session.client().StartRefit(request)), command.job, session);
}

}  // namespace lowdim::cli
