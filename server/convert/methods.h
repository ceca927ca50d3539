#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/reducers/methods.h"
#include "lowdim/v1/spec.pb.h"

namespace lowdim::server {

// As in "smoothed_pca". For a known method.
std::string NameOf(v1::Method method);

// Refuses an option of any method but the chosen one. METHOD_AUTO gives the default method.
StatusOr<MethodOptions> MethodFromProto(const v1::Spec& proto);
void MethodToProto(const MethodOptions& options, v1::Spec& proto);

// Clears the options of every method but the chosen one.
void DropOtherMethods(v1::Spec& proto);

bool TakesNeighbors(v1::Method method);
// Of whichever method's options have them.
std::optional<uint32_t> NeighborsIn(const v1::Spec& proto);
// Does nothing if the chosen method takes none.
void SetNeighbors(std::optional<uint32_t> count, v1::Spec& proto);

}  // namespace lowdim::server
