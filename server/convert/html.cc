// HTML, by libxml2's forgiving parser. It builds no tree, and loads nothing that a page refers to.
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <libxml/HTMLparser.h>
#include <libxml/parserInternals.h>
#include <md4c-html.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <set>

#include "core/base/utf8.h"
#include "server/convert/markup.h"

namespace lowdim::server {
namespace {

using ElementNames = std::set<std::string, std::less<>>;

// `name` is what stands between the ampersand and the semicolon. Returns an empty string for a
// reference that libxml2 reads as browsers do.
std::string Html5Reference(const std::string& name) {
  if (name.starts_with('#')) {
    // These numbers are control characters, and browsers take them for Windows-1252.
    constexpr std::u16string_view kFrom128 = u"€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ";
    const bool is_hex = name.starts_with("#x") || name.starts_with("#X");
    const size_t code = std::strtoul(name.c_str() + (is_hex ? 2 : 1), nullptr, is_hex ? 16 : 10);
    if (code < 128 || code >= 128 + kFrom128.size()) return "";
    return fmt::format("&#{};", static_cast<int>(kFrom128[code - 128]));
  }
  if (htmlEntityLookup(reinterpret_cast<const xmlChar*>(name.c_str())) != nullptr) return "";
  // MD4C has the full table, but offers it only through its renderer.
  const std::string reference = '&' + name + ';';
  std::string paragraph;
  const auto append = [](const MD_CHAR* text, MD_SIZE size, void* to) {
    static_cast<std::string*>(to)->append(text, size);
  };
  md_html(reference.data(), reference.size(), append, &paragraph, 0, 0);
  return absl::StrReplaceAll(paragraph, {{"<p>", ""}, {"</p>\n", ""}});
}

// The parser knows HTML 4. It would show newer references and Word's <![if ...]> as they are typed,
// and would join the words around a form feed.
std::string AsHtml4(std::string_view html) {
  constexpr size_t kLongestName = 32;
  std::string older;
  for (size_t at = 0; at < html.size(); ++at) {
    if (html[at] == '&') {
      const std::string_view next = html.substr(at + 1, kLongestName + 1);
      const auto* end = std::ranges::find_if(
          next, [](char byte) { return !absl::ascii_isalnum(byte) && byte != '#'; });
      const std::string name(next.begin(), end);
      const std::string known = end != next.end() && *end == ';' ? Html5Reference(name) : "";
      older += known.empty() ? "&" : known;
      if (!known.empty()) at += name.size() + 1;
    } else if (html.substr(at).starts_with("<![")) {
      older += "<?x";
      at += 2;
    } else {
      older += html[at] == '\0' || html[at] == '\f' ? ' ' : html[at];
    }
  }
  return older;
}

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
    // Only in recovery does a script run to its own end tag, past any that it quotes.
    htmlCtxtReadIO(parser.get(), feed, nullptr, this, nullptr, "UTF-8",
                   HTML_PARSE_RECOVER | HTML_PARSE_NONET | HTML_PARSE_NOERROR |
                       HTML_PARSE_NOWARNING | HTML_PARSE_IGNORE_ENC | XML_PARSE_HUGE);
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

StatusOr<std::string> TextOfHtml(std::string_view html) {
  const std::string older = AsHtml4(html);
  return PageReader(older).Read();
}

}  // namespace lowdim::server
