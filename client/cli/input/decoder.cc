#include "client/cli/input/decoder.h"

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {

Decoder::Decoder(const std::string& encoding) : encoding_(encoding) {
  UErrorCode code = U_ZERO_ERROR;
  from_.adoptInstead(ucnv_open(encoding.c_str(), &code));
  to_.adoptInstead(ucnv_open("UTF-8", &code));
  ucnv_setToUCallBack(from_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &code);
  if (U_FAILURE(code) != 0) {
    throw Failure("--encoding {} is not known; try latin-1, windows-1252, utf-16 or gb18030",
                  Quoted(encoding));
  }
}

std::string Decoder::Decode(std::string_view bytes, bool is_last) {
  constexpr size_t kMostGrowth = 8;  // A byte can stand for two characters of four bytes each.
  constexpr size_t kMostHeldOver = 32;
  std::string text(kMostGrowth * (bytes.size() + kMostHeldOver), '\0');
  char* target = text.data();
  const char* source = bytes.empty() ? "" : bytes.data();
  UErrorCode code = U_ZERO_ERROR;
  ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, target + text.size(), &source,
                 source + bytes.size(), pivot_.data(), &pivot_source_, &pivot_target_,
                 pivot_.data() + pivot_.size(), 0, static_cast<UBool>(is_last), &code);
  if (U_FAILURE(code) != 0) throw Failure("it is not in --encoding {}", Quoted(encoding_));
  text.resize(target - text.data());
  return text;
}

}  // namespace lowdim::cli
