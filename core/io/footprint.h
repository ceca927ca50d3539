// A footprint is the one estimate of the memory that a model, or a part of one, takes.
//
// It is worked out from the sizes of the sections that the thing is saved as. So it is the same
// whether the thing is in memory or still in its file, and a model that was admitted when it was
// written is admitted when it is loaded. A section counts as its own size, unless footprint.cc
// knows of objects or indexes that are built from it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>

#include "core/base/buffer.h"

namespace lowdim {

class ByteSource;
class SectionWriter;

struct Footprint {
  uint64_t held = 0;
  uint64_t passing = 0;  // These bytes come on top of `held` while it is built, loaded or saved.

  static Footprint Of(const std::function<void(SectionWriter&)>& save);

  // Returns the footprint of the sections before the first that is named `end`. `paging` says how
  // large dense rows are to be mapped.
  static Footprint OfFile(const ByteSource& file, std::string_view end = {},
                          Paging paging = Paging::kAtOnce);

  uint64_t peak() const { return held + passing; }

  // Returns the footprint of two things that are built one after the other.
  Footprint operator+(const Footprint& other) const {
    return {held + other.held, std::max(passing, other.passing)};
  }
};

// A term of a text is a count and a posting, and perhaps a key of the index.
inline constexpr Footprint kTermFootprint = {32, 32};

// A corpus keeps this many bytes for each document, besides the document itself, its row and its
// coordinates.
inline constexpr uint64_t kPlacementBytes = 32;

}  // namespace lowdim
