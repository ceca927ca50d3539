#include "client/cli/commands/spec_files.h"

#include <absl/strings/str_split.h>
#include <google/protobuf/util/json_util.h>

#include "client/cli/failure.h"
#include "client/cli/input/byte_stream.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

std::string ReadText(std::string_view flag, const std::string& path) {
  try {
    ByteStream stream(path);
    std::string text;
    for (Line line; stream.ReadLine(line);) text += line.text + '\n';
    if (!IsUtf8(text) || text.find('\0') != std::string::npos) throw Failure("save it as UTF-8");
    return text;
  } catch (const Failure& failure) {
    throw Failure("{} {}: {}", flag, path, failure.what());
  }
}

}  // namespace

v1::Spec ReadSpec(const SpecOptions& options) {
  v1::Spec spec;
  if (!options.path.empty()) {
    const auto status =
        google::protobuf::util::JsonStringToMessage(ReadText("--spec", options.path), &spec);
    if (!status.ok()) throw Failure("--spec {}: {}", options.path, status.message().ToString());
  }
  v1::Spec flags = options.from_flags;
  if (!options.stop_words_path.empty()) {
    v1::StringList& words = *flags.mutable_text()->mutable_stop_words();
    const std::string text = ReadText("--stop-words", options.stop_words_path);
    for (const auto word : absl::StrSplit(text, absl::ByAnyChar("\n\t ,;\""), absl::SkipEmpty()))
      words.add_values(std::string(word));
  }
  if (flags.text().has_stop_words())
    spec.mutable_text()->clear_stop_words();  // Or they would add up.
  if (flags.autoencoder().has_layers()) spec.mutable_autoencoder()->clear_layers();
  if (flags.tuning().dim()) spec.clear_dim();
  if (flags.has_dim() && spec.has_tuning()) spec.mutable_tuning()->clear_dim();
  if (options.neighbors && spec.has_tuning()) spec.mutable_tuning()->clear_neighbors();
  if (flags.tuning().neighbors()) {
    if (spec.has_lle()) spec.mutable_lle()->clear_neighbors();
    if (spec.has_smoothed_pca()) spec.mutable_smoothed_pca()->clear_neighbors();
    if (spec.has_autoencoder()) spec.mutable_autoencoder()->clear_neighbors();
  }
  spec.MergeFrom(flags);
  return spec;
}

}  // namespace lowdim::cli
