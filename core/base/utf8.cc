#include "core/base/utf8.h"

#include <unicode/utf8.h>

#include <cstdint>

namespace lowdim {

bool IsUtf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  const int64_t size = std::ssize(text);
  UChar32 character = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
  for (int64_t at = 0; at < size && character >= 0;) U8_NEXT(bytes, at, size, character);
  return character >= 0;
}

}  // namespace lowdim
