#include "client/cli/input/typed_value.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <cmath>
#include <cstdint>

#include "client/cli/text.h"

namespace lowdim::cli {

v1::Value TypedValue(const std::string& word) {
  const bool is_numeral = word.find_first_not_of("0123456789-+.eE") == std::string::npos &&
                          !word.starts_with('+') &&
                          !(word.size() > 1 && word[0] == '0' && absl::ascii_isdigit(word[1]));
  const bool is_whole = word.find_first_of(".eE") == std::string::npos;
  v1::Value value;
  if (int64_t whole = 0; is_numeral && absl::SimpleAtoi(word, &whole)) {
    value.set_int_value(whole);
  } else if (double real = 0;
             is_numeral && !is_whole && absl::SimpleAtod(word, &real) && std::isfinite(real)) {
    value.set_double_value(real);
  } else if (EqualsIgnoringCase(word, "true") || EqualsIgnoringCase(word, "false")) {
    value.set_bool_value(EqualsIgnoringCase(word, "true"));
  } else {
    value.set_string_value(word);
  }
  return value;
}

}  // namespace lowdim::cli
