#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>

#include "client/cli/arguments/arguments.h"
#include "client/cli/commands/session.h"
#include "client/cli/private_server.h"
#include "client/cli/text.h"

int main(int argc, char** argv) {
  namespace cli = lowdim::cli;
  try {
    const auto parsed = cli::ParseArguments(argc, argv);
    if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
    cli::Arguments arguments = std::get<cli::Arguments>(parsed);
    std::optional<cli::PrivateServer> server;
    if (!arguments.data_dir.empty()) {
      // The command that feeds this one may need the same store first.
      if (pollfd input = {STDIN_FILENO, POLLIN}; arguments.reads_pipe) poll(&input, 1, -1);
      server.emplace(arguments.data_dir, arguments.encoder_dir);
      arguments.server = server->address();
      arguments.connection = {.token = server->token()};
    }
    cli::Session session(arguments.server, arguments.connection, arguments.quiet);
    std::visit([&](const auto& command) { cli::Run(command, session); }, arguments.command);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lowdim: %s\n", cli::Printable(error.what()).c_str());
    return EXIT_FAILURE;
  }
}
