#include "client/cli/output/describe.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <cstdlib>
#include <set>
#include <vector>

#include "client/cli/text.h"
#include "proto/schema/specs.h"

namespace lowdim::cli {
namespace {

std::string NumberOrText(const schema::Message& message, const schema::Field& field,
                         int index = -1) {
  const std::string text = schema::TextOf(message, field, index);
  if (field.type() == schema::Field::TYPE_DOUBLE)
    return fmt::format("{:.4g}", std::strtod(text.c_str(), nullptr));
  return field.type() == schema::Field::TYPE_STRING ? Quoted(text) : text;
}

std::string Spaced(const schema::Field& field) {
  return absl::StrReplaceAll(field.name(), {{"_", " "}});
}

// Lists the message's plain fields, as in "pieces 1, converged yes". A long list shows its ends.
std::string DescribeValues(const schema::Message& message) {
  std::vector<std::string> items;
  for (const schema::Field* field : schema::FieldsOf(*message.GetDescriptor())) {
    if (field->message_type() != nullptr && !schema::IsList(*field)) continue;
    if (!field->is_repeated()) {
      if (!field->has_presence() || message.GetReflection()->HasField(message, field))
        items.push_back(Spaced(*field) + " " + NumberOrText(message, *field));
    } else if (const int count = message.GetReflection()->FieldSize(message, field); count > 0) {
      items.push_back(Spaced(*field) + " " + NumberOrText(message, *field, 0));
      if (count > 1)
        items.back() += (count > 2 ? " to " : " and ") + NumberOrText(message, *field, count - 1);
    }
  }
  return fmt::to_string(fmt::join(items, ", "));
}

std::string DescribeOptions(const v1::Spec& spec) {
  const schema::Field* field = schema::OptionsField(spec.method());
  return field == nullptr
             ? ""
             : Field("Options", DescribeValues(v1::Spec::GetReflection()->GetMessage(spec, field)));
}

// A method's report is shown by the names of its fields, with a line for each message within it. Of
// a list of messages, such as a curve of losses, the first and the last are shown.
std::string DescribeMethod(const v1::FitReport& report) {
  const schema::Field* own =
      v1::FitReport::descriptor()->FindFieldByName(schema::NameOf(report.spec().method()));
  if (own == nullptr) return "";
  const schema::Message& message = v1::FitReport::GetReflection()->GetMessage(report, own);
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::string lines = Field("Map", DescribeValues(message));
  for (const schema::Field* field : schema::SetFieldsOf(message)) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      lines += Field("  " + Spaced(*field), DescribeValues(reflection.GetMessage(message, field)));
      continue;
    }
    for (const int index : std::set{0, reflection.FieldSize(message, field) - 1})
      lines += Field(index == 0 ? "  " + Spaced(*field) : "    ... last",
                     DescribeValues(reflection.GetRepeatedMessage(message, field, index)));
  }
  return lines;
}

std::string DescribeInputs(const v1::Spec& spec) {
  if (spec.has_encoder()) return Field("Encoder", Printable(spec.encoder()));
  if (spec.has_image()) {
    return Field("Images", fmt::format("{}x{}, {}", spec.image().width(), spec.image().height(),
                                       spec.image().color() ? "colour" : "grey"));
  }
  if (spec.counts()) {
    return Field("Counts",
                 "logarithms of each row's shares" +
                     (spec.count_components() == 0
                          ? ""
                          : ", as " + Counted(spec.count_components(), "principal component")));
  }
  if (spec.scaling() == v1::SCALING_STANDARD) {
    return Field("Scaling", "standard: each column of numbers has mean 0 and variance 1");
  }
  if (!spec.has_text()) return Field("Scaling", "none");
  const v1::TextOptions& text = spec.text();
  return Field(
      "Texts",
      fmt::format("{}, {}, {}, {} of up to {}", Printable(text.language()),
                  text.stem() ? "stemmed" : "not stemmed",
                  (text.has_stop_words() ? Counted(text.stop_words().values_size(), "stop word")
                                         : "no list of stop words") +
                      (text.numbers() ? "" : ", no numbers"),
                  text.weighting() == v1::TERM_WEIGHTING_COUNTS ? "counts" : "TF-IDF",
                  Counted(text.vocabulary_size(), "term")));
}

std::string RoleOf(const v1::Column& column) {
  switch (column.type()) {
    case v1::COLUMN_TYPE_COUNTER:
      return "counts the rows, so it is metadata";
    case v1::COLUMN_TYPE_NAMES:
      return "names, which seldom repeat, so it is metadata";
    case v1::COLUMN_TYPE_REMARKS:
      return "remarks, so it is metadata";
    case v1::COLUMN_TYPE_EMPTY:
      return "empty in the first rows, so it is metadata";
    default:
      break;
  }
  if (column.features() == 0)
    return column.categories() > 1 ? "no word repeats, so it is left out"
                                   : "constant, so it is left out";
  std::string role = column.type() == v1::COLUMN_TYPE_DATES ? "dates" : "numbers";
  if (column.type() == v1::COLUMN_TYPE_CATEGORIES)
    role = fmt::format("{} categor{}", column.categories(), column.categories() == 1 ? "y" : "ies");
  return column.gaps() == 0 ? role : role + ", " + Counted(column.gaps(), "gap");
}

std::string DescribeDrift(const v1::Drift& drift) {
  if (drift.added() == 0 && drift.removed() == 0) return "";
  std::string changes = fmt::format("{} added, {} removed", drift.added(), drift.removed());
  if (drift.added() > drift.added_unplaced()) {
    changes += fmt::format("; novelty {:.2f} at the median, {:.2f} at 90%", drift.median_novelty(),
                           drift.high_novelty());
  }
  if (drift.added_unplaced() > 0)
    changes += fmt::format("; {} with no place", drift.added_unplaced());
  return Field("Since the fit", changes);
}

std::string DescribeSpec(const v1::Spec& spec) {
  return Field("Method", fmt::format("{}, {}, seed {}", WordFor(spec.method()),
                                     Counted(spec.dim(), "dimension"), spec.seed())) +
         DescribeOptions(spec) +
         Field("Metric", fmt::format("{} for inputs, {} for coordinates", WordFor(spec.metric()),
                                     WordFor(spec.output_metric()))) +
         DescribeInputs(spec) +
         Field("Codes", fmt::format("{}, {}", WordFor(spec.codes().method()),
                                    Counted(spec.codes().bits(), "bit")));
}

std::string DescribeClassifier(const v1::FitReport& report) {
  if (!report.has_classifier()) return "";
  const v1::Estimate& accuracy = report.classifier().accuracy();
  return Field(
      "Classify",
      fmt::format("expect accuracy {:.3f} ({:.3f} to {:.3f}), from {}; guessing gives {:.3f}",
                  accuracy.value(), accuracy.low(), accuracy.high(),
                  Counted(report.classifier().left_out_rows(), "left-out row"),
                  report.classifier().commonest_share()));
}

std::string DescribeTimes(const v1::FitReport& report) {
  double total = 0;
  std::vector<std::string> phases;
  for (const v1::PhaseTime& phase : report.phases()) {
    total += phase.seconds();
    phases.push_back(fmt::format("{} {:.2f}", phase.name(), phase.seconds()));
  }
  return Field("Time", fmt::format("{:.2f} s: {}", total, fmt::join(phases, ", ")));
}

}  // namespace

std::string DescribeColumns(const v1::FitReport& report) {
  constexpr int kMostListed = 40;
  std::string lines;
  size_t unlisted = 0;
  size_t gaps = 0;
  for (const v1::Column& column : report.columns()) {
    if (report.columns_size() > kMostListed && column.type() == v1::COLUMN_TYPE_NUMBERS) {
      ++unlisted;
      gaps += column.gaps();
    } else {
      lines += Field(lines.empty() ? "Columns" : "", Quoted(column.name()) + ": " + RoleOf(column));
    }
  }
  if (unlisted == 0) return lines;
  return lines + Field(lines.empty() ? "Columns" : "",
                       fmt::format("{} of numbers, {}", unlisted, Counted(gaps, "gap")));
}

std::string Field(std::string_view name, std::string_view value) {
  return fmt::format("{:<17}{}\n", name, value);
}

std::string DescribeReport(const v1::FitReport& report) {
  if (report.training_rows() == 0) {
    const bool has_inputs = report.spec().scaling() != v1::SCALING_UNSPECIFIED;
    return (has_inputs
                ? Field("Metric", WordFor(report.spec().metric())) + DescribeInputs(report.spec())
                : "") +
           Field("Map", "none yet; refit learns one");
  }
  std::string rows =
      fmt::format("{}, with {}; fitted on {}", report.rows(),
                  Counted(report.duplicate_rows(), "duplicate"), report.training_rows());
  if (report.unplaced_rows() > 0) rows += fmt::format("; {} kept out", report.unplaced_rows());
  return DescribeSpec(report.spec()) + Field("Rows", rows) + DescribeColumns(report) +
         DescribeMethod(report) +
         Field("Quality", fmt::format("trustworthiness {:.3f}, neighbours kept {:.0f}%",
                                      report.trustworthiness(), 100 * report.neighbors_kept())) +
         DescribeClassifier(report) + DescribeTimes(report);
}

std::string DescribeModel(const v1::Model& model) {
  const bool has_terms = model.input_kind() == v1::INPUT_KIND_TEXT && !model.has_vectors();
  const std::string size = model.input_size() == 0
                               ? ""
                               : " of " + Counted(model.input_size(), has_terms ? "term" : "value");
  return Field("Model", fmt::format("{}, version {}", Printable(model.id()), model.version())) +
         Field("Stored",
               fmt::format("{}, {}", Time(model.create_time()), ByteSize(model.stored_bytes()))) +
         Field("Documents", fmt::format("{}{}, {}", model.documents(), size,
                                        Counted(model.classes(), "distinct label"))) +
         DescribeDrift(model.drift()) + DescribeReport(model.report());
}

std::string ByteSize(uint64_t bytes) {
  auto size = static_cast<double>(bytes) / 1024;
  for (const char* unit : {"KiB", "MiB"}) {
    if (size < 1024) return fmt::format("{:.1f} {}", size, unit);
    size /= 1024;
  }
  return fmt::format("{:.1f} GiB", size);
}

std::string Time(const google::protobuf::Timestamp& time) {
  using google::protobuf::util::TimeUtil;
  return TimeUtil::ToString(TimeUtil::SecondsToTimestamp(time.seconds()));
}

}  // namespace lowdim::cli
