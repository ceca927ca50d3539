// Export and import.
#include <unistd.h>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/session.h"
#include "client/cli/failure.h"
#include "client/cli/input/byte_stream.h"
#include "client/cli/output/describe.h"
#include "client/cli/output/destination.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

// The client must hear of a failure, to end its call.
template <typename Work>
absl::Status Caught(const Work& work) {
  try {
    work();
    return absl::OkStatus();
  } catch (const Failure& failure) {
    return absl::AbortedError(failure.what());
  }
}

}  // namespace

void Run(const ExportCommand& command, Session& session) {
  const bool to_stdout = command.path == "-" || command.path.empty();
  if (to_stdout && isatty(STDOUT_FILENO) != 0)
    throw Failure("a model is not for a terminal; name a file");
  Destination out(to_stdout ? "" : command.path);
  size_t bytes = 0;
  session.Check(session.client().ExportModel(command.model_id, [&](std::string_view piece) {
    bytes += piece.size();
    session.messages().ShowProgress(ByteSize(bytes) + " written", std::nullopt);
    return Caught([&] { out.Write(piece); });
  }));
  out.Commit();
  session.messages().Note(
      fmt::format("Exported model {}: {}.", Quoted(command.model_id), ByteSize(bytes)));
}

void Run(const ImportCommand& command, Session& session) {
  std::unique_ptr<ByteStream> stream;
  const auto reading = [&](const auto& work) {
    const absl::Status status = Caught(work);
    return status.ok() ? status
                       : absl::AbortedError(command.path + ": " + std::string(status.message()));
  };
  session.Check(reading([&] { stream = std::make_unique<ByteStream>(command.path); }));
  const auto read = [&](size_t size) -> absl::StatusOr<std::string> {
    std::string piece;
    if (absl::Status status = reading([&] { piece = stream->Read(size); }); !status.ok())
      return status;
    session.messages().ShowProgress("uploading", stream->fraction_read());
    return piece;
  };
  const v1::Model model = session.Check(session.client().ImportModel(command.header, read));
  session.messages().Note(fmt::format("Imported model {}, version {}, with {}.", Quoted(model.id()),
                                      model.version(), Counted(model.documents(), "document")));
}

}  // namespace lowdim::cli
