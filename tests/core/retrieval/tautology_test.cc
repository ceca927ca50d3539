#include "core/retrieval/tautology.h"

#include <gtest/gtest.h>

#include <random>

#include "core/retrieval/attribute_index.h"

namespace lowdim {
namespace {

// Over the keys a and b, with the constants 0 to 2.
Filter DrawFilter(std::mt19937& engine, int depth) {
  Filter filter{.kind = static_cast<Filter::Kind>(engine() % (depth == 0 ? 2 : 5))};
  const auto constant = [&] { return static_cast<long double>(engine() % 3); };
  if (filter.is_test()) filter.key = engine() % 3 == 0 ? "a" : "b";
  if (filter.kind == Filter::Kind::kRange) {
    (engine() % 2 == 0 ? filter.lower : filter.upper) =
        Filter::Bound{constant(), engine() % 2 == 0};
  }
  for (size_t count = engine() % 3; filter.kind == Filter::Kind::kIn && count > 0; --count)
    filter.values.emplace_back(constant());
  for (size_t count = 1 + engine() % 3; !filter.is_test() && count > 0; --count)
    filter.parts.push_back(DrawFilter(engine, depth - 1));
  return filter;
}

TEST(Tautology, AgreesWithATrialOfEveryKindOfDocument) {
  std::vector<Document> documents;
  for (int i = 0; i < 49; ++i) {
    const int a = i / 7;
    documents.push_back(
        {std::to_string(100 + i), "", {{"a", 0.5 * (a - 1)}, {"b", 0.5 * (i % 7 - 1)}}});
  }
  const AttributeIndex index(documents, true);
  std::mt19937 engine(0);
  size_t tautologies = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const Filter filter = DrawFilter(engine, 3);
    const bool passes_all = index.Matching(filter).Count() == documents.size();
    ASSERT_EQ(CanBeFalse(filter), !passes_all) << trial;
    tautologies += passes_all ? 1 : 0;
  }
  EXPECT_GT(tautologies, 100);
}

TEST(Tautology, GivesUpOnASearchThatWouldNeverEnd) {
  Filter any{.kind = Filter::Kind::kAnyOf};
  for (int key = 0; key < 60; ++key)
    any.parts.push_back({.kind = Filter::Kind::kIn, .key = std::to_string(key), .values = {0.0L}});
  EXPECT_TRUE(CanBeFalse(any));
  const Filter last{.kind = Filter::Kind::kIn, .key = "z", .values = {true}};
  any.parts.insert(any.parts.end(), {last, {.kind = Filter::Kind::kNoneOf, .parts = {last}}});
  EXPECT_FALSE(CanBeFalse(any));
}

}  // namespace
}  // namespace lowdim
