#include "client/cli/output/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "client/cli/output/describe.h"
#include "client/cli/output/json.h"
#include "client/cli/output/table_printer.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

using Cells = std::vector<std::string>;

std::string Score(double value) {
  return std::abs(value) < 10 && (value == 0 || std::abs(value) >= 0.001)
             ? fmt::format("{:.4f}", value)
             : fmt::format("{:.5g}", value);
}

std::string Interval(const v1::Estimate& estimate) {
  return fmt::format("{} to {}", Score(estimate.low()), Score(estimate.high()));
}

std::string MeasureName(v1::Measure measure) {
  return measure == v1::MEASURE_NDCG ? "nDCG" : WordFor(measure);
}

// Returns the k of a measure such as precision@k, or 0 if the measure has none.
uint32_t KOf(v1::Measure measure, const v1::Evaluation& evaluation) {
  if (measure >= v1::MEASURE_TRUSTWORTHINESS) return evaluation.neighbors();
  return measure >= v1::MEASURE_PRECISION && measure <= v1::MEASURE_RECALL ? evaluation.top() : 0;
}

std::string Basis(v1::Measure measure, uint32_t folds, uint64_t queries) {
  if (measure >= v1::MEASURE_SHAPE) return "documents";
  return queries > 0 ? "queries" : "held out in " + Counted(folds, "fold");
}

std::string GivenLabel(const std::string& label) { return label.empty() ? "(none)" : label; }

void PrintWorstCells(const v1::Evaluation& evaluation, Destination& out) {
  constexpr int kMostCells = 10;
  v1::Evaluation worst;
  auto& cells = *worst.mutable_confusion();
  for (const v1::ConfusionCell& cell : evaluation.confusion()) {
    if (cell.label() != cell.given_label()) *cells.Add() = cell;
  }
  if (cells.empty()) return;
  std::stable_sort(cells.pointer_begin(), cells.pointer_end(),
                   [](const auto* a, const auto* b) { return a->count() > b->count(); });
  if (cells.size() > kMostCells) cells.DeleteSubrange(kMostCells, cells.size() - kMostCells);
  out.Write("\nThe commonest mistakes; --confusion lists every cell:\n");
  PrintConfusion(worst, Format::kTable, out);
}

void PrintMatrix(const v1::Evaluation& evaluation, Destination& out) {
  constexpr size_t kMostWidth = 120;
  std::map<std::string, size_t> columns;
  for (const v1::ConfusionCell& cell : evaluation.confusion())
    columns.insert({{cell.label(), 0}, {cell.given_label(), 0}});
  Cells header = {"label"};
  size_t width = 0;
  for (auto& [label, column] : columns) {
    column = header.size();
    header.push_back(GivenLabel(label));
    width += std::max<size_t>(4, label.size()) + 2;
  }
  if (width > kMostWidth) {
    PrintWorstCells(evaluation, out);
    return;
  }
  std::map<std::string, Cells> rows;
  for (const v1::ConfusionCell& cell : evaluation.confusion()) {
    Cells& row = rows.try_emplace(cell.label(), header.size(), ".").first->second;
    row[0] = cell.label();
    row[columns[cell.given_label()]] = std::to_string(cell.count());
  }
  out.Write("\nA row for each true label, and a column for each that was given:\n");
  TablePrinter grid(out, Format::kTable, std::vector<OutputColumn>(header.begin(), header.end()));
  for (const auto& [label, row] : rows) grid.AddRow(row);
  grid.Flush();
}

std::string Outcome(const v1::Comparison& comparison, int place) {
  const v1::Trial& trial = comparison.trials(place);
  if (std::cmp_equal(place, comparison.winner())) return "winner";
  const std::string word = WordFor(trial.outcome());
  if (trial.outcome() == v1::TRIAL_OUTCOME_DROPPED)
    return fmt::format("{} after {}", word, Counted(trial.rounds(), "fold"));
  return trial.error().empty() ? word : fmt::format("{}: {}", word, trial.error());
}

void PrintTrials(const v1::Comparison& comparison, size_t most, Destination& out) {
  TablePrinter grid(out, Format::kTable,
                    {"candidate", MeasureName(comparison.measure()), "95% interval", "fit s",
                     "query ms", "bytes", "outcome"});
  size_t left_out = 0;
  for (int i = 0; i < comparison.trials_size(); ++i) {
    const v1::Trial& trial = comparison.trials(i);
    if (std::cmp_greater_equal(i, most) && std::cmp_not_equal(i, comparison.winner())) {
      ++left_out;
    } else if (trial.rounds() == 0) {
      grid.AddRow({trial.name(), "", "", "", "", "", Outcome(comparison, i)});
    } else {
      grid.AddRow({trial.name(), Score(trial.score().value()), Interval(trial.score()),
                   fmt::format("{:.2f}", trial.fit_seconds()),
                   fmt::format("{:.3f}", 1000 * trial.query_seconds()),
                   std::to_string(trial.document_bytes()), Outcome(comparison, i)});
    }
  }
  grid.Flush();
  if (left_out > 0)
    out.Write(fmt::format("... and {} more; `lowdim show` lists them all.\n", left_out));
  out.Write('\n' + Printable(comparison.verdict()) + '\n');
}

void PrintTrialsAsCsv(const v1::Comparison& comparison, Destination& out) {
  TablePrinter grid(out, Format::kCsv,
                    {"candidate", "measure", "outcome", "winner", "error", "rounds", "score", "low",
                     "high", "dim", "fit_seconds", "query_seconds", "document_bytes"});
  for (int i = 0; i < comparison.trials_size(); ++i) {
    const v1::Trial& trial = comparison.trials(i);
    Cells row = {trial.name(),
                 MeasureName(comparison.measure()),
                 WordFor(trial.outcome()),
                 std::cmp_equal(i, comparison.winner()) ? "yes" : "no",
                 trial.error(),
                 std::to_string(trial.rounds())};
    if (trial.rounds() > 0) {
      row.insert(row.end(), {SevenDigits(trial.score().value()), SevenDigits(trial.score().low()),
                             SevenDigits(trial.score().high()), std::to_string(trial.dim()),
                             SevenDigits(trial.fit_seconds()), SevenDigits(trial.query_seconds()),
                             std::to_string(trial.document_bytes())});
    }
    grid.AddRow(std::move(row));
  }
  grid.Flush();
}

}  // namespace

void PrintEvaluation(const v1::Job& job, Format format, Destination& out) {
  const v1::Evaluation& evaluation = job.evaluation();
  const bool is_csv = format == Format::kCsv;
  if (!is_csv) {
    out.Write(fmt::format("Model {}, version {}, with {}.{}\n\n", Quoted(job.model_id()),
                          evaluation.version(), Counted(job.rows(), "document"),
                          evaluation.mode() == 0 ? "" : " " + AnsweredBy(evaluation)));
  }
  TablePrinter grid(out, format,
                    is_csv
                        ? std::vector<OutputColumn>{"measure", "k", "value", "low", "high", "items"}
                        : std::vector<OutputColumn>{"measure", "value", "95% interval", "over"});
  for (const v1::Figure& figure : evaluation.figures()) {
    const std::string name = MeasureName(figure.measure());
    const uint32_t k = KOf(figure.measure(), evaluation);
    const v1::Estimate& estimate = figure.estimate();
    if (is_csv) {
      grid.AddRow({name, k == 0 ? "" : std::to_string(k), SevenDigits(estimate.value()),
                   SevenDigits(estimate.low()), SevenDigits(estimate.high()),
                   std::to_string(figure.items())});
    } else {
      grid.AddRow(
          {k == 0 ? name : fmt::format("{}@{}", name, k), Score(estimate.value()),
           Interval(estimate),
           fmt::format("{} {}", figure.items(),
                       Basis(figure.measure(), evaluation.folds(), job.study().queries()))});
    }
  }
  grid.Flush();
  if (!is_csv && !evaluation.confusion().empty()) PrintMatrix(evaluation, out);
}

void PrintConfusion(const v1::Evaluation& evaluation, Format format, Destination& out) {
  TablePrinter grid(out, format, {"label", "given", "count"});
  for (const v1::ConfusionCell& cell : evaluation.confusion()) {
    grid.AddRow({cell.label(),
                 format == Format::kCsv ? cell.given_label() : GivenLabel(cell.given_label()),
                 std::to_string(cell.count())});
  }
  grid.Flush();
}

void PrintComparison(const v1::Job& job, Format format, Destination& out) {
  const v1::Comparison& comparison = job.comparison();
  if (format == Format::kCsv) {
    PrintTrialsAsCsv(comparison, out);
    return;
  }
  std::string basis;
  if (comparison.folds() > 0) basis = " in " + Counted(comparison.folds(), "fold");
  if (job.study().queries() > 0) basis = fmt::format(" and {} queries", job.study().queries());
  out.Write(fmt::format("Model {}: {} on {}{}, in job {}:\n\n", Quoted(job.model_id()),
                        Counted(comparison.trials_size(), "candidate"),
                        Counted(job.rows(), "document"), basis, job.id()));
  PrintTrials(comparison, SIZE_MAX, out);
  if (job.version() == 0) return;
  out.Write(fmt::format("It is stored as version {}{}.\n", job.version(),
                        job.keep_inactive() ? ", which is not active" : ""));
}

void PrintTuning(const v1::FitReport& report, size_t most_trials, Destination& out) {
  const v1::TuningReport& tuning = report.tuning();
  if (tuning.has_intrinsic_dim()) {
    out.Write(Field("Dimension", fmt::format("{}, since the intrinsic one is about {:.1f}",
                                             report.spec().dim(), tuning.intrinsic_dim())));
  }
  if (!tuning.has_comparison()) return;
  out.Write(fmt::format("\nTried {} on {}:\n",
                        Counted(tuning.comparison().trials_size(), "candidate"),
                        Counted(tuning.rows(), "row")));
  PrintTrials(tuning.comparison(), most_trials, out);
}

}  // namespace lowdim::cli
