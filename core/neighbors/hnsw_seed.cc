#include "core/neighbors/hnsw_seed.h"

// This is the only file that includes hnswlib, which defines functions in its headers. Its own SIMD
// code is off: that code is chosen at compile time, and its prefetching reads past the link lists.
#define NO_MANUAL_VECTORIZATION
#include <hnswlib/hnswlib.h>

#include <array>
#include <bit>

#include "core/base/priority.h"

namespace lowdim {
namespace {

constexpr size_t kSeedWidth = 60;

// For each row hnswlib keeps only a copy of its view, which it does not align.
class RowSpace final : public hnswlib::SpaceInterface<float> {
 public:
  size_t get_data_size() override { return sizeof(FeatureRow); }
  void* get_dist_func_param() override { return nullptr; }
  hnswlib::DISTFUNC<float> get_dist_func() override {
    return [](const void* a, const void* b, const void* /*unused*/) {
      using Bytes = std::array<char, sizeof(FeatureRow)>;
      return SquaredDistance(std::bit_cast<FeatureRow>(*static_cast<const Bytes*>(a)),
                             std::bit_cast<FeatureRow>(*static_cast<const Bytes*>(b)));
    };
  }
};

}  // namespace

Status LinkSeeds(FeatureRows rows, std::span<const RowId> seeds, std::span<const uint8_t> levels,
                 size_t degree, const TakeLinks& take, const Context& context) {
  RowSpace space;
  hnswlib::HierarchicalNSW<float> index(&space, seeds.size(), degree, kSeedWidth);
  index.mult_ = 0;  // Otherwise it draws a level of its own for a row that is given level 0.
  for (size_t place = 0; place < seeds.size(); ++place) {
    YieldToQueries();
    if (place % 64 == 0) LOWDIM_RETURN_IF_ERROR(context.CheckStop());
    const FeatureRow row = rows[seeds[place]];
    index.addPoint(&row, place, levels[seeds[place]]);
  }
  // hnswlib numbers its nodes in order of arrival.
  std::vector<RowId> links;
  for (hnswlib::tableint node = 0; node < seeds.size(); ++node) {
    for (int level = 0; level <= index.element_levels_[node]; ++level) {
      hnswlib::linklistsizeint* list = index.get_linklist_at_level(node, level);
      links.resize(index.getListCount(list));
      for (size_t i = 0; i < links.size(); ++i) links[i] = seeds[list[i + 1]];
      take(seeds[node], level, links);
    }
  }
  return OkStatus();
}

}  // namespace lowdim
