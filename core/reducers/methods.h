// The list of methods. Each has an options type, a report type, and overloads of Validate, Resolve
// and Fit for its options.
#pragma once

#include <memory>
#include <variant>

#include "core/reducers/lle/fit.h"
#include "core/reducers/reducer.h"

namespace lowdim {

class SectionReader;

using MethodOptions = std::variant<LleOptions>;
using MethodReport = std::variant<LleReport>;

// What can be checked before the data is seen.
Status ValidateMethod(const MethodOptions& options);

// Fills in the defaults for this many distinct training rows, and checks the rest against them.
StatusOr<MethodOptions> ResolveMethod(const MethodOptions& options, size_t rows);

StatusOr<Fitted<MethodReport>> FitReducer(const MethodOptions& resolved, const TrainingTask& task,
                                          const Context& context);

void SaveReducer(const Reducer& reducer, SectionWriter& writer);
StatusOr<std::unique_ptr<Reducer>> LoadReducer(const NeighborIndex& index, SectionReader& reader);

}  // namespace lowdim
