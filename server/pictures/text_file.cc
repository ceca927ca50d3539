#include "server/pictures/text_file.h"

#include <absl/strings/str_replace.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

namespace lowdim::server {
namespace {

icu::UnicodeString Decode(std::string_view text) {
  return icu::UnicodeString::fromUTF8({text.data(), static_cast<int32_t>(text.size())});
}

}  // namespace

std::string Printable(std::string_view text, size_t most_characters) {
  constexpr UChar32 kReplacement = 0xFFFD;
  constexpr size_t kLongestCharacter = 4;
  const icu::UnicodeString all = Decode(text.substr(0, kLongestCharacter * (most_characters + 1)));
  const bool is_cut = std::cmp_greater(all.countChar32(), most_characters);
  const int32_t end =
      is_cut ? all.moveIndex32(0, static_cast<int32_t>(most_characters) - 1) : all.length();
  icu::UnicodeString kept;
  for (int32_t i = 0; i < end; i = all.moveIndex32(i, 1)) {
    const UChar32 one = all.char32At(i);
    if (u_isUWhiteSpace(one) != 0) {
      kept.append(u' ');
    } else {
      kept.append(u_charType(one) == U_CONTROL_CHAR || U_IS_UNICODE_NONCHAR(one) ? kReplacement
                                                                                 : one);
    }
  }
  if (is_cut) kept.append(u'…');
  std::string result;
  return kept.toUTF8String(result);
}

double WidthOf(std::string_view printable) {
  const icu::UnicodeString all = Decode(printable);
  double width = 0;
  for (int32_t i = 0; i < all.length(); i = all.moveIndex32(i, 1)) {
    const UChar32 one = all.char32At(i);
    if (u_getIntPropertyValue(one, UCHAR_EAST_ASIAN_WIDTH) == U_EA_WIDE) {
      width += 1;
    } else {
      width += u_islower(one) != 0 || one == ' ' ? 0.56 : 0.7;
    }
  }
  return width;
}

std::string EscapeMarkup(std::string_view printable) {
  return absl::StrReplaceAll(
      {printable.data(), printable.size()},
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

}  // namespace lowdim::server
