#include "core/base/groups.h"
#include "core/retrieval/classifier.h"
#include "core/retrieval/corpus.h"
#include "tests/support/models.h"

namespace lowdim::test {
namespace {

using testing::DoubleEq;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;
using Point = std::vector<float>;

// On a line: z and b at -1, c at 1, the unlabelled u at 0.25, d at 2 and e at 4. x has no place.
Corpus Example(Metric metric = Metric::kEuclidean) {
  return {{{"z", "cat"},
           {"b", "dog"},
           {"c", "cat"},
           {"u", ""},
           {"d", "dog"},
           {"e", "dog"},
           {"x", "owl"}},
          {0, 0, 1, 2, 3, 4, kNone},
          FromRows({{-1, 0}, {1, 0}, {0.25, 0}, {2, 0}, {4, 0}}),
          metric};
}

TEST(Corpus, RanksByDistanceThenIdAndMayGiveAShorterList) {
  const Corpus corpus = Example();
  EXPECT_THAT(IdsOf(corpus.Nearest(Point{0, 0}, 3, Ranking::kTop)), ElementsAre("u", "b", "c"));
  const std::vector<Hit> all = corpus.Nearest(Point{0, 0}, 100, Ranking::kTop);
  EXPECT_THAT(IdsOf(all), ElementsAre("u", "b", "c", "z", "d", "e"));
  EXPECT_EQ(all.back().distance, 4);
  EXPECT_EQ(all.back().score, 0.2);
}

TEST(Corpus, CosineDistanceIsOneMinusCosineAndOneToTheOrigin) {
  const Corpus corpus({{"a"}, {"b"}, {"o"}}, {0, 1, 2}, FromRows({{30, 40}, {-1, 0}, {0, 0}}),
                      Metric::kCosine);
  EXPECT_THAT(
      corpus.Nearest(Point{2, 0}, 3, Ranking::kTop),
      ElementsAre(FieldsAre(&corpus.documents()[0], DoubleNear(0.4, 1e-6), DoubleNear(0.6, 1e-6)),
                  FieldsAre(&corpus.documents()[2], 1, 0),
                  FieldsAre(&corpus.documents()[1], 2, -1)));
}

TEST(Classifier, EquidistantLabelledDocumentsVote) {
  const Corpus corpus = Example();
  const Classification result = Classifier(corpus).Classify(Point{0, 0}, {});
  EXPECT_EQ(result.label, "cat");
  EXPECT_THAT(result.scores,
              ElementsAre(FieldsAre("cat", DoubleEq(2. / 3)), FieldsAre("dog", DoubleEq(1. / 3))));
  EXPECT_EQ(result.nearest.document->id, "b");
  EXPECT_EQ(Classifier(corpus).Classify(Point{-1, 0}, {}).label,
            "dog");  // An even vote: b before z.
}

TEST(Classifier, VotesWeighOneOverDistanceAndAnExactMatchTakesAll) {
  const Corpus corpus = Example();
  const ClassifyOptions vote{.kind = ClassifierKind::kVote, .voters = 3};
  EXPECT_THAT(Classifier(corpus).Classify(Point{3, 0}, vote).scores,
              ElementsAre(FieldsAre("dog", DoubleEq(0.8)), FieldsAre("cat", DoubleEq(0.2))));
  EXPECT_THAT(Classifier(corpus).Classify(Point{1, 0}, vote).scores[0], FieldsAre("cat", 1));
}

TEST(Classifier, ClassMeansLeaveOutDocumentsWithNoPlace) {
  const Corpus corpus = Example();  // The cats' mean is 0, and the dogs' is 5/3.
  const Classification result =
      Classifier(corpus).Classify(Point{1, 0}, {.kind = ClassifierKind::kClassMean});
  EXPECT_THAT(result.scores, ElementsAre(FieldsAre("dog", DoubleNear(0.6, 1e-6)),
                                         FieldsAre("cat", DoubleNear(0.4, 1e-6))));
  EXPECT_EQ(result.nearest.document->id, "c");
}

TEST(Classifier, GivesNoLabelBeyondTheMaximumDistance) {
  const Corpus corpus = Example();
  EXPECT_EQ(Classifier(corpus).Classify(Point{6, 0}, {.max_distance = 2}).label, "dog");
  EXPECT_EQ(Classifier(corpus).Classify(Point{6, 0}, {.max_distance = 1.9}).label, "");
}

}  // namespace
}  // namespace lowdim::test
