#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/matrix.h"
#include "core/base/row_lists.h"
#include "core/base/status.h"

namespace lowdim {

class SectionReader;
class SectionWriter;

// The links of a hierarchical navigable small world (Malkov and Yashunin, 2018), in a form that can
// be checked link by link when it is loaded, and has no search settings that calls would share.
class HnswGraph {
 public:
  // With its count, a list of this many fills two cache lines.
  static constexpr size_t kMaxLinks = 31;

  // Makes a graph with no links, for rows whose top levels are given.
  HnswGraph(std::span<const uint8_t> levels, RowId entry);

  static StatusOr<HnswGraph> Load(size_t rows, SectionReader& reader);
  void Save(SectionWriter& writer) const;

  size_t rows() const { return first_upper_.size() - 1; }
  // Returns the row on the top level at which every descent starts.
  RowId entry() const { return entry_; }
  size_t LevelOf(RowId row) const { return first_upper_[row + 1] - first_upper_[row]; }
  // Returns where a row's links are stored, found without reading them.
  std::span<const RowId> ListAt(RowId row, size_t level) const { return List(ListOf(row, level)); }
  std::span<const RowId> Links(RowId row, size_t level) const {
    const std::span<const RowId> list = ListAt(row, level);
    return list.subspan(1, list[0]);
  }
  void SetLinks(RowId row, size_t level, std::span<const RowId> links);

  // Gives up the unused room in the lists, which is about a third. Each step of a search then waits
  // for memory once more, and no links can be set.
  void Compact();

 private:
  HnswGraph() = default;

  size_t ListOf(RowId row, size_t level) const {
    return level == 0 ? row : rows() + first_upper_[row] + level - 1;
  }
  std::span<const RowId> List(size_t list) const {
    return lists_.rows() > 0 ? lists_[list] : compact_[list];
  }
  void SetLevels(std::span<const uint8_t> levels);
  bool LinksAreValid() const;

  RowId entry_ = 0;
  // For each row, this counts the upper-level lists that belong to the rows before it.
  std::vector<size_t> first_upper_;
  // Each list is a count and that many links. Level 0 comes first, then each row's upper levels.
  Matrix<RowId> lists_;
  RowLists compact_;  // This holds them instead once `lists_` has no rows.
};

}  // namespace lowdim
