#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/model_input.h"
#include "client/cli/output/json.h"
#include "client/cli/output/table_printer.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

// Treats 7 and 7.0 as one class, since two programs may write the same number differently.
bool SameLabel(const std::string& a, const std::string& b) {
  if (a == b) return true;
  double x = 0;
  double y = 0;
  const bool has_point = (a + b).find('.') != std::string::npos;
  return has_point && absl::SimpleAtod(a, &x) && absl::SimpleAtod(b, &y) && x == y &&
         x == std::floor(x);
}

bool LookAlike(const std::string& a, const std::string& b) {
  return !a.empty() && !b.empty() &&
         absl::EqualsIgnoreCase(absl::StripSuffix(a, "."), absl::StripSuffix(b, "."));
}

std::vector<std::string> Cells(const std::string& id, const v1::Classification& result) {
  if (!result.has_nearest()) return {id};
  return {id, result.label(), result.label().empty() ? "" : SevenDigits(result.scores(0).score()),
          result.nearest().id(), SevenDigits(result.nearest().distance())};
}

}  // namespace

void Run(const QueryCommand<v1::ClassifyRequest>& command, Session& session) {
  const Format format = ChooseFormat(command.output.format, command.output.path);
  QueryRun run(session.Check(session.client().GetModel(command.request.model_id())), command.input,
               session);
  Destination out(command.output.path);
  constexpr auto kDouble = OutputColumn::Type::kDouble;
  TablePrinter grid(out, format,
                    {"id", "label", {"score", kDouble}, "nearest", {"distance", kDouble}});
  size_t labelled = 0;
  size_t answered = 0;
  size_t right = 0;
  size_t refused = 0;
  // For each of the input's labels, this counts the answers that only look like it.
  std::map<std::pair<std::string, std::string>, size_t> lookalikes;
  std::set<std::string> classes;
  while (run.NextBatch()) {
    const auto reply = run.Accept(session.client().Classify(command.request, run.batch().inputs()));
    for (int row = 0; row < reply.results_size(); ++row) {
      const std::string id = run.batch().IdOf(row);
      const v1::Classification& result = reply.results(row);
      if (format == Format::kJsonl) {
        const v1::RowError* error = run.ErrorOf(row);
        out.Write(error != nullptr ? NoAnswerLine(id, "label", *error)
                                   : ClassificationLine(id, reply, row));
      } else {
        grid.AddRow(Cells(id, result));
      }
      for (const v1::ClassScore& score : result.scores()) classes.insert(score.label());
      if (result.label().empty() && !result.scores().empty()) ++refused;
      const std::string& truth = run.batch().records[row].label();
      if (truth.empty()) continue;
      ++labelled;
      if (!result.label().empty()) ++answered;
      if (SameLabel(truth, result.label())) {
        ++right;
      } else if (LookAlike(truth, result.label())) {
        ++lookalikes[{truth, result.label()}];
      }
    }
    grid.Flush();
  }
  grid.Finish();
  out.Commit();
  run.Finish();
  if (refused > 0) {
    session.messages().Note(fmt::format("{} got no label, as too unlike the labelled documents.",
                                        Counted(refused, "input")));
  }
  if (labelled == 0) return;
  std::string about_lookalikes;
  for (const auto& [labels, count] : lookalikes) {
    const bool is_one_class = std::ranges::count_if(classes, [&](const std::string& one) {
                                return LookAlike(one, labels.first);
                              }) == 1;
    if (is_one_class) right += count;
    about_lookalikes = fmt::format(
        "The input's label {} and the model's {} differ only in letter case or a full stop, and "
        "count as {}.",
        Quoted(labels.first), Quoted(labels.second), is_one_class ? "a match" : "a miss");
  }
  session.messages().Note(fmt::format("Accuracy {:.4f}: {} of {} match the input's labels.",
                                      static_cast<double>(right) / static_cast<double>(labelled),
                                      right, labelled));
  if (!about_lookalikes.empty()) session.messages().Warn(about_lookalikes);
  if (answered == 0 || answered == labelled) return;
  session.messages().Note(fmt::format("That is {:.4f} of the {} that got a label.",
                                      static_cast<double>(right) / static_cast<double>(answered),
                                      answered));
}

}  // namespace lowdim::cli
