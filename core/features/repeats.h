// Tells why some inputs are copies of others, which decides whether new inputs will be copies too.
//
// Answers to a survey, or small counts, repeat because there are few rows that they could form.
// Measurements, images and texts mostly repeat because someone copied them, and a test that let
// those copies help would flatter. Any of three signs shows that repeats are by chance:
//
//   - Copies often differ in their labels, which copying would not bring about.
//   - Two vectors are equal not much more often than if their columns were independent, and no
//     column tells all the distinct ones apart, as a measurement would.
//   - One input makes up a twentieth of all, as a blank form may. This holds for that input alone.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/features/featurizer.h"
#include "core/features/input.h"

namespace lowdim {

// Returns, for each input, whether it has copies that came by chance. An empty label counts as no
// label.
std::vector<bool> FindChanceRepeats(std::span<const Input> inputs,
                                    std::span<const std::string_view> labels, FeatureTraits traits);
// Does the same for inputs as they came, which may be rows of a table.
std::vector<bool> FindChanceRepeats(const InputList& inputs,
                                    std::span<const std::string_view> labels, FeatureTraits traits);

}  // namespace lowdim
