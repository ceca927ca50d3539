#include <atomic>

#include "tests/server/live_server.h"

namespace lowdim::test {
namespace {

using testing::ElementsAre;

class DocumentsCall : public LiveServer {
 protected:
  DocumentsCall() {
    Must(SendFit({"header {model_id: 'm' wait: true}", kFourRows, "commit {rows: 4}"}));
  }

  StatusOr<v1::UpsertResponse> Upsert(const std::string& records) {
    return Call(&Stub::Upsert, "model_id: 'm' " + records);
  }

  std::vector<std::string> List(const std::string& request = "") {
    std::vector<std::string> ids;
    Must(client_->ListDocuments(Parse<v1::ListDocumentsRequest>("model_id: 'm' " + request),
                                [&](const auto& page) {
                                  for (const v1::Document& document : page.documents())
                                    ids.push_back(document.id());
                                }));
    return ids;
  }
};

TEST_F(DocumentsCall, AnUpsertReplacesTheWholeDocument) {
  Must(Upsert(
      "records {id: 'a' label: 'x' vector: [9, 9] metadata {key: 'n' value {int_value: 1}}}"));
  const v1::UpsertResponse reply =
      Must(Upsert("records {id: 'a' vector: [1, 0]} records {id: 'b' vector: [5, 5]}"));
  EXPECT_EQ(reply.replaced(), 1);
  EXPECT_EQ(reply.documents(), 6);
  const auto got = Must(Call(&Stub::GetDocuments, "model_id: 'm' ids: ['a', 'nobody', '1']"));
  EXPECT_THAT(got.missing_ids(), ElementsAre("nobody"));
  EXPECT_EQ(got.documents(0).label(), "");
  EXPECT_TRUE(got.documents(0).metadata().empty());
  EXPECT_THAT(got.documents(0).coordinates(),
              testing::ElementsAreArray(got.documents(1).coordinates()));
  EXPECT_EQ(Must(client_->GetModel("m")).drift().added(), 2);
}

TEST_F(DocumentsCall, ABadWriteChangesNothing) {
  const std::string good = "records {id: 'a' vector: [1, 1]} ";
  EXPECT_THAT(Upsert(good + "records {vector: [1, 1]}"), IsInvalid("records[1].id"));
  EXPECT_THAT(Upsert(good + good), IsInvalid("records[1]"));
  EXPECT_THAT(Upsert(good + "records {id: 'b' vector: [1, inf]}"), IsInvalid("finite"));
  EXPECT_THAT(Call(&Stub::Delete, "model_id: 'm'"), IsInvalid("either ids or filter"));
  EXPECT_THAT(Call(&Stub::Delete, "model_id: 'm' filter {}"), IsInvalid("filter is empty"));
  EXPECT_THAT(Call(&Stub::Delete, "model_id: 'm' filter {all_of {}}"),
              IsInvalid("filters is empty"));
  EXPECT_THAT(
      Call(&Stub::Delete, "model_id: 'm' filter {none_of {filters {is_in {field: 'year'}}}}"),
      IsInvalid("filter.none_of.filters[0].is_in.field"));
  EXPECT_THAT(List(), ElementsAre("0", "1", "2", "3"));
}

TEST_F(DocumentsCall, PagesAndDeletesFollowAFilter) {
  Must(Upsert(
      R"(records {id: '10' label: 'x' vector: [1, 1]} records {id: 'é' label: 'x' vector: [1, 2]}
                 records {id: '2' label: 'x' vector: [1, 3]})"));
  const std::string filter = "filter {equals {field: 'label' value {string_value: 'x'}}}";
  EXPECT_THAT(List("page_size: 2"), ElementsAre("0", "1", "10", "2", "3", "é"));
  EXPECT_THAT(List("page_size: 1 " + filter), ElementsAre("10", "2", "é"));
  EXPECT_EQ(Must(Call(&Stub::Search, "model_id: 'm' top: 99 records {vector: [0, 0]} " + filter))
                .results(0)
                .hits_size(),
            3);
  EXPECT_EQ(Must(Call(&Stub::Delete, "model_id: 'm' " + filter)).deleted(), 3);
  Restart();
  EXPECT_THAT(List(), ElementsAre("0", "1", "3"));
}

TEST_F(DocumentsCall, AModelWithNoDocumentsStillAnswers) {
  EXPECT_EQ(
      Must(Call(&Stub::Delete, "model_id: 'm' ids: ['0', '1', '2', '3', '3', '4']")).deleted(), 4);
  EXPECT_EQ(
      Must(Call(&Stub::Search, "model_id: 'm' records {vector: [0, 0]}")).results(0).hits_size(),
      0);
  EXPECT_THAT(Refit("model_id: 'm'"), IsInvalid("needs documents"));
  EXPECT_EQ(Must(Import("model_id: 'copy'", Export("m"))).documents(), 0);
  EXPECT_EQ(Must(Call(&Stub::Embed, "model_id: 'copy' records {vector: [0, 0]}"))
                .coordinates(0)
                .values_size(),
            2);
}

TEST_F(DocumentsCall, EveryWriterSeesItsOwnWritesThroughCompactionsAndRefits) {
  options_.compact_after = 20;
  Restart();
  constexpr int kWrites = 150;
  std::atomic<int> writing = 3;
  const auto write = [&](int writer) {
    for (int i = 0; i < kWrites; ++i) {
      const std::string id = fmt::format("{}-{}", writer, i);
      const std::string vector = fmt::format("vector: [{}, {}]", writer + 10, i);
      Must(Upsert(fmt::format("records {{id: '{}' {}}}", id, vector)));
      const auto found = Must(
          Call(&Stub::Search, "model_id: 'm' mode: SEARCH_MODE_INPUT records {" + vector + "}"));
      EXPECT_EQ(found.results(0).hits(0).id(), id);
    }
    --writing;
  };
  const std::array<std::jthread, 3> writers = {std::jthread(write, 0), std::jthread(write, 1),
                                               std::jthread(write, 2)};
  for (int round = 0; writing > 0; ++round) {
    Must(Refit(round % 3 == 2 ? "model_id: 'm' purge: true" : "model_id: 'm'"));
  }
  Restart();
  EXPECT_EQ(List().size(), 4 + 3 * kWrites);
}

}  // namespace
}  // namespace lowdim::test
