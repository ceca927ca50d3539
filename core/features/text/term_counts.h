#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/status.h"

namespace lowdim {

class SectionReader;
class SectionWriter;

// A term is identified by the XXH3-64 hash of its UTF-8, so that terms need no shared dictionary.
// Among ten million terms, the chance that any two collide is three in a million.
using TermId = uint64_t;

struct TermCount {
  TermId term;
  uint64_t count;

  friend bool operator==(const TermCount&, const TermCount&) = default;
};

// The terms of one text, in ascending order.
using TermCounts = std::vector<TermCount>;

StatusOr<std::vector<TermCounts>> LoadTerms(SectionReader& reader);
void SaveTerms(std::span<const TermCounts> terms, SectionWriter& writer);

}  // namespace lowdim
