#include "core/io/footprint.h"

#include <array>

#include "core/io/section_writer.h"
#include "core/io/verify.h"

namespace lowdim {
namespace {

struct RowCost {
  std::string_view section;
  // Strings are saved as two sections of one name, and this size picks out the one with the
  // lengths.
  uint64_t row_bytes;
  Footprint each;
};

// A document is two strings and a number, and a field of metadata is three of them as well. Each
// takes about 135 bytes as an object, with its entry in the index of attributes.
constexpr std::array kRowCosts = {
    RowCost{"documents.strings", 8, {45, 24}},
    RowCost{"documents.numbers", 8, {45, 8}},
    RowCost{"documents.rows", 4, {kPlacementBytes, 8}},
    RowCost{"documents.texts", 8, {48, 24}},
    RowCost{"documents.term_counts", 8, {44, 8}},
    RowCost{"documents.terms", 16, kTermFootprint},
    RowCost{"text.vocabulary", 8, {80, 24}},
    RowCost{"input.names", 8, {48, 24}},
    RowCost{"table.words", 8, {200, 56}},
};

class Estimator {
 public:
  static constexpr uint64_t kShortestCodedRow = 48 * sizeof(float);

  void Add(const format::SectionOutline& section) {
    const Footprint each = CostOfARow(section);
    sum_.held += section.rows * each.held;
    sum_.passing += section.rows * each.passing;
    if (section.name == "rows") row_bytes_ = section.row_bytes;
    if (section.name == "hnsw.bytes") lacks_codes_ = row_bytes_ >= kShortestCodedRow;
    has_rows_in_file_ |= section.is_in_file;
    follows_offsets_ = section.name == "rows.offsets";
  }

  bool expects_sparse_rows() const { return follows_offsets_; }

  // Most of what passes is for building and saving, and rows that are left in a file were loaded.
  Footprint sum() const { return {sum_.held, has_rows_in_file_ ? sum_.passing / 4 : sum_.passing}; }

 private:
  Footprint CostOfARow(const format::SectionOutline& section) const {
    constexpr uint64_t kHashSlots = 16;
    constexpr uint64_t kWidestInTree = 64;
    const uint64_t bytes = section.row_bytes;
    for (const RowCost& cost : kRowCosts) {
      if (cost.section == section.name && cost.row_bytes == bytes) return cost.each;
    }
    if (section.is_in_file) return {kHashSlots};
    // Sparse rows have an inverted index, and coordinates are copied for a scan and perhaps a tree.
    if (section.name == "rows") return {follows_offsets_ ? 2 * bytes : bytes + kHashSlots};
    if (section.name == "rows.offsets") return {2 * bytes + kHashSlots};
    if (section.name == "lle.coordinates") return {2 * bytes};
    if (section.name == "documents.coordinates")
      return {(bytes <= kWidestInTree ? 3 : 2) * bytes, bytes};
    // An older file has no codes. They are made on loading, with at most about a byte a value.
    if (section.name == "hnsw.levels")
      return {sizeof(size_t) +
              (lacks_codes_ ? std::max<uint64_t>(128, row_bytes_ / sizeof(float)) : 0)};
    return {bytes};
  }

  Footprint sum_;
  uint64_t row_bytes_ = 0;
  bool lacks_codes_ = false;
  bool has_rows_in_file_ = false;
  bool follows_offsets_ = false;
};

}  // namespace

Footprint Footprint::Of(const std::function<void(SectionWriter&)>& save) {
  Estimator estimator;
  SectionWriter writer([&](const format::SectionOutline& section) { estimator.Add(section); });
  save(writer);
  return estimator.sum();
}

Footprint Footprint::OfFile(const ByteSource& file, std::string_view end, Paging paging) {
  Estimator estimator;
  bool has_ended = false;
  ForEachSection(file, [&](format::SectionOutline section) {
    has_ended |= section.name == end;
    section.is_in_file = paging == Paging::kOnDemand && section.name == "rows" &&
                         !estimator.expects_sparse_rows() &&
                         section.rows * section.row_bytes >= format::kMinMappedBytes;
    if (!has_ended) estimator.Add(section);
  });
  return estimator.sum();
}

}  // namespace lowdim
