#pragma once

#include <unicode/ucnv.h>

#include <array>
#include <string>
#include <string_view>

namespace lowdim::cli {

// Turns a stream of text in a named encoding into UTF-8. Bytes that the encoding does not have are
// a Failure, never a substitute.
class Decoder {
 public:
  explicit Decoder(const std::string& encoding);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  bool is_utf8() const { return ucnv_getType(from_.getAlias()) == UCNV_UTF8; }

  // A character may be split between two calls.
  std::string Decode(std::string_view bytes, bool is_last);

 private:
  std::string encoding_;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 1024> pivot_ = {};
  UChar* pivot_source_ = pivot_.data();
  UChar* pivot_target_ = pivot_.data();
};

}  // namespace lowdim::cli
