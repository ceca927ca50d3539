#include "core/neighbors/codes/code_layout.h"

#include <algorithm>
#include <cmath>

namespace lowdim {
namespace {

// A narrower field would take as much time as any other, and tell little.
constexpr size_t kMinFieldBits = 3;
// Each further bit leaves this share of the squared rounding error of a bell-shaped value.
constexpr double kErrorLeftByABit = 0.32;

// Returns the width of each field, by giving the next bits to the one where they gain most.
std::vector<size_t> Widths(std::vector<double> errors, size_t bits) {
  std::vector<size_t> widths;
  while (bits > 0) {
    size_t best = 0;
    double best_gain = -1;
    for (size_t field = 0; field < widths.size(); ++field) {
      const double gain = errors[field] * (1 - kErrorLeftByABit);
      if (widths[field] < kMaxFieldBits && gain > best_gain) {
        best = field;
        best_gain = gain;
      }
    }
    const size_t next = widths.size();
    if (next < errors.size() && bits >= kMinFieldBits && errors[next] / kMinFieldBits > best_gain) {
      widths.push_back(kMinFieldBits);
      errors[next] *= std::pow(kErrorLeftByABit, kMinFieldBits);
      bits -= kMinFieldBits;
    } else if (best_gain >= 0) {
      ++widths[best];
      errors[best] *= kErrorLeftByABit;
      --bits;
    } else {
      break;
    }
  }
  return widths;
}

}  // namespace

std::vector<CodeField> AllotBits(std::span<const float> deviations, size_t lines) {
  // An error moves a distance in proportion to the gap between the two rows on that axis. Between
  // neighbours that gap grows about as the root of the deviation, so the squared effect is a cube.
  std::vector<double> errors(FieldsFor(deviations.size()));
  for (size_t axis = 0; axis < deviations.size(); ++axis)
    errors[axis / kAxesPerField] += std::pow(double{deviations[axis]}, 3);

  // A field cannot span lines. It goes to the emptiest, and is cut to what is left there.
  std::vector<size_t> used(lines);
  std::vector<CodeField> fields;
  for (const size_t wanted : Widths(std::move(errors), lines * kLaneBits)) {
    const auto line = std::ranges::min_element(used);
    const size_t bits = std::min(wanted, kLaneBits - *line);
    if (bits == 0) break;
    fields.push_back({.line = static_cast<uint16_t>(line - used.begin()),
                      .mask = static_cast<uint16_t>((1 << bits) - 1),
                      .shift = static_cast<int32_t>(*line)});
    *line += bits;
  }
  return fields;
}

}  // namespace lowdim
