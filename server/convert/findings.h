// Turns what fits, evaluations and comparisons have found into messages.
#pragma once

#include <span>

#include "core/base/progress.h"
#include "core/model/fit.h"
#include "core/selection/evaluate.h"
#include "core/selection/tuning.h"
#include "lowdim/v1/findings.pb.h"
#include "lowdim/v1/model.pb.h"

namespace lowdim::server {

v1::Estimate EstimateToProto(const Estimate& estimate);
v1::Evaluation EvaluationToProto(const Evaluation& evaluation, const Protocol& protocol);
v1::Comparison ComparisonToProto(const Comparison& comparison, std::span<const v1::Spec> specs);
v1::Sketches SketchesToProto(const Comparison& comparison);
v1::TuningReport TunedToProto(const Tuned& tuned);

v1::FitReport ReportToProto(const FitReport& report, std::span<const PhaseTime> phases);

// Drops the columns and the tuning trials from a report, since they would take too much room in a
// list.
inline void DropDetails(v1::FitReport& report) {
  report.clear_columns();
  if (report.tuning().has_comparison())
    report.mutable_tuning()->mutable_comparison()->clear_trials();
}

// Fills in what a description says of the map's inputs and of the documents.
void DescribeContents(const Model& model, v1::Model& description);
// Does the same, and what a fit would have done, for a model that has no map.
void DescribeEmptyModel(const Model& model, const ModelSpec& spec, v1::Model& description);

InputKind KindFromProto(v1::InputKind kind);
// Returns the columns that DescribeContents has described.
Columns ColumnsOf(const v1::Model& description);

}  // namespace lowdim::server
