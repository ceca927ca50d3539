// Evaluations and comparisons, as tables for people or as CSV. Warnings are not among them.
#pragma once

#include <cstddef>

#include "client/cli/output/destination.h"
#include "lowdim/v1/job.pb.h"

namespace lowdim::cli {

// As a table it ends with the confusion matrix, or with its worst cells if that is wide.
void PrintEvaluation(const v1::Job& job, Format format, Destination& out);
// A row for each cell.
void PrintConfusion(const v1::Evaluation& evaluation, Format format, Destination& out);
void PrintComparison(const v1::Job& job, Format format, Destination& out);
// Nothing if the fit had no automatic settings.
void PrintTuning(const v1::FitReport& report, size_t most_trials, Destination& out);

}  // namespace lowdim::cli
