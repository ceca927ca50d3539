// Labels and IDs are texts, but programs save a whole number in several ways: pandas writes 7 as
// 7.0 once a column has a gap, and NumPy as 7.000000000000000000e+00. These are one name.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/features/document.h"

namespace lowdim {

// Returns a key that is equal for two spellings of one name. A whole number with a decimal point
// becomes its digits, and True or FALSE lower case. All else stays as it is, so 007, 1.10 and 1e5
// are names of their own.
std::string NameKey(std::string_view name);

// Returns a key that is equal for labels that differ only in letter case, Unicode form or a full
// stop at the end.
std::string LookalikeKey(std::string_view label);

// Returns whether two of these IDs are spellings of one name, as those of a model of format 1 may
// be.
bool HaveTwinIds(std::span<const Document> documents);

// Remembers how each name was first spelled, so that it keeps that spelling.
class Spellings {
 public:
  // If `joins` is false, each spelling is a name of its own.
  explicit Spellings(bool joins = true) : joins_(joins) {}

  std::string KeyOf(std::string_view name) const {
    return joins_ ? NameKey(name) : std::string(name);
  }
  const std::string& Of(std::string_view name) {
    return spelling_of_key_.try_emplace(KeyOf(name), name).first->second;
  }

 private:
  bool joins_;
  std::unordered_map<std::string, std::string> spelling_of_key_;
};

}  // namespace lowdim
