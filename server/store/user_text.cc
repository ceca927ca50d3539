#include "server/store/user_text.h"

#include <algorithm>
#include <array>

#include "core/base/status.h"
#include "lowdim/v1/job.pb.h"

namespace lowdim::server {
namespace {

using google::protobuf::FieldDescriptor;

// The harmless fields are listed by their names within the API's package.
constexpr auto kHarmless = std::to_array<std::string_view>(
    {"Job.id", "Job.model_id", "Job.request_id", "Job.phase", "Job.caller", "JobError.reason",
     "JobError.field", "PhaseTime.name", "EpochLoss.stage", "Trial.name", "Column.name",
     "FitReport.chosen_by_job"});
constexpr auto kProse = std::to_array<std::string_view>(
    {"JobError.message", "FitReport.warnings", "Evaluation.warnings", "Comparison.warnings",
     "Comparison.verdict", "Trial.error"});
constexpr auto kOfSingleDocuments =
    std::to_array<std::string_view>({"Job.sketches", "Evaluation.confusion"});

void EraseField(google::protobuf::Message& message, const FieldDescriptor* field) {
  const google::protobuf::Reflection& access = *message.GetReflection();
  const std::string name = field->containing_type()->name() + '.' + field->name();
  const auto is_among = [&](const auto& names) { return std::ranges::count(names, name) > 0; };
  const int count = field->is_repeated() ? access.FieldSize(message, field) : 0;
  if (is_among(kProse)) {
    if (!field->is_repeated())
      access.SetString(&message, field, Redacted(access.GetString(message, field)));
    for (int i = 0; i < count; ++i)
      access.SetRepeatedString(&message, field, i,
                               Redacted(access.GetRepeatedString(message, field, i)));
  } else if (is_among(kOfSingleDocuments) ||
             (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING && !is_among(kHarmless))) {
    access.ClearField(&message, field);
  } else if (field->message_type() != nullptr && field->message_type() != v1::Spec::descriptor()) {
    if (!field->is_repeated()) EraseUserText(*access.MutableMessage(&message, field));
    for (int i = 0; i < count; ++i)
      EraseUserText(*access.MutableRepeatedMessage(&message, field, i));
  }
}

}  // namespace

void EraseUserText(google::protobuf::Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) EraseField(message, field);
}

}  // namespace lowdim::server
