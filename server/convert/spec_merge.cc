#include "server/convert/spec_merge.h"

#include "server/convert/methods.h"
#include "server/convert/tuning.h"

namespace lowdim::server {
namespace {

// Switching something off also drops the kept settings that belong to it.
void DropDependentOptions(const v1::Spec& changes, v1::Spec& kept) {
  const v1::AutoencoderOptions& network = changes.autoencoder();
  if (network.has_supervised() && !network.supervised())
    kept.mutable_autoencoder()->clear_supervised_epochs();
  if (network.has_smoothing_steps() && network.smoothing_steps() == 0) {
    kept.mutable_autoencoder()->clear_neighbors();
    if (kept.has_tuning()) kept.mutable_tuning()->clear_neighbors();
  }
  if (changes.mmda().solver() == v1::MMDA_SOLVER_SDP ||
      changes.mmda().solver() == v1::MMDA_SOLVER_SEQUENTIAL) {
    kept.mutable_mmda()->clear_sharpness();
  }
}

void DropRivalChoices(const v1::Spec& changes, v1::Spec& kept) {
  if (changes.tuning().dim()) kept.clear_dim();
  if (changes.tuning().neighbors()) SetNeighbors(std::nullopt, kept);
  if (!kept.has_tuning()) return;
  if (changes.has_dim()) kept.mutable_tuning()->clear_dim();
  const bool lacks_neighbors = kept.method() != v1::METHOD_AUTO && !TakesNeighbors(kept.method());
  if (NeighborsIn(changes) || lacks_neighbors) kept.mutable_tuning()->clear_neighbors();
}

}  // namespace

v1::Spec MergeSpec(v1::Spec kept, const v1::Spec& changes) {
  if (changes.method() != v1::METHOD_UNSPECIFIED) kept.set_method(changes.method());
  DropOtherMethods(kept);
  DropDependentOptions(changes, kept);
  DropRivalChoices(changes, kept);
  // Merging would add to a list.
  if (changes.autoencoder().has_layers()) kept.mutable_autoencoder()->clear_layers();
  if (changes.text().has_stop_words()) kept.mutable_text()->clear_stop_words();
  kept.MergeFrom(changes);
  if (!IsAutomatic(kept)) {
    kept.clear_tuning();
    if (changes.has_tuning()) *kept.mutable_tuning() = changes.tuning();
  }
  kept.DiscardUnknownFields();
  return kept;
}

const v1::Spec& RecipeOf(const v1::Model& model) {
  return model.report().has_tuning() ? model.report().tuning().spec() : model.requested_spec();
}

}  // namespace lowdim::server
