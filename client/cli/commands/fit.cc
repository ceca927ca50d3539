#include <absl/strings/str_split.h>
#include <fmt/ranges.h>
#include <google/protobuf/util/json_util.h>

#include "client/cli/commands/commands.h"
#include "client/cli/failure.h"
#include "client/cli/input/byte_stream.h"
#include "client/cli/input/input.h"
#include "client/cli/text.h"
#include "proto/schema/specs.h"

namespace lowdim::cli {
namespace {

constexpr size_t kRowsPerRead = 16384;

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

// A flag that the method lacks goes to another method's field, so that the server refuses it.
void SetOption(const std::string& name, const std::string& value, v1::Method method,
               v1::Spec& spec) {
  if (const schema::SpecOption* own = schema::FindOption(name, method)) {
    if (own->Set(value, spec)) return;
    throw Failure("for {}, --{} is {}", schema::WordOf(method), name,
                  fmt::join(schema::WordsOf(*own->field->enum_type()), " or "));
  }
  for (const schema::SpecOption& other : schema::SpecOptions()) {
    if (schema::NameOf(*other.field) == name && other.Set(value, spec)) return;
  }
}

}  // namespace

v1::Spec ReadSpec(const SpecOptions& options, const std::function<v1::Method()>& current_method) {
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
  if (options.values.contains("method")) SetOption("method", options.values.at("method"), {}, spec);
  const v1::Method method = spec.method() == 0 && current_method ? current_method() : spec.method();
  for (const auto& [name, value] : options.values) SetOption(name, value, method, flags);
  schema::Override(spec, flags);
  return spec;
}

void Run(const FitCommand& command, Session& session) {
  v1::FitHeader header = command.header;
  *header.mutable_spec() = ReadSpec(command.spec);
  Input input(command.input, {.takes_vectors_of_texts = header.spec().encoder().empty()});
  const InputColumns& columns = input.columns();
  NameColumns(columns, header);
  if (columns.are_counts && !header.spec().has_counts() &&
      header.spec().scaling() == v1::SCALING_UNSPECIFIED) {
    header.mutable_spec()->set_counts(true);
    session.messages().Note(
        "The values are whole numbers, so they are taken as counts; --no-counts "
        "takes them as they are.");
  }

  client::FitStream upload = session.client().StartFit(header);
  for (InputBatch batch; input.Read(kRowsPerRead, batch);) {
    session.Check(upload.Add(batch.all()));
    session.messages().ShowProgress("uploading", input.fraction_read());
  }
  session.messages().Note(input.Summary());
  ReportJob(session.Check(upload.Commit()), command.job, session);
}

void Run(const CreateCommand& command, Session& session) {
  v1::CreateRequest request = command.request;
  *request.mutable_spec() = ReadSpec(command.spec);
  const v1::Model model = session.Check(session.client().Create(request));
  session.messages().Note(
      fmt::format("Created model {}. Add documents with upsert.", Quoted(model.id())));
}

void Run(const RefitCommand& command, Session& session) {
  v1::RefitRequest request = command.request;
  *request.mutable_spec() = ReadSpec(command.spec, [&] {
    if (request.reset_spec()) return v1::METHOD_UNSPECIFIED;
    return session.Check(session.client().GetModel(request.model_id())).requested_spec().method();
  });
  ReportJob(session.Check(session.client().StartRefit(request)), command.job, session);
}

}  // namespace lowdim::cli
