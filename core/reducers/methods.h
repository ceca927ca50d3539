// The list of methods. Each has an options type, a report type, and overloads of Validate, Resolve
// and Fit for its options.
#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "core/reducers/autoencoder/fit.h"
#include "core/reducers/linear/lda.h"
#include "core/reducers/linear/pca.h"
#include "core/reducers/linear/smoothed_pca.h"
#include "core/reducers/lle/fit.h"
#include "core/reducers/mmda/fit.h"
#include "core/reducers/reducer.h"

namespace lowdim {

using MethodOptions = std::variant<LleOptions, PcaOptions, LdaOptions, MmdaOptions,
                                   SmoothedPcaOptions, AutoencoderOptions>;
using MethodReport =
    std::variant<LleReport, PcaReport, LdaReport, MmdaReport, SmoothedPcaReport, AutoencoderReport>;

// What can be checked before the data is seen.
Status ValidateMethod(const MethodOptions& options);

// Fills in the defaults for this data, and checks the rest against it. It sets an unset `dim` only
// if the usual default is too large.
Status ResolveMethod(MethodOptions& options, const TrainingSet& set, std::optional<size_t>& dim);

// Once they are resolved, it is unset only if the method builds no graph.
std::optional<size_t> NeighborsOf(const MethodOptions& options);

bool UsesLabels(const MethodOptions& options);

// Whether the leading axes of a wider fit are the fit in fewer dimensions.
bool HasNestedAxes(const MethodOptions& options);

// Also fills in the options that only the fit can settle.
StatusOr<Fitted<MethodReport>> FitReducer(MethodOptions& resolved, const TrainingTask& task,
                                          const Context& context);

void SaveReducer(const Reducer& reducer, SectionWriter& writer);
StatusOr<std::unique_ptr<Reducer>> LoadReducer(const NeighborIndex& index, SectionReader& reader);

}  // namespace lowdim
