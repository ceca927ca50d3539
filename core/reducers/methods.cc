#include "core/reducers/methods.h"

#include <utility>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/reducers/lle/lle_map.h"

namespace lowdim {

Status ValidateMethod(const MethodOptions& options) {
  return std::visit([](const auto& one) { return Validate(one); }, options);
}

StatusOr<MethodOptions> ResolveMethod(const MethodOptions& options, size_t rows) {
  return std::visit([&](const auto& one) -> StatusOr<MethodOptions> { return Resolve(one, rows); },
                    options);
}

StatusOr<Fitted<MethodReport>> FitReducer(const MethodOptions& resolved, const TrainingTask& task,
                                          const Context& context) {
  return std::visit(
      [&](const auto& options) -> StatusOr<Fitted<MethodReport>> {
        LOWDIM_ASSIGN_OR_RETURN(auto fitted, Fit(options, task, context));
        return Fitted<MethodReport>{.reducer = std::move(fitted.reducer),
                                    .report = std::move(fitted.report),
                                    .warnings = std::move(fitted.warnings)};
      },
      resolved);
}

void SaveReducer(const Reducer& reducer, SectionWriter& writer) {
  writer.WriteString("method", reducer.name());
  reducer.Save(writer);
}

StatusOr<std::unique_ptr<Reducer>> LoadReducer(const NeighborIndex& index, SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const std::string name, reader.ReadString("method"));
  if (name == LleMap::kName) return LleMap::Load(index, reader);
  return Error(StatusCode::kFailedPrecondition,
               "the model uses the method {}, which this release does not have; upgrade lowdim",
               Quoted(name));
}

}  // namespace lowdim
