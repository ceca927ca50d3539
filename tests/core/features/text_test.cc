#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "core/features/text/text_featurizer.h"
#include "core/features/text/vocabulary.h"
#include "tests/support/models.h"

namespace lowdim::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::FloatEq;
using Counts = std::map<std::string, size_t>;

Counts TermsOf(std::string_view text, const std::string& options = "") {
  TermNames names;
  Counts counts;
  for (const auto& [term, count] :
       Analyzer(Resolve(Options<v1::TextOptions>(options))).Count(text, &names))
    counts[names[term]] = count;
  return counts;
}

TEST(Analyzer, StemsAndDropsOnlyWhatItIsToldTo) {
  EXPECT_EQ(TermsOf("runner's 2 dogs, not running; dog runs B52!"),
            (Counts{{"runner", 1}, {"2", 1}, {"dog", 2}, {"not", 1}, {"run", 2}, {"b52", 1}}));
  EXPECT_EQ(TermsOf("2 dogs B52", "numbers: false"), (Counts{{"dog", 1}, {"b52", 1}}));
  EXPECT_EQ(TermsOf("The dogs and cats", "stem: false stop_words {values: 'CATS'}"),
            (Counts{{"the", 1}, {"dogs", 1}, {"and", 1}}));
  EXPECT_EQ(TermsOf("Häuser Haus", "language: 'German'"), (Counts{{"haus", 2}}));
}

TEST(Analyzer, IgnoresNormalFormLetterCaseAndLineEndings) {
  const Counts expected = TermsOf("café straße\noffice ångström's σοφός");
  EXPECT_EQ(expected.size(), 8);  // Three of them also without their accents.
  for (const char* text : {"cafe\u0301 straße\r\noffice a\u030Angstro\u0308m's σοφο\u0301ς",
                           "CAFÉ STRASSE\rOFFICE \u212BNGSTRÖM’S ΣΟΦΌΣ",
                           "\uFEFFｃａｆé\u00A0stra\u00ADße\u2028oﬃce ångström's σοφός\n"}) {
    EXPECT_EQ(TermsOf(text), expected) << text;
  }
  EXPECT_EQ(TermsOf("ISPARTA İZMİR", "language: 'turkish'"),
            TermsOf("ısparta izmir", "language: 'turkish'"));
}

TEST(Analyzer, FindsWordsInChineseWhateverTheLanguage) {
  const Counts expected = {{"我们", 1}, {"喜欢", 1}, {"北京", 1}, {"nba", 1}};
  EXPECT_EQ(TermsOf("我们喜欢北京，ＮＢＡ。", "language: 'chinese'"), expected);
  EXPECT_EQ(TermsOf("我们喜欢北京NBA"), expected);
}

TEST(TextFeaturizer, WeighsTheMostFrequentTerms) {
  const InputList texts = Texts({"pear pear fig", "pear kiwi", "plum fig pear"});
  const auto weigh = [&](const std::string& weighting) {
    std::vector<TermCounts> terms;
    const auto options =
        Resolve(Options<v1::TextOptions>("vocabulary_size: 3 weighting: " + weighting));
    const Analyzer analyzer(options);
    const auto featurizer =
        Must(TextFeaturizer::Fit(texts, analyzer, options, Metric::kEuclidean, terms, {}));
    EXPECT_THAT(featurizer->names(), ElementsAre("pear", "fig", "kiwi"));
    const std::string text = "kiwi plum pear kiwi";
    Features features{.terms = analyzer.Count(text)};
    Must(featurizer->Apply(Input(text), features));
    return features.sparse;
  };
  EXPECT_THAT(weigh("TERM_WEIGHTING_COUNTS"), ElementsAre(FieldsAre(0, 1), FieldsAre(2, 2)));
  EXPECT_THAT(
      weigh("TERM_WEIGHTING_TF_IDF"),
      ElementsAre(FieldsAre(0, 1), FieldsAre(2, FloatEq(std::pow(1 + std::numbers::ln2, 2)))));
}

TEST(TextModel, KeepsATextWithNoKnownWordOutOfTheMapAndFindsItByItsWords) {
  std::vector<std::string> texts = RandomTexts(100, 1);
  texts.insert(texts.end(), {"", "the 42", "zebra"});
  const FittedModel fitted = Must(FitModel(
      Numbered(Texts(texts)),
      {.features = {.text = Options<v1::TextOptions>("vocabulary_size: 60")}}, Parallel()));
  EXPECT_EQ(fitted.report.unplaced_rows, 3);
  EXPECT_THAT(fitted.report.warnings, Warns("no word of the vocabulary"));
  const Model& model = fitted.model;
  EXPECT_EQ(model.corpus().size(), 103);
  EXPECT_EQ(Must(model.Search(Input(texts[0]), 999, SearchMode::kEmbedding)).size(), 100);
  EXPECT_THAT(model.map().Embed(Input("zebras")),
              FailsWith(StatusCode::kFailedPrecondition, "word"));
  for (const SearchMode mode : {SearchMode::kInput, SearchMode::kHybrid}) {
    EXPECT_THAT(IdsOf(Must(model.Search(Input("zebras"), 9, mode))), ElementsAre("102"));
    EXPECT_THAT(model.Search(Input("okapi"), 9, mode),
                FailsWith(StatusCode::kFailedPrecondition, "word"));
  }
}

// It knows nothing of words.
class ByLength final : public Featurizer {
 public:
  InputKind kind() const override { return InputKind::kText; }
  FeatureTraits traits() const override { return {}; }
  Metric metric() const override { return Metric::kEuclidean; }
  size_t size() const override { return 2; }
  Status Apply(Input input, Features& features) const override {
    features.dense = {static_cast<float>(input.bytes().size()), 1};
    return OkStatus();
  }
  void Invert(std::vector<float>& /*features*/) const override {}
  void Save(SectionWriter& /*writer*/) const override {}
};

TEST(TextModel, RanksByBm25WhateverTheFeaturizer) {
  const std::vector<std::string> texts = RandomTexts(100, 1);
  const Model usual = Must(FitModel(Numbered(Texts(texts)), {}, Parallel())).model;
  const Model dense = MustFit(Gaussian(20, 2, 1).view(), {.method = v1::PcaOptions()}).model;
  const Map::Parts& parts = dense.map().parts();
  const Extractor extractor{usual.map().parts().extractor.analyzer, std::make_shared<ByLength>()};
  const Map map(
      {extractor, parts.rows, parts.index, parts.reducer->RestrictedTo({*parts.index, {}, {}})},
      RulesFor(extractor, 2, Metric::kEuclidean, dense.map().rules()->coder, false));
  Placements none{.coordinates = {0, 2}};
  Must(none.SetRows(std::vector<FeatureRow>(), *map.rules(), nullptr));
  const Corpus corpus = Must(Corpus(map.rules(), std::move(none))
                                 .With(Must(map.Place(Numbered(Texts(texts)), {})).segment));
  for (const std::string& query : RandomTexts(10, 2)) {
    const Probe probe = Must(map.ProbeFor(Input(query), SearchMode::kInput));
    EXPECT_EQ(IdsOf(Must(Rank(
                  Selection(corpus), probe,
                  {.mode = SearchMode::kRelevance, .count = 5, .vector_weight = 0, .spread = 0}))),
              IdsOf(Must(usual.Search(Input(query), 5))));
  }
}

TEST(TextModel, RefusesTextsWithNoWordsAtAll) {
  EXPECT_THAT(FitModel(Numbered(Texts({"?", "...", "of", "the"})), {}, {}), IsInvalid("word"));
}

TEST(Vocabulary, IsThatOfAPlainCountThoughMostNamesAreNotNoted) {
  InputList texts(InputKind::kText);
  std::map<std::string, int> counts;
  for (int text = 0; text < 3; ++text) {
    std::string words;
    // The first text has more names than are noted, and the frequent words come only after it.
    for (int i = 0; i < (text == 0 ? 51'000 : 500); ++i) {
      const std::string word = fmt::format("w{}", text == 0 ? 999'999 - i : i * i % 701);
      ++counts[word];
      words += word + ' ';
    }
    texts.Add(Input(words));
  }
  std::vector<std::pair<int, std::string>> expected;
  expected.reserve(counts.size());
  for (const auto& [word, count] : counts) expected.emplace_back(-count, word);
  std::ranges::sort(expected);
  std::vector<TermCounts> terms;
  const auto chosen =
      Must(ChooseVocabulary(texts, Analyzer(Resolve(v1::TextOptions())), 400, terms, {}, {}));
  ASSERT_EQ(chosen.size(), 400);
  for (size_t i = 0; i < chosen.size(); ++i) EXPECT_EQ(chosen[i].name, expected[i].second);
}

}  // namespace
}  // namespace lowdim::test
