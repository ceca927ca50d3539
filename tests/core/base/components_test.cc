#include "core/base/components.h"

#include <gtest/gtest.h>

#include <random>

namespace lowdim::test {
namespace {

constexpr size_t kNodes = 25;
using Reach = std::vector<std::vector<bool>>;

Reach Closure(const RowLists& graph, bool both_ways) {
  Reach reach(kNodes, std::vector<bool>(kNodes));
  for (size_t from = 0; from < kNodes; ++from) {
    reach[from][from] = true;
    for (const RowId to : graph[from]) {
      reach[from][to] = true;
      if (both_ways) reach[to][from] = true;
    }
  }
  for (size_t via = 0; via < kNodes; ++via) {
    for (size_t a = 0; a < kNodes; ++a) {
      for (size_t b = 0; b < kNodes; ++b)
        reach[a][b] = reach[a][b] || (reach[a][via] && reach[via][b]);
    }
  }
  return reach;
}

TEST(Components, MatchTheTransitiveClosureOfRandomGraphs) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 engine(seed);
    RowLists graph;
    for (size_t node = 0; node < kNodes; ++node) {
      std::vector<RowId> edges(engine() % (2 + seed % 3));
      for (RowId& target : edges) target = engine() % kNodes;
      graph.Append(edges);
    }
    const Components weak = WeakComponents(graph);
    const Components strong = StrongComponents(graph);
    const std::vector<bool> closed = FindClosedGroups(graph, strong);
    const Reach directed = Closure(graph, false);
    const Reach undirected = Closure(graph, true);
    for (size_t a = 0; a < kNodes; ++a) {
      bool can_always_return = true;
      for (size_t b = 0; b < kNodes; ++b) {
        ASSERT_EQ(weak.component_of[a] == weak.component_of[b], undirected[a][b]);
        ASSERT_EQ(strong.component_of[a] == strong.component_of[b],
                  directed[a][b] && directed[b][a]);
        can_always_return = can_always_return && (!directed[a][b] || directed[b][a]);
      }
      ASSERT_EQ(closed[strong.component_of[a]], can_always_return);
    }
    for (size_t i = 1; i < strong.size(); ++i)
      ASSERT_GE(strong.members[i - 1].size(), strong.members[i].size());
  }
}

TEST(Components, ALongCycleDoesNotOverflowTheStack) {
  constexpr RowId kLength = 500000;
  RowLists cycle;
  for (RowId node = 0; node < kLength; ++node)
    cycle.Append(std::vector<RowId>{(node + 1) % kLength});
  EXPECT_EQ(StrongComponents(cycle).size(), 1);
}

}  // namespace
}  // namespace lowdim::test
