#include "client/cli/commands/session.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <utility>

#include "client/cli/failure.h"
#include "client/cli/text.h"
#include "proto/schema/errors.h"
#include "proto/schema/specs.h"

namespace lowdim::cli {

namespace {

// The server names the API's fields, and this user typed flags. So a message is shown with
// spec.autoencoder.batch_size as --batch-size. Nothing else depends on its words.
std::string WithFlags(absl::string_view message) {
  std::vector<std::pair<std::string, std::string>> flags = {
      {"spec.tuning applies", "--measure, --max-tuning-rows or --max-seconds applies"},
      {"spec.text.stem is true", "--stem is given"},
      {"spec.image applies", "--image-size, --color or --gray applies"},
      {"spec.text applies", "a flag about texts applies"},
      {"spec.image", "--image-size"},
      {"header.request_id", "--request-id"},
      {"request_id", "--request-id"},
      {"every document, set all", "every document, pass --all"},
      {"set discard_documents", "pass --discard-documents"},
      {"packed.columns", "the input's number of columns"},
      {"ask to replace it", "pass --replace"}};
  const auto add = [&](const std::string& path, const std::string& name) {
    flags.emplace_back(path, "--" + absl::StrReplaceAll(name, {{"_", "-"}}));
  };
  for (const schema::SpecOption& option : schema::SpecOptions()) {
    const std::string name = schema::NameOf(*option.field);
    add(option.Path(), name);
    if (option.AutomaticSwitch() != nullptr) add("spec.tuning." + name, name + " auto");
  }
  for (const auto* type : {v1::Scoring::descriptor(), v1::Grid::descriptor()}) {
    for (const schema::Field* field : schema::FieldsOf(*type))
      add(absl::AsciiStrToLower(type->name()) + "." + field->name(), schema::NameOf(*field));
  }
  for (const std::string name : {"max_seconds", "max_points", "color_by", "max_distance"})
    add(name + " is", name + " is");
  return absl::StrReplaceAll(message, flags);
}

}  // namespace

void Session::NoteIfStale(bool is_stale) {
  if (is_stale && !std::exchange(has_noted_stale_, true))
    messages_.Warn("The server's store is away, so some replies may miss newer writes.");
}

void Session::NoteUnknownKeys(const google::protobuf::RepeatedPtrField<std::string>& keys) {
  for (const std::string& key : keys) {
    if (!noted_keys_.insert(key).second) continue;
    messages_.Warn(fmt::format("No document has the key {}, which the filter tests.", Quoted(key)));
  }
}

void Session::Check(const absl::Status& status) const {
  if (status.ok()) return;
  if (absl::IsUnavailable(status) && ReasonOf(status) != v1::ERROR_REASON_STORE_UNAVAILABLE) {
    throw Failure(
        "the server at {} cannot be reached or is not serving ({}); start lowdim-server, or name "
        "another with --server or LOWDIM_SERVER, or pass --data-dir DIR to do without one. {}",
        address_, std::string(status.message()),
        uses_tls_
            ? "If it runs, check that it uses TLS, that --ca-cert signed a certificate for "
              "this host name, and whether it wants --client-cert and the key that goes with it"
            : "If it uses TLS, pass --tls or --ca-cert");
  }
  if (absl::IsUnauthenticated(status)) {
    throw Failure("the server needs a valid token; set LOWDIM_TOKEN, or pass --token");
  }
  if (absl::IsUnimplemented(status)) {
    throw Failure(
        "{} does not offer this call; it may be a port for health checks, or an older server",
        address_);
  }
  throw Failure("{}", WithFlags(status.message()));
}

}  // namespace lowdim::cli
