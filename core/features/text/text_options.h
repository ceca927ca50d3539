#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/status.h"

namespace lowdim {

// For a term that a text has c times, and that n of the N training texts have. The values are part
// of the file format.
enum class TermWeighting : uint8_t {
  kCounts,  // c
  kTfIdf,   // (1 + ln c) (1 + ln((1 + N) / (1 + n)))
};

struct TextOptions {
  // Chooses the stemmer and the default stop words. Words are found in every script regardless.
  std::string language = "english";
  // By default, yes if the language has a stemmer.
  std::optional<bool> stem = std::nullopt;
  // By default, a built-in list for English and none for other languages.
  std::optional<std::vector<std::string>> stop_words = std::nullopt;
  // The most frequent terms of the training texts are the features.
  size_t vocabulary_size = 10000;
  TermWeighting weighting = TermWeighting::kTfIdf;

  bool operator==(const TextOptions&) const = default;
};

Status Validate(const TextOptions& options);
// Fills in the defaults of valid options, and spells the language in lower case.
TextOptions Resolve(TextOptions options);

}  // namespace lowdim
