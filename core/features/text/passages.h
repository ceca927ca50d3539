// A long text is about many things, so it is ranked by its best passage.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace lowdim {

// This is about 170 English words. An encoder may set another size.
inline constexpr size_t kUsualPassageBytes = 1024;
inline constexpr size_t kLeastPassageBytes = 64;

// BM25 takes a text of up to this size whole. It allows for length by itself, and an abstract
// ranks worse in parts.
inline constexpr size_t kMostBytesScoredWhole = 4096;

// Cuts UTF-8 text into at least one passage, of about equal sizes and at most `most_bytes` each.
// It cuts between paragraphs if it can, or else between sentences, lines or words. A cut inside a
// sentence is overlapped by the next passage, so that a short sentence is whole in one of the two.
//
// Stored vectors are numbered by these passages, so the cuts must never change.
std::vector<std::string_view> SplitPassages(std::string_view text, size_t most_bytes);

}  // namespace lowdim
