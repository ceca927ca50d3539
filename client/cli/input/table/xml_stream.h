#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "client/cli/input/byte_stream.h"

struct XML_ParserStruct;

namespace lowdim::cli {

// Parses XML a piece at a time, so that a large sheet is never in memory whole. All names are
// without their namespaces.
class XmlStream {
 public:
  class Attributes {
   public:
    explicit Attributes(const char** pairs) : pairs_(pairs) {}
    // Returns an empty string if there is no such attribute.
    std::string_view operator[](std::string_view name) const;

   private:
    const char** pairs_;
  };

  struct Handlers {
    std::function<void(std::string_view name, const Attributes&)> on_start;
    // `text` is what stood between the last tag and this one.
    std::function<void(std::string_view name, const std::string& text)> on_end = nullptr;
  };

  XmlStream(std::unique_ptr<ByteStream> bytes, Handlers handlers);
  XmlStream(const XmlStream&) = delete;
  XmlStream& operator=(const XmlStream&) = delete;

  // Calls the handlers for the next piece. Returns false at the end.
  bool ParseMore();
  void ParseAll() {
    while (ParseMore()) {
    }
  }

 private:
  // An exception must not pass through the parser, which is written in C.
  template <typename Work>
  static void Guarded(void* self, const Work& work);

  std::unique_ptr<ByteStream> bytes_;
  Handlers handlers_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::string text_;
  size_t depth_ = 0;
  size_t bytes_since_tag_ = 0;
  std::exception_ptr error_;
  bool has_ended_ = false;
};

}  // namespace lowdim::cli
