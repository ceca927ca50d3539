#include "proto/tables/cells.h"

#include <absl/strings/ascii.h>
#include <absl/strings/charconv.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace lowdim::tables {
namespace {

char OtherMark(char mark) { return mark == '.' ? ',' : '.'; }

// Accepts digits, a decimal point and an exponent, but not "nan", "inf" or hexadecimal.
std::optional<double> ParsePlain(std::string_view text) {
  double sign = 1;
  for (const std::string_view prefix : {"-", "\u2212", "+"}) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    sign = prefix == "+" ? 1 : -1;
    break;
  }
  if (text.empty() || (text[0] != '.' && !absl::ascii_isdigit(text[0]))) return std::nullopt;
  if (text.size() > 1 && absl::ascii_tolower(text[1]) == 'x') return std::nullopt;
  double value = 0;  // Out of range, Abseil gives the nearest double.
  const char* end = text.data() + text.size();
  if (absl::from_chars(text.data(), end, value).ptr != end) return std::nullopt;
  return sign * value;
}

// Grouped thousands, as in 12,345,678, are one to three digits with no leading 0, and then threes.
bool GroupsThousands(std::string_view text, char mark) {
  const size_t first_digit = std::min(text.size(), text.find_first_of("0123456789"));
  const std::string_view whole =
      text.substr(0, text.find(mark)).substr(std::min(first_digit, text.find(mark)));
  if (whole.empty() || whole[0] == '0' || whole.size() % 4 == 0) return false;
  for (size_t i = 0; i < whole.size(); ++i) {
    const bool between_groups = (whole.size() - i) % 4 == 0;
    if (between_groups ? whole[i] != OtherMark(mark) : !absl::ascii_isdigit(whole[i])) return false;
  }
  return std::ranges::count(text, OtherMark(mark)) == std::ranges::count(whole, OtherMark(mark));
}

std::optional<double> Parse(std::string_view cell, char mark, bool may_group) {
  const bool has_other = cell.find(OtherMark(mark)) != std::string_view::npos;
  if (mark == '.' && !has_other) return ParsePlain(cell);
  if (has_other && !(may_group && GroupsThousands(cell, mark))) return std::nullopt;
  std::string plain(cell);
  std::erase(plain, OtherMark(mark));
  std::ranges::replace(plain, mark, '.');
  return ParsePlain(plain);
}

bool IsInfinity(std::string_view cell) {
  return IsAnyOf(cell, {"inf", "-inf", "+inf", "infinity", "-infinity"});
}

// Other letters before a number make a name of it, as in "N12" and "Room 12".
bool IsCurrency(std::string_view text) {
  return (text.size() <= 3 && text.ends_with('$')) ||
         IsAnyOf(text,
                 {"aud", "brl", "cad", "chf", "cny", "czk", "dkk", "eur",    "fr.",    "gbp",
                  "hkd", "inr", "jpy", "kr",  "kr.", "krw", "mxn", "nok",    "nzd",    "pln",
                  "rp",  "rs",  "rs.", "sek", "sgd", "usd", "zar", "\u20A9", "\u20BA", "\u20BD"});
}

bool IsUnit(std::string_view text) {
  constexpr size_t kLongest = 6;
  return !text.empty() && text.size() <= kLongest &&
         std::ranges::none_of(text, absl::ascii_isdigit);
}

std::optional<double> SecondsOnAClock(std::string_view cell) {
  if (cell.find(':') == std::string_view::npos) return std::nullopt;
  double seconds = 0;
  if (const size_t end = cell.find(" day"); end != std::string_view::npos) {
    seconds = 86400 * ParsePlain(cell.substr(0, end)).value_or(NAN);
    cell.remove_prefix(std::min(cell.size(), cell.find_first_of("0123456789", end)));
  }
  const std::vector<std::string> parts = absl::StrSplit(std::string(cell), ':');
  if (parts.size() < 2 || parts.size() > 3) return std::nullopt;
  for (size_t i = 0; i < parts.size(); ++i) {
    const size_t digits = std::min(parts[i].size(), parts[i].find_first_not_of("0123456789"));
    if (digits == 0 || (i > 0 && digits != 2) || (i < 2 && digits < parts[i].size()))
      return std::nullopt;
    seconds += ParsePlain(parts[i]).value_or(NAN) * std::pow(60, 2.0 - static_cast<double>(i));
  }
  return std::isfinite(seconds) ? std::optional(seconds) : std::nullopt;
}

}  // namespace

// Spaces and apostrophes can only group thousands, whatever the decimal mark.
std::optional<double> ParseNumber(std::string_view cell, char mark, bool may_group) {
  if (const std::optional<double> value = Parse(cell, mark, may_group)) return value;
  if (cell.find_first_of("0123456789") > 3) return std::nullopt;  // Most words end here.
  const std::string other(1, OtherMark(mark));
  std::string regrouped(cell);
  const int replaced = absl::StrReplaceAll(
      {{" ", other}, {"'", other}, {"\u00A0", other}, {"\u202F", other}, {"\u2019", other}},
      &regrouped);
  return replaced == 0 ? std::nullopt : Parse(regrouped, mark, true);
}

CellKind KindOf(std::string_view cell) {
  if (ParseNumber(cell, '.', true) || ParseNumber(cell, ',', true)) return CellKind::kNumber;
  return IsGapAmongNumbers(cell) || IsInfinity(cell) ? CellKind::kMissing : CellKind::kWord;
}

Amount AmountIn(std::string_view cell) {
  Amount amount{.numeral = std::string(cell)};
  std::string& numeral = amount.numeral;
  if (std::ranges::any_of(cell, [](char byte) { return !absl::ascii_isascii(byte); })) {
    absl::StrReplaceAll({{"０", "0"},
                         {"１", "1"},
                         {"２", "2"},
                         {"３", "3"},
                         {"４", "4"},
                         {"５", "5"},
                         {"６", "6"},
                         {"７", "7"},
                         {"８", "8"},
                         {"９", "9"},
                         {"．", "."},
                         {"，", ","},
                         {"－", "-"},
                         {"＄", "$"},
                         {"￥", "¥"},
                         {"\u00A0", " "}},
                        &numeral);
  }
  for (const std::string_view currency : {"$", "€", "£", "¥", "₹"}) {
    const size_t at = numeral.find(currency);
    const bool is_at_an_end =
        at == (numeral.starts_with('-') ? 1 : 0) || numeral.ends_with(currency);
    if (!is_at_an_end) continue;
    absl::StripAsciiWhitespace(&numeral.erase(at, currency.size()));
    amount.currency = currency;
    break;
  }
  if (amount.currency.empty() && numeral.ends_with('%')) {
    numeral.pop_back();
    absl::StripAsciiWhitespace(&numeral);
    numeral += "e-2";
    amount.currency = "%";
  }
  return amount;
}

Amount QuantityIn(std::string_view cell) {
  if (const std::optional<double> seconds = SecondsOnAClock(cell))
    return {absl::StrFormat("%.15e", *seconds), ":"};
  std::string text(cell);
  const size_t open = text.find('(');
  const bool is_loss = open < 4 && text.ends_with(')');
  if (is_loss) text.erase(open, 1).pop_back();
  Amount amount = AmountIn(text);
  std::string& numeral = amount.numeral;
  const size_t first = numeral.find_first_of("-0123456789");
  const size_t last = numeral.rfind(' ');
  if (amount.currency.empty() && first != std::string::npos && !IsNumber(numeral)) {
    const std::string before(absl::StripAsciiWhitespace(numeral.substr(0, first)));
    if (IsCurrency(before)) {
      amount = {numeral.substr(first), before};
    } else if (first == 0 && last != std::string::npos && IsUnit(numeral.substr(last + 1))) {
      amount = {numeral.substr(0, last), numeral.substr(last + 1)};
    }
  }
  // Without a sign or a mark, "(1)" is more likely a code.
  if (is_loss && amount.currency.empty() && numeral.find_first_of(".,") == std::string::npos)
    return {std::string(cell)};
  if (is_loss) numeral.insert(0, "-");
  return amount;
}

std::optional<bool> ParseBoolean(std::string_view cell) {
  if (IsAnyOf(cell, {"true", "false"})) return IsAnyOf(cell, {"true"});
  return std::nullopt;
}

bool IsGapAmongWords(std::string_view cell) {
  const bool is_error_value = cell.starts_with('#') && cell.find(' ') == std::string_view::npos &&
                              (cell.ends_with('!') || cell.ends_with('?'));
  // "Na" is sodium.
  return is_error_value || cell == "NA" ||
         IsAnyOf(cell, {"", "?", "#n/a", "#n/b", "#n/d", "#nv", "<na>", "n/a", "nan", "null"});
}

bool IsGapAmongNumbers(std::string_view cell) {
  return IsGapAmongWords(cell) ||
         IsAnyOf(cell, {"-", "--", "\u2013", "\u2014", ".", "..", "-nan", "na", "nat", "none"});
}

bool IsAnyOf(std::string_view text, std::initializer_list<std::string_view> lower_case_words) {
  return std::ranges::any_of(lower_case_words, [&](std::string_view word) {
    return std::ranges::equal(text, word, {}, absl::ascii_tolower);
  });
}

}  // namespace lowdim::tables
