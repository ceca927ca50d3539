// How a row's short code is packed, so that SIMD instructions unpack 32 values at a time.
//
// A code is a few cache lines, each of 32 lanes of 16 bits. A *field* is the same run of bits in
// every lane of one line, and holds the rounded values of 30 axes. Axes that vary more get
// wider fields. The last two lanes belong to no axis: in the first line they hold the code's bias,
// and in the second its scale, each as one float.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace lowdim {

inline constexpr size_t kLanes = 32;
inline constexpr size_t kLaneBits = 16;
inline constexpr size_t kAxesPerField = 30;
inline constexpr size_t kBiasLane = kAxesPerField;
inline constexpr size_t kScaleLane = kLanes + kAxesPerField;
inline constexpr size_t kMinCodeLines = 2;
inline constexpr size_t kMaxFieldBits = 10;

struct CodeField {
  uint16_t line;
  uint16_t mask;  // This is the largest value, whose bits are all ones.
  int32_t shift;
};

inline size_t FieldsFor(size_t axes) { return (axes + kAxesPerField - 1) / kAxesPerField; }

// A slot is one lane of one field. Lists that go with a code have an entry for each slot.
inline size_t SlotOf(size_t axis) { return axis / kAxesPerField * kLanes + axis % kAxesPerField; }

// Shares out the bits of `lines` lines among axes that have these standard deviations. The fields
// take the axes in order, and axes at the end are left out where their bits do more good elsewhere.
std::vector<CodeField> AllotBits(std::span<const float> deviations, size_t lines);

}  // namespace lowdim
