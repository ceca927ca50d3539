// Markdown, by MD4C. It may hold HTML, so it is turned into a bare page and read as that.
//
// The library's own renderer cannot be stopped, and would write out a long address again for each
// short reference to it.
#include <absl/strings/ascii.h>
#include <md4c.h>

#include <algorithm>

#include "server/convert/markup.h"

namespace lowdim::server {
namespace {

struct BarePage {
  std::string html;
  size_t budget;  // The parser may handle this many more bytes.

  static BarePage& Of(void* self) { return *static_cast<BarePage*>(self); }

  // Returns what the parser takes for success or failure.
  int Spend(size_t bytes) {
    if (bytes > budget) return -1;
    budget -= bytes;
    return 0;
  }

  int AddTag(MD_BLOCKTYPE block, std::string_view opening) {
    if (block == MD_BLOCK_HTML) return 0;
    const std::string_view name = block == MD_BLOCK_CODE                         ? "pre"
                                  : block == MD_BLOCK_TD || block == MD_BLOCK_TH ? "td"
                                  : block == MD_BLOCK_TR                         ? "tr"
                                  : block == MD_BLOCK_LI                         ? "li"
                                                                                 : "div";
    html.append(opening).append(name).append(">");
    return Spend(opening.size() + name.size() + 1);
  }

  int AddText(MD_TEXTTYPE type, std::string_view text) {
    const bool is_markup = type == MD_TEXT_HTML || type == MD_TEXT_ENTITY;
    if (type == MD_TEXT_BR) html += "<br>";
    for (const char byte : text) {
      if (is_markup || (byte != '<' && byte != '&')) {
        html += byte;
      } else {
        html += byte == '<' ? "&lt;" : "&amp;";
      }
    }
    return Spend(text.size());
  }
};

size_t AddressBytes(MD_SPANTYPE span, const void* detail) {
  if (span == MD_SPAN_A) {
    const auto& link = *static_cast<const MD_SPAN_A_DETAIL*>(detail);
    return link.href.size + link.title.size;
  }
  if (span != MD_SPAN_IMG) return 0;
  const auto& image = *static_cast<const MD_SPAN_IMG_DETAIL*>(detail);
  return image.src.size + image.title.size;
}

bool BeginsWithKey(std::string_view line) {
  const auto* end = std::ranges::find_if(
      line, [](char byte) { return !absl::ascii_isalnum(byte) && byte != '_' && byte != '-'; });
  return end != line.begin() && end != line.end() && *end == ':';
}

// Generators of sites take settings from a first block between lines of "---", and show its title.
// Moves that title, and nothing else of the block, from `markdown` to `page`.
void TakeFrontMatter(std::string_view& markdown, BarePage& page) {
  std::string_view rest = markdown;
  const auto take_line = [&rest] {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    return line.substr(0, line.find_last_not_of(" \t\r") + 1);
  };
  if (take_line() != "---" || !BeginsWithKey(rest)) return;
  std::string_view title;
  for (std::string_view line = take_line(); line != "---"; line = take_line()) {
    if (rest.empty()) return;
    if (line.starts_with("title:")) title = line.substr(line.find(':') + 1);
  }
  title.remove_prefix(std::min(title.size(), title.find_first_not_of(' ')));
  if (title.size() > 1 && (title[0] == '"' || title[0] == '\'') && title.back() == title[0])
    title = title.substr(1, title.size() - 2);
  page.AddText(MD_TEXT_NORMAL, title);
  markdown = rest;
}

}  // namespace

StatusOr<std::string> TextOfMarkdown(std::string_view markdown) {
  constexpr size_t kMostGrowth = 16;
  const MD_PARSER parser{
      .flags = MD_FLAG_TABLES | MD_FLAG_STRIKETHROUGH | MD_FLAG_TASKLISTS,
      .enter_block = [](MD_BLOCKTYPE block, void* /*detail*/,
                        void* page) { return BarePage::Of(page).AddTag(block, "<"); },
      .leave_block = [](MD_BLOCKTYPE block, void* /*detail*/,
                        void* page) { return BarePage::Of(page).AddTag(block, "</"); },
      .enter_span = [](MD_SPANTYPE span, void* detail,
                       void* page) { return BarePage::Of(page).Spend(AddressBytes(span, detail)); },
      .leave_span = [](MD_SPANTYPE /*span*/, void* /*detail*/, void* /*page*/) { return 0; },
      .text = [](MD_TEXTTYPE type, const MD_CHAR* text, MD_SIZE size,
                 void* page) { return BarePage::Of(page).AddText(type, {text, size}); }};
  BarePage page{.budget = kMostGrowth * markdown.size() + (1 << 16)};
  TakeFrontMatter(markdown, page);
  if (md_parse(markdown.data(), markdown.size(), &parser, &page) != 0) {
    return InvalidArgument("its Markdown expands to more than {} times its size", kMostGrowth);
  }
  return TextOfHtml(page.html);
}

}  // namespace lowdim::server
