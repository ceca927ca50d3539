#include "core/neighbors/hnsw_graph.h"

#include "core/base/groups.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {

HnswGraph::HnswGraph(std::span<const uint8_t> levels, RowId entry) : entry_(entry) {
  SetLevels(levels);
  lists_ = {rows() + first_upper_.back(), 1 + kMaxLinks};
}

StatusOr<HnswGraph> HnswGraph::Load(size_t rows, SectionReader& reader) {
  HnswGraph graph;
  LOWDIM_ASSIGN_OR_RETURN(graph.entry_, reader.ReadValue<RowId>("hnsw.entry", 0, kNone));
  LOWDIM_ASSIGN_OR_RETURN(const std::vector<uint8_t> levels,
                          reader.ReadList<uint8_t>("hnsw.levels"));
  if (levels.size() != rows || graph.entry_ >= rows) return reader.Damaged("does not fit the rows");
  graph.SetLevels(levels);
  LOWDIM_ASSIGN_OR_RETURN(graph.lists_, reader.ReadMatrix<RowId>("hnsw.links"));
  if (!graph.LinksAreValid()) return reader.Damaged("has a link that leads nowhere");
  return graph;
}

void HnswGraph::Save(SectionWriter& writer) const {
  std::vector<uint8_t> levels(rows());
  for (RowId row = 0; row < rows(); ++row) levels[row] = static_cast<uint8_t>(LevelOf(row));
  writer.WriteValue("hnsw.entry", entry_);
  writer.WriteList("hnsw.levels", levels);
  std::vector<RowId> padded(lists_.cols());
  writer.WritePieces("hnsw.links", padded.size() * sizeof(RowId), rows() + first_upper_.back(),
                     [&](size_t number) {
                       const std::span<const RowId> list = List(number);
                       std::fill(std::copy_n(list.begin(), 1 + list[0], padded.begin()),
                                 padded.end(), 0);
                       return std::as_bytes(std::span(padded));
                     });
}

void HnswGraph::Compact() {
  size_t size = 0;
  for (size_t list = 0; list < lists_.rows(); ++list) size += 1 + lists_[list][0];
  compact_.items.reserve(size);
  compact_.offsets.reserve(lists_.rows() + 1);
  for (size_t list = 0; list < lists_.rows(); ++list)
    compact_.Append(lists_[list].first(1 + lists_[list][0]));
  lists_ = {0, lists_.cols()};
}

void HnswGraph::SetLinks(RowId row, size_t level, std::span<const RowId> links) {
  const std::span<RowId> list = lists_[ListOf(row, level)];
  list[0] = static_cast<RowId>(links.size());
  std::ranges::copy(links, list.begin() + 1);
}

void HnswGraph::SetLevels(std::span<const uint8_t> levels) {
  first_upper_.reserve(levels.size() + 1);
  first_upper_.push_back(0);
  for (const uint8_t level : levels) first_upper_.push_back(first_upper_.back() + level);
}

bool HnswGraph::LinksAreValid() const {
  if (lists_.rows() != rows() + first_upper_.back()) return false;
  for (RowId row = 0; row < rows(); ++row) {
    for (size_t level = 0; level <= LevelOf(row); ++level) {
      if (lists_[ListOf(row, level)][0] >= lists_.cols()) return false;
      for (const RowId link : Links(row, level)) {
        if (link >= rows() || LevelOf(link) < level) return false;
      }
    }
  }
  return true;
}

}  // namespace lowdim
