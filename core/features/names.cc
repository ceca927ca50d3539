#include "core/features/names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <unordered_set>

#include "core/features/text/analyzer.h"

namespace lowdim {
namespace {

bool AreDigits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

}  // namespace

std::string NameKey(std::string_view name) {
  if (name == "True" || name == "TRUE") return "true";
  if (name == "False" || name == "FALSE") return "false";
  const size_t point = name.find('.');
  if (point == std::string_view::npos) return std::string(name);
  const size_t sign = name.starts_with('-') ? 1 : 0;
  const size_t end = std::min({name.find("e+"), name.find("E+"), name.size()});
  size_t exponent = 0;
  if (end < name.size()) {
    const std::string_view power = name.substr(end + 2);
    if (end < point || power.size() != 2 || !AreDigits(power) ||
        !absl::SimpleAtoi(std::string(power), &exponent)) {
      return std::string(name);
    }
  }
  const std::string_view whole = name.substr(sign, point - sign);
  std::string fraction(name.substr(point + 1, end - point - 1));
  if (!AreDigits(whole) || !AreDigits(fraction) ||
      fraction.find_first_not_of('0', exponent) != std::string::npos) {
    return std::string(name);
  }
  fraction.resize(exponent, '0');
  const std::string digits = std::string(whole) + fraction;
  if (digits[0] == '0') return digits == "0" ? digits : std::string(name);
  return std::string(name.substr(0, sign)) + digits;
}

std::string LookalikeKey(std::string_view label) {
  std::string folded = FoldText(label);
  if (folded.ends_with('.')) folded.pop_back();
  return folded;
}

bool HaveTwinIds(std::span<const Document> documents) {
  std::unordered_set<std::string> respelled;
  for (const Document& document : documents) {
    const std::string key = NameKey(document.id);
    if (key != document.id && !respelled.insert(key).second) return true;
  }
  return std::ranges::any_of(documents,
                             [&](const Document& one) { return respelled.contains(one.id); });
}

}  // namespace lowdim
