#include "client/cli/arguments/filter_parser.h"

#include <absl/strings/ascii.h>

#include <optional>
#include <string>
#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/table/date_column.h"
#include "client/cli/input/table/metadata.h"
#include "client/cli/input/table/numbers.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

constexpr std::string_view kEndsWord = " \t\r\n()=!<>,";

struct Word {
  std::string text;
  bool quoted = false;
};

v1::Filter Negated(v1::Filter filter) {
  v1::Filter negation;
  *negation.mutable_none_of()->add_filters() = std::move(filter);
  return negation;
}

v1::Value ValueOf(const Word& word, const std::string& field) {
  if (!word.quoted && field.starts_with("metadata.")) return TypedValue(word.text);
  v1::Value value;
  value.set_string_value(word.text);
  return value;
}

// Returns a date such as 31/01/2024 as tables' dates are stored, or nothing for any other word. If
// it could mean two days, that is an error unless the word `may_be_a_code`.
std::optional<v1::Value> DateOf(const Word& word, const std::string& field, bool may_be_a_code) {
  const std::string_view text = word.text;
  if (!field.starts_with("metadata.") || !tables::IsLocalDate(text)) return std::nullopt;
  const std::optional<DateOrder> order = tables::FindDateOrder({&text, 1});
  if (!order && may_be_a_code) return std::nullopt;
  if (!order) throw Failure("the date {} is ambiguous; write it as YYYY-MM-DD", Quoted(text));
  v1::Value value;
  value.set_string_value(tables::DateReader(*order).Read(text).value_or(word.text));
  if (!may_be_a_code) CheckCentury(text, value.string_value());
  return value;
}

// A table's other cells show whether 5.200 € is five euros or thousands, but a filter has none.
void CheckAmountIsPlain(const std::string& text) {
  const tables::Amount amount = tables::AmountIn(text);
  const std::string& numeral = amount.numeral;
  if (amount.currency.empty() || !IsNumber(numeral)) return;
  const size_t point = numeral.find('.');
  const bool may_be_grouped = point != std::string::npos && numeral.size() - point > 3;
  if (may_be_grouped || numeral.find_first_of(", '") != std::string::npos)
    throw Failure("write the amount {} as a plain number, such as 1200 or 1.2", Quoted(text));
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  v1::Filter ParseAll() {
    v1::Filter filter = ParseAnyOf();
    SkipSpace();
    if (!rest_.empty()) Expected("and, or, or the end");
    return filter;
  }

 private:
  v1::Filter ParseAnyOf() {
    v1::Filter any;
    v1::FilterList& terms = *any.mutable_any_of();
    do {
      *terms.add_filters() = ParseAllOf();
    } while (TakeKeyword("or"));
    return terms.filters_size() == 1 ? terms.filters(0) : any;
  }

  v1::Filter ParseAllOf() {
    v1::Filter all;
    v1::FilterList& tests = *all.mutable_all_of();
    do {
      *tests.add_filters() = ParseTest();
    } while (TakeKeyword("and"));
    return tests.filters_size() == 1 ? tests.filters(0) : all;
  }

  v1::Filter ParseTest() {
    constexpr int kMaxDepth = 40;  // Protobuf cannot parse a deeper filter.
    if (++depth_ > kMaxDepth) throw Failure("it is nested more than {} deep", kMaxDepth);
    v1::Filter test;
    if (TakeKeyword("not")) {
      test = Negated(ParseTest());
    } else if (Take("(")) {
      test = ParseAnyOf();
      if (!Take(")")) Expected(")");
    } else {
      test = ParseComparison(FieldOf(TakeWord("a field")));
    }
    --depth_;
    return test;
  }

  static std::string FieldOf(const Word& word) {
    if (EqualsIgnoringCase(word.text, "label")) return "label";
    if (EqualsIgnoringCase(word.text, "id")) return "id";
    return word.text.starts_with("metadata.") ? word.text : "metadata." + word.text;
  }

  v1::Filter ParseComparison(const std::string& field) {
    if (Take("==") || Take("=")) return ParseValues(field, false);
    if (Take("!=")) return Negated(ParseValues(field, false));
    if (TakeKeyword("in")) return ParseValues(field, true);
    if (TakeKeyword("not")) {
      if (!TakeKeyword("in")) Expected("in");
      return Negated(ParseValues(field, true));
    }
    v1::Filter filter;
    v1::Range& range = *filter.mutable_range();
    range.set_field(field);
    for (const auto& [sign, bound] :
         {std::pair("<=", &v1::Range::mutable_lte), std::pair("<", &v1::Range::mutable_lt),
          std::pair(">=", &v1::Range::mutable_gte), std::pair(">", &v1::Range::mutable_gt)}) {
      if (!Take(sign)) continue;
      const Word word = TakeValue(field);
      if (field.starts_with("metadata.")) CheckAmountIsPlain(word.text);
      if (field == "id" && !word.quoted && !TypedValue(word.text).has_string_value()) {
        throw Failure("IDs are ordered as texts, in which 10 comes before 9; quote {} to mean that",
                      word.text);
      }
      *(range.*bound)() = DateOf(word, field, false).value_or(ValueOf(word, field));
      return filter;
    }
    Expected("=, !=, <, <=, >, >= or in");
  }

  // A bare 12 matches the number and the string, since the user cannot see which was stored.
  v1::Filter ParseValues(const std::string& field, bool as_list) {
    v1::Filter filter;
    v1::IsIn& in = *filter.mutable_is_in();
    in.set_field(field);
    if (as_list && !Take("(")) Expected("(");
    do {
      const Word word = TakeValue(field);
      const v1::Value& value = *in.add_values() = ValueOf(word, field);
      if (!value.has_string_value()) in.add_values()->set_string_value(word.text);
      if (const auto date = DateOf(word, field, word.quoted)) *in.add_values() = *date;
    } while (as_list && Take(","));
    if (as_list && !Take(")")) Expected("a comma or )");
    return filter;
  }

  // A comma ends a bare word, so $1,200 would otherwise be two values of a list.
  Word TakeValue(const std::string& field) {
    Word word = TakeWord("a value");
    if (word.quoted || !field.starts_with("metadata.")) return word;
    CheckAmountIsPlain(word.text);
    if (rest_.starts_with(','))
      CheckAmountIsPlain(word.text +
                         std::string(rest_.substr(0, rest_.find_first_of(kEndsWord, 1))));
    return word;
  }

  // In quotes, a doubled quote stands for one.
  Word TakeWord(std::string_view what) {
    SkipSpace();
    if (!rest_.starts_with('"') && !rest_.starts_with('\'')) {
      Word word{std::string(NextBareWord())};
      if (word.text.empty()) Expected(what);
      rest_.remove_prefix(word.text.size());
      return word;
    }
    const char quote = rest_[0];
    Word word{.quoted = true};
    while (true) {
      const size_t end = rest_.find(quote, 1);
      if (end == std::string_view::npos) Expected("a closing quote");
      word.text += rest_.substr(1, end - 1);
      rest_.remove_prefix(end + 1);
      if (!rest_.starts_with(quote)) return word;
      word.text += quote;
    }
  }

  std::string_view NextBareWord() const { return rest_.substr(0, rest_.find_first_of(kEndsWord)); }

  bool TakeKeyword(std::string_view keyword) {
    SkipSpace();
    if (!EqualsIgnoringCase(NextBareWord(), keyword)) return false;
    rest_.remove_prefix(keyword.size());
    return true;
  }

  bool Take(std::string_view sign) {
    SkipSpace();
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  void SkipSpace() {
    while (!rest_.empty() && absl::ascii_isspace(rest_[0])) rest_.remove_prefix(1);
  }

  [[noreturn]] void Expected(std::string_view what) const {
    throw Failure("expected {} at {}; a filter reads like: label = cat and year >= 2000", what,
                  rest_.empty() ? "the end" : Quoted(rest_));
  }

  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

v1::Filter ParseFilter(std::string_view text) {
  if (!IsUtf8(text)) throw Failure("it must be UTF-8");
  return Parser(text).ParseAll();
}

}  // namespace lowdim::cli
