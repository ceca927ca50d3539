// HTML, by libxml2's forgiving parser. It builds no tree, and loads nothing that a page refers to.
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <libxml/HTMLparser.h>
#include <libxml/parserInternals.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <set>

#include "core/base/utf8.h"
#include "server/convert/markup.h"

namespace lowdim::server {
namespace {

using ElementNames = std::set<std::string, std::less<>>;

class PageReader {
 public:
  explicit PageReader(std::string_view html) : rest_(html) {}

  StatusOr<std::string> Read() && {
    static std::once_flag started;
    std::call_once(started, xmlInitParser);
    const std::unique_ptr<htmlParserCtxt, void (*)(htmlParserCtxt*)> parser(htmlNewParserCtxt(),
                                                                            htmlFreeParserCtxt);
    if (parser == nullptr) throw std::bad_alloc();
    parser_ = parser.get();
    parser->_private = this;
    *parser->sax = {};
    parser->sax->startElement = [](void* from, const xmlChar* name,
                                   const xmlChar** /*attributes*/) {
      Of(from).Pass(reinterpret_cast<const char*>(name), 1);
    };
    parser->sax->endElement = [](void* from, const xmlChar* name) {
      Of(from).Pass(reinterpret_cast<const char*>(name), -1);
    };
    parser->sax->characters = [](void* from, const xmlChar* text, int size) {
      Of(from).Add({reinterpret_cast<const char*>(text), static_cast<size_t>(size)});
    };
    parser->sax->ignorableWhitespace = parser->sax->characters;
    const auto feed = [](void* self, char* buffer, int size) {
      return static_cast<PageReader*>(self)->Feed(buffer, size);
    };
    htmlCtxtReadIO(parser.get(), feed, nullptr, this, nullptr, "UTF-8",
                   HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING |
                       HTML_PARSE_IGNORE_ENC | XML_PARSE_HUGE);
    if (is_contrived_)
      return InvalidArgument("its HTML nests elements or lists attributes by the thousand");
    if (!rest_.empty() || !IsUtf8(text_)) return InvalidArgument("its HTML cannot be read");
    return std::move(text_);
  }

 private:
  static PageReader& Of(void* parser) {
    return *static_cast<PageReader*>(static_cast<htmlParserCtxt*>(parser)->_private);
  }

  // The parser compares each end tag with all open elements, and each attribute with those before
  // it. So its input ends once either are many.
  int Feed(char* buffer, int size) {
    constexpr int kMost = 4096;
    is_contrived_ |= parser_->nameNr > kMost || parser_->maxatts > kMost;
    const size_t taken = is_contrived_ ? 0 : rest_.copy(buffer, size);
    std::replace(buffer, buffer + taken, '\0', ' ');
    rest_.remove_prefix(taken);
    return static_cast<int>(taken);
  }

  // `step` is 1 where the element starts, and -1 where it ends.
  void Pass(std::string_view element, int step) {
    static const ElementNames hidden = absl::StrSplit("script style template", ' ');
    static const ElementNames lines = absl::StrSplit("br dd dt li option tr", ' ');
    static const ElementNames cells = absl::StrSplit("button td th", ' ');
    static const ElementNames blocks = absl::StrSplit(
        "address article aside blockquote caption details div dl fieldset figcaption figure footer "
        "form h1 h2 h3 h4 h5 h6 header hr main nav ol p pre section summary table title ul",
        ' ');
    if (hidden.contains(element)) hidden_ += step;
    if (element == "pre") verbatim_ += step;
    const std::string_view gap = blocks.contains(element)  ? "\n\n"
                                 : lines.contains(element) ? "\n"
                                 : cells.contains(element) ? " "
                                                           : "";
    if (gap.size() > gap_.size() || (gap == "\n" && gap_ == " ")) gap_ = gap;
  }

  void Add(std::string_view characters) {
    for (const char byte : hidden_ > 0 ? "" : characters) {
      if (absl::ascii_isspace(byte) && verbatim_ == 0) {
        if (gap_.empty()) gap_ = " ";
        continue;
      }
      if (!text_.empty()) text_ += gap_.substr(text_.back() == '\n' && gap_ == "\n\n" ? 1 : 0);
      gap_ = "";
      text_ += byte;
    }
  }

  std::string_view rest_;
  htmlParserCtxt* parser_ = nullptr;
  bool is_contrived_ = false;
  int hidden_ = 0;  // These two count the open elements of their kind.
  int verbatim_ = 0;
  std::string_view gap_;  // This white space is due before the next character.
  std::string text_;
};

}  // namespace

StatusOr<std::string> TextOfHtml(std::string_view html) { return PageReader(html).Read(); }

}  // namespace lowdim::server
