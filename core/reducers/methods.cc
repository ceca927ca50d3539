#include "core/reducers/methods.h"

#include <string>
#include <utility>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/neighbors/neighbor_index.h"
#include "core/reducers/autoencoder/network.h"
#include "core/reducers/linear/linear_map.h"
#include "core/reducers/lle/lle_map.h"

namespace lowdim {

Status ValidateMethod(const MethodOptions& options) {
  return std::visit([](const auto& one) { return Validate(one); }, options);
}

Status ResolveMethod(MethodOptions& options, const TrainingSet& set, std::optional<size_t>& dim) {
  return std::visit([&](auto& one) { return Resolve(one, set, dim); }, options);
}

std::optional<size_t> NeighborsOf(const MethodOptions& options) {
  return std::visit(
      [](const auto& one) -> std::optional<size_t> {
        if constexpr (requires { one.neighbors; }) return one.neighbors;
        return std::nullopt;
      },
      options);
}

bool UsesLabels(const MethodOptions& options) {
  if (const auto* network = std::get_if<AutoencoderOptions>(&options)) return network->supervised;
  return std::holds_alternative<LdaOptions>(options) ||
         std::holds_alternative<MmdaOptions>(options);
}

bool HasNestedAxes(const MethodOptions& options) {
  if (const auto* lle = std::get_if<LleOptions>(&options))
    return lle->variant == LleVariant::kStandard;
  return !std::holds_alternative<MmdaOptions>(options) &&
         !std::holds_alternative<AutoencoderOptions>(options);
}

StatusOr<Fitted<MethodReport>> FitReducer(MethodOptions& resolved, const TrainingTask& task,
                                          const Context& context) {
  return std::visit(
      [&](auto& options) -> StatusOr<Fitted<MethodReport>> {
        LOWDIM_ASSIGN_OR_RETURN(auto fitted, Fit(options, task, context));
        return Fitted<MethodReport>{.reducer = std::move(fitted.reducer),
                                    .report = std::move(fitted.report),
                                    .warnings = std::move(fitted.warnings),
                                    .advice = fitted.advice};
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
  if (name == LinearMap::kName) return LinearMap::Load(index.rows().cols(), reader);
  if (name == neural::Network::kName) return neural::Network::Load(index.rows().cols(), reader);
  return Error(StatusCode::kFailedPrecondition,
               "the model uses the method {}, which this release does not have; upgrade lowdim",
               Quoted(name));
}

}  // namespace lowdim
