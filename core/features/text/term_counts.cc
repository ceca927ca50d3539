#include "core/features/text/term_counts.h"

#include <algorithm>
#include <functional>

#include "core/base/groups.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {

StatusOr<std::vector<TermCounts>> LoadTerms(SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const auto sizes, reader.ReadList<uint64_t>("documents.term_counts"));
  LOWDIM_ASSIGN_OR_RETURN(const auto joined, reader.ReadList<TermCount>("documents.terms"));
  const auto is_absurd = [](const TermCount& one) { return one.count == 0 || one.count >= kNone; };
  if (std::ranges::any_of(joined, is_absurd)) return reader.Damaged("has an impossible count");
  std::vector<TermCounts> terms;
  std::span<const TermCount> rest = joined;
  for (const uint64_t size : sizes) {
    if (size > rest.size()) return reader.Damaged("is cut short");
    const TermCounts& text = terms.emplace_back(rest.begin(), rest.begin() + size);
    if (std::ranges::adjacent_find(text, std::greater_equal(), &TermCount::term) != text.end()) {
      return reader.Damaged("is out of order");
    }
    rest = rest.subspan(size);
  }
  return terms;
}

void SaveTerms(std::span<const TermCounts> terms, SectionWriter& writer) {
  std::vector<uint64_t> sizes;
  sizes.reserve(terms.size());
  for (const TermCounts& text : terms) sizes.push_back(text.size());
  writer.WriteList("documents.term_counts", sizes);
  writer.WriteJoined("documents.terms", terms);
}

}  // namespace lowdim
