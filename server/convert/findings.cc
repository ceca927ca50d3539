#include "server/convert/findings.h"

#include <algorithm>
#include <functional>
#include <set>

#include "core/selection/grid.h"
#include "server/convert/query_options.h"

namespace lowdim::server {
namespace {

// The API counts the outcomes in the same order, from 1.
static_assert(static_cast<int>(Outcome::kFailed) + 1 == v1::TRIAL_OUTCOME_FAILED);

void AddConfusion(const Evaluation& evaluation, v1::Evaluation& proto) {
  constexpr size_t kMostCells = 10'000;
  using Cell = decltype(evaluation.confusion)::value_type;
  std::vector<const Cell*> cells;
  cells.reserve(evaluation.confusion.size());
  for (const Cell& cell : evaluation.confusion) cells.push_back(&cell);
  if (cells.size() > kMostCells) {
    proto.add_warnings(fmt::format("Of the confusion matrix's {} cells, the {} largest are listed.",
                                   cells.size(), kMostCells));
    std::ranges::stable_sort(cells, std::greater(), &Cell::second);
    cells.resize(kMostCells);
  }
  for (const Cell* cell : cells) {
    v1::ConfusionCell& entry = *proto.add_confusion();
    entry.set_label(cell->first.first);
    entry.set_given_label(cell->first.second);
    entry.set_count(cell->second);
  }
}

std::string Verdict(const v1::Comparison& comparison) {
  const v1::Trial& best = comparison.trials(0);
  const v1::Trial& winner = comparison.trials(static_cast<int>(comparison.winner()));
  const std::string_view measure = NameOf(MeasureFromProto(comparison.measure()));
  if (&winner != &best) {
    return fmt::format(
        "{} won with the fewest dimensions among those within half a point of the best. Its {} is "
        "{:.4g}, against {:.4g} for {}.",
        winner.name(), measure, winner.score().value(), best.score().value(), best.name());
  }
  if (!comparison.has_lead()) {
    return fmt::format("{} was the only candidate to finish. Its {} is {:.4g}.", best.name(),
                       measure, best.score().value());
  }
  const std::string& second = comparison.trials(1).name();
  const v1::Estimate& lead = comparison.lead();
  const std::string won =
      fmt::format("{} won with the best {}, {:.4g}.", best.name(), measure, best.score().value());
  if (lead.value() == 0)
    return fmt::format("{} It ties with {}, which is no smaller and came later.", won, second);
  return fmt::format("{} It leads {} by {:.2g} (95% interval {:.2g} to {:.2g}){}.", won, second,
                     lead.value(), lead.low(), lead.high(),
                     lead.low() > 0 ? "" : ", which may be chance");
}

}  // namespace

v1::Estimate EstimateToProto(const Estimate& estimate) {
  v1::Estimate proto;
  proto.set_value(estimate.value);
  proto.set_low(estimate.low);
  proto.set_high(estimate.high);
  return proto;
}

v1::Evaluation EvaluationToProto(const Evaluation& evaluation, const Protocol& protocol) {
  v1::Evaluation proto;
  for (const Figure& figure : evaluation.figures) {
    v1::Figure& entry = *proto.add_figures();
    entry.set_measure(MeasureToProto(figure.measure));
    *entry.mutable_estimate() = EstimateToProto(figure.estimate);
    entry.set_items(figure.items);
  }
  proto.set_folds(evaluation.folds);
  proto.set_top(protocol.top);
  proto.set_mode(ModeToProto(evaluation.mode));
  proto.set_classifier(ClassifierToProto(protocol.classifier));
  proto.set_neighbors(evaluation.neighbors);
  proto.mutable_warnings()->Assign(evaluation.warnings.begin(), evaluation.warnings.end());
  AddConfusion(evaluation, proto);
  return proto;
}

v1::Comparison ComparisonToProto(const Comparison& comparison, std::span<const v1::Spec> specs) {
  v1::Comparison proto;
  proto.set_measure(MeasureToProto(comparison.measure));
  proto.set_folds(comparison.folds);
  const std::vector<std::string> names = NameCandidates(specs);
  for (const Trial& trial : comparison.trials) {
    v1::Trial& entry = *proto.add_trials();
    entry.set_name(names[trial.candidate]);
    *entry.mutable_spec() = specs[trial.candidate];
    entry.set_outcome(static_cast<v1::TrialOutcome>(static_cast<int>(trial.outcome) + 1));
    entry.set_error(Message(trial.error));
    if (trial.rounds == 0) continue;
    entry.set_rounds(trial.rounds);
    *entry.mutable_score() = EstimateToProto(trial.score);
    entry.set_dim(trial.dim);
    entry.set_document_bytes(trial.document_bytes);
    entry.set_fit_seconds(trial.fit_seconds);
    entry.set_query_seconds(trial.query_seconds);
  }
  proto.set_winner(comparison.winner);
  if (comparison.lead) *proto.mutable_lead() = EstimateToProto(*comparison.lead);
  proto.set_verdict(Verdict(proto));
  proto.mutable_warnings()->Assign(comparison.warnings.begin(), comparison.warnings.end());
  return proto;
}

v1::Sketches SketchesToProto(const Comparison& comparison) {
  constexpr size_t kMostMaps = 16;
  v1::Sketches proto;
  proto.mutable_labels()->Assign(comparison.sketch_labels.begin(), comparison.sketch_labels.end());
  // Trials that differ only past the second coordinate, or in their output metric, look the same.
  const auto bytes_of = [&](size_t trial) {
    const std::vector<float>& points = comparison.trials[trial].sketch;
    return std::string_view(reinterpret_cast<const char*>(points.data()),
                            std::span(points).size_bytes());
  };
  std::set<std::string_view> shown = {bytes_of(comparison.winner)};
  for (size_t i = 0; i < comparison.trials.size(); ++i) {
    const bool is_new =
        shown.size() < kMostMaps && !bytes_of(i).empty() && shown.insert(bytes_of(i)).second;
    if (!is_new && i != comparison.winner) continue;
    v1::Sketch& map = *proto.add_maps();
    map.set_trial(i);
    map.mutable_points()->Assign(comparison.trials[i].sketch.begin(),
                                 comparison.trials[i].sketch.end());
  }
  return proto;
}

v1::TuningReport TunedToProto(const Tuned& tuned) {
  v1::TuningReport proto;
  *proto.mutable_spec() = SpecToProto(tuned.spec);
  proto.set_rows(tuned.rows);
  if (tuned.intrinsic_dim) proto.set_intrinsic_dim(*tuned.intrinsic_dim);
  if (!tuned.comparison) return proto;
  std::vector<v1::Spec> specs;
  std::ranges::transform(tuned.candidates, std::back_inserter(specs), SpecToProto);
  *proto.mutable_comparison() = ComparisonToProto(*tuned.comparison, specs);
  return proto;
}

// The API counts the types in the same order, from 1.
static_assert(static_cast<int>(ColumnType::kEmpty) + 1 == v1::COLUMN_TYPE_EMPTY);

namespace {

// Sets the names and the types, and keeps whatever else the report says of each column.
void ColumnsToProto(const Columns& columns, v1::FitReport& report) {
  if (std::cmp_not_equal(report.columns_size(), columns.types.size())) report.clear_columns();
  for (int col = 0; std::cmp_less(col, columns.types.size()); ++col) {
    v1::Column& column =
        col < report.columns_size() ? *report.mutable_columns(col) : *report.add_columns();
    column.set_name(columns.names[col]);
    column.set_type(static_cast<v1::ColumnType>(static_cast<int>(columns.types[col]) + 1));
  }
}

}  // namespace

v1::FitReport ReportToProto(const FitReport& report, std::span<const PhaseTime> phases) {
  v1::FitReport proto;
  *proto.mutable_spec() = SpecToProto(report.spec);
  proto.set_rows(report.rows);
  proto.set_duplicate_rows(report.duplicate_rows);
  proto.set_unplaced_rows(report.unplaced_rows);
  proto.set_training_rows(report.training_rows);
  proto.set_input_search(report.input_search == NeighborSearch::kHnsw ? v1::NEIGHBOR_SEARCH_HNSW
                                                                      : v1::NEIGHBOR_SEARCH_EXACT);
  proto.set_trustworthiness(report.quality.trustworthiness);
  proto.set_neighbors_kept(report.quality.neighbors_kept);
  for (const PhaseTime& phase : phases) {
    v1::PhaseTime& entry = *proto.add_phases();
    entry.set_name(phase.name);
    entry.set_seconds(phase.seconds);
  }
  if (report.classifier) {
    v1::ClassifierReport& classifier = *proto.mutable_classifier();
    *classifier.mutable_accuracy() = EstimateToProto(report.classifier->accuracy);
    classifier.set_left_out_rows(report.classifier->left_out_rows);
    classifier.set_commonest_share(report.classifier->commonest_share);
  }
  ColumnsToProto(*report.columns, proto);
  const std::vector<size_t> features = report.columns->Features();
  for (size_t i = 0; i < report.summaries.size() && !proto.columns().empty(); ++i) {
    v1::Column& column = *proto.mutable_columns(static_cast<int>(features[i]));
    column.set_gaps(report.summaries[i].gaps);
    column.set_categories(report.summaries[i].categories);
    column.set_features(report.summaries[i].features);
  }
  proto.mutable_warnings()->Assign(report.warnings.begin(), report.warnings.end());
  const auto* own =
      v1::FitReport::descriptor()->FindFieldByName(std::string(report.spec.method.method().name()));
  v1::FitReport::GetReflection()->MutableMessage(&proto, own)->CopyFrom(*report.method);
  return proto;
}

// The API counts the kinds in the same order, from 1.
static_assert(static_cast<int>(InputKind::kTable) + 1 == v1::INPUT_KIND_TABLE);

InputKind KindFromProto(v1::InputKind kind) { return static_cast<InputKind>(kind - 1); }

Columns ColumnsOf(const v1::Model& description) {
  Columns columns{.sparse_size = description.has_sparse_size() ? description.input_size() : 0};
  if (description.has_vectors())
    columns.encoding = {.size = description.input_size(), .encoder = description.spec().encoder()};
  for (const v1::Column& column : description.report().columns()) {
    columns.names.push_back(column.name());
    columns.types.push_back(static_cast<ColumnType>(column.type() - 1));
  }
  if (columns.names.empty() && description.input_kind() == v1::INPUT_KIND_VECTOR)
    columns.names.assign(description.column_names().begin(), description.column_names().end());
  return columns;
}

void DescribeContents(const Model& model, v1::Model& description) {
  const Map& map = model.map();
  const CorpusRules& rules = *map.rules();
  const bool has_columns = rules.has_map || !rules.traits.columns_are_terms;
  description.set_input_kind(map.parts().is_blank
                                 ? v1::INPUT_KIND_UNSPECIFIED
                                 : static_cast<v1::InputKind>(static_cast<int>(map.kind()) + 1));
  description.set_input_size(has_columns ? map.input_size() : 0);
  description.set_lacks_map(!rules.has_map);
  description.set_has_vectors(map.columns().encoding.size > 0);
  description.set_label_column(map.columns().label);
  description.set_id_column(map.columns().id);
  description.set_has_sparse_size(map.columns().sparse_size > 0);
  ColumnsToProto(map.columns(), *description.mutable_report());
  const std::span<const std::string> names = map.parts().extractor.featurizer->names();
  if (has_columns && !names.empty())
    description.mutable_column_names()->Assign(names.begin(), names.end());

  description.set_documents(model.corpus().size());
  description.set_classes(model.corpus().CountClasses());
  const Drift drift = model.corpus().MeasureDrift();
  v1::Drift& proto = *description.mutable_drift();
  proto.set_added(drift.added);
  proto.set_added_unplaced(drift.added_unplaced);
  proto.set_removed(drift.removed);
  proto.set_median_novelty(drift.median_novelty);
  proto.set_high_novelty(drift.high_novelty);
}

void DescribeEmptyModel(const Model& model, const ModelSpec& spec, v1::Model& description) {
  *description.mutable_spec() = *description.mutable_report()->mutable_spec() = SpecToProto(spec);
  const std::vector<std::string> names = model.map().columns().FeatureNames();
  description.mutable_column_names()->Assign(names.begin(), names.end());
  DescribeContents(model, description);
}

}  // namespace lowdim::server
