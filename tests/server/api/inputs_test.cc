// Sparse vectors, texts and images over the wire. Image formats are tested against Pillow, in e2e.
#include "tests/server/live_server.h"

namespace lowdim::test {
namespace {

using InputsCall = LiveServer;

TEST_F(InputsCall, SparseIndicesComeInAnyOrderEachOnce) {
  Must(SendFit({"header {model_id: 'm' wait: true}", R"(batch {
      records {sparse {indices: [900, 2] values: [1, 2]}} records {sparse {indices: 2 values: 5}}
      records {sparse {}} records {sparse {indices: 7 values: -1}}})",
                "commit {rows: 4}"}));
  const auto search = [&](const std::string& sparse) {
    return Call(&Stub::Search,
                "model_id: 'm' mode: SEARCH_MODE_INPUT records {sparse {" + sparse + "}}");
  };
  const v1::Hit hit = Must(search("indices: [2, 5, 900] values: [2, 0, 1]")).results(0).hits(0);
  EXPECT_EQ(hit.id(), "0");
  EXPECT_EQ(hit.distance(), 0);
  EXPECT_THAT(search("indices: [2, 2] values: [1, 1]"), IsInvalid("the index 2 comes twice"));
  EXPECT_THAT(search("indices: [2, 3] values: 1"), IsInvalid("2 indices and 1 values"));
  EXPECT_THAT(search("indices: 2 values: nan"), IsInvalid("finite"));
  EXPECT_THAT(search("indices: 4294967295 values: 1"), IsInvalid("--max-features"));
}

TEST_F(InputsCall, AModelTakesOneKindAndOnlyThatKindsOptions) {
  Must(FitTexts("model_id: 'm'", RandomTexts(30, 1)));
  EXPECT_THAT(Call(&Stub::Embed, "model_id: 'm' records {vector: 1}"),
              IsInvalid("this model takes text"));
  EXPECT_THAT(Call(&Stub::Embed, "model_id: 'm' records {text: 'a' vector: 1}"),
              IsInvalid("only if its first document had both"));
  EXPECT_THAT(Fit("model_id: 'v' spec {text {}}", Gaussian(9, 2, 1)), IsInvalid("spec.text"));
  EXPECT_THAT(FitTexts("model_id: 't' spec {text {language: 'elvish'}}", RandomTexts(9, 1)),
              IsInvalid("german"));
  EXPECT_THAT(FitTexts("model_id: 't'", {std::string((1 << 20) + 1, 'a')}),
              IsInvalid("--max-text-bytes"));
}

TEST_F(InputsCall, ATextWithNoKnownWordSpoilsOnlyItsOwnRow) {
  const std::vector<std::string> texts = RandomTexts(30, 1);
  Must(FitTexts("model_id: 'm' spec {codes {bits: 9}}", texts));
  const v1::EmbedResponse reply =
      Must(client_->Embed(Parse<v1::EmbedRequest>("model_id: 'm' codes: true"),
                          {.records = TextRecords({texts[0], "okapi", texts[1]})}));
  ASSERT_EQ(reply.row_errors_size(), 1);
  EXPECT_EQ(reply.row_errors(0).row(), 1);
  EXPECT_EQ(reply.coordinates(1).values_size(), 0);
  EXPECT_EQ(reply.coordinates(2).values_size(), 2);
  EXPECT_THAT(reply.codes(), testing::ElementsAre(testing::SizeIs(2), "", testing::SizeIs(2)));
}

}  // namespace
}  // namespace lowdim::test
