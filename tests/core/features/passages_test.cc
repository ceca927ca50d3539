#include "core/features/text/passages.h"

#include <gmock/gmock.h>

#include <array>
#include <string>

#include "core/base/random.h"
#include "core/base/utf8.h"

namespace lowdim {
namespace {

using testing::ElementsAre;

TEST(Passages, CoverAnyTextInWholeCharacters) {
  constexpr std::array kPieces = {"a", "Word", " ", " ", ". ", "\n", "\n\n", "é", "語", "。", "🙂"};
  Random random(0, RandomStream::kPicture);
  for (int trial = 0; trial < 300; ++trial) {
    // Some texts have only a few of the pieces, and so no good place to cut.
    const size_t first = random.Bits() % kPieces.size();
    const size_t kinds = 1 + random.Bits() % (kPieces.size() - first);
    std::string text;
    for (size_t i = random.Bits() % 2000; i > 0; --i)
      text += kPieces[first + random.Bits() % kinds];
    const size_t most = kLeastPassageBytes + random.Bits() % 500;
    const char* covered = text.data();
    const std::vector<std::string_view> passages = SplitPassages(text, most);
    for (const std::string_view passage : passages) {
      ASSERT_TRUE(IsUtf8(passage));
      ASSERT_LE(passage.size(), most);
      ASSERT_LE(passage.begin(), covered);
      covered = std::max(covered, passage.end());
    }
    EXPECT_EQ(covered, text.data() + text.size());
    EXPECT_LE(passages.size(), 1 + 8 * text.size() / most);
  }
}

// Stored vectors are numbered by these cuts.
TEST(Passages, AreCutAtTheBestBoundary) {
  EXPECT_THAT(SplitPassages("", 64), ElementsAre(""));
  EXPECT_THAT(
      SplitPassages("A first paragraph of it.\n\nThen one sentence. Then another. And more.", 64),
      ElementsAre("A first paragraph of it.\n\n", "Then one sentence. Then another. And more."));
  EXPECT_THAT(
      SplitPassages("One sentence ends here. Some, e.g. this one, go on for a while longer.", 64),
      ElementsAre("One sentence ends here. ", "Some, e.g. this one, go on for a while longer."));
  EXPECT_THAT(
      SplitPassages("one two three four five six seven eight nine ten eleven twelve thirteen", 64),
      ElementsAre("one two three four five six seven ",
                  "six seven eight nine ten eleven twelve thirteen"));
}

}  // namespace
}  // namespace lowdim
