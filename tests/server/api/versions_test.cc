#include <fstream>
#include <random>

#include "tests/server/live_server.h"

namespace lowdim::test {
namespace {

class VersionsCall : public LiveServer {
 protected:
  VersionsCall() { Must(FitTexts("model_id: 'm' spec {dim: 3 lle {neighbors: 7}}", texts_)); }

  void Upsert(const std::string& prefix, const std::vector<std::string>& texts) {
    Must(client_->Upsert("m", {.records = TextRecords(texts, prefix)}));
  }

  int DimOf(const std::string& version) {
    const auto request = Parse<v1::EmbedRequest>("model_id: 'm' " + version);
    return Must(client_->Embed(request, {.records = TextRecords({texts_[0]})}))
        .coordinates(0)
        .values_size();
  }

  std::vector<std::filesystem::path> FilesWith(const std::string& text) const {
    std::vector<std::filesystem::path> found;
    for (const auto& file : std::filesystem::recursive_directory_iterator(folder_.path())) {
      std::ostringstream bytes;
      if (file.is_regular_file()) bytes << std::ifstream(file.path()).rdbuf();
      if (bytes.str().find(text) != std::string::npos) found.push_back(file.path());
    }
    return found;
  }

  const std::vector<std::string> texts_ = RandomTexts(80, 1);
};

TEST_F(VersionsCall, ARefitKeepsTheSettingsThatItDoesNotName) {
  EXPECT_EQ(Must(Refit("model_id: 'm' spec {dim: 4}")).report().spec().lle().neighbors(), 7);
  EXPECT_EQ(DimOf(""), 4);
  EXPECT_EQ(DimOf("version: 1"), 3);
  EXPECT_EQ(Must(Refit("model_id: 'm' reset_spec: true keep_inactive: true"))
                .report()
                .spec()
                .lle()
                .neighbors(),
            12);
  EXPECT_THAT(Refit("model_id: 'm' spec {dim: 80}"), IsInvalid("spec.dim"));
  EXPECT_EQ(DimOf(""), 4);
  EXPECT_EQ(Must(client_->GetModel("m")).versions_size(), 3);
}

TEST_F(VersionsCall, AnOlderVersionComesBackWithTheDocumentsAsTheyAreNow) {
  Must(Refit("model_id: 'm'"));
  Upsert("new", {texts_[5] + "okapi"});
  EXPECT_THAT(client_->DeleteVersion("m", 2), FailsWith(StatusCode::kFailedPrecondition, "active"));
  Must(client_->ActivateVersion("m", 1));
  Must(client_->DeleteVersion("m", 2));
  EXPECT_THAT(client_->ActivateVersion("m", 2), FailsWith(StatusCode::kNotFound, "version 2"));
  const auto found = Must(Call(&Stub::Search, "model_id: 'm' document_ids: '5'"));
  EXPECT_EQ(found.version(), 1);
  EXPECT_EQ(found.results(0).hits(0).id(), "new0");
}

TEST_F(VersionsCall, AReplacementThatWouldLoseWritesMustSaySo) {
  const std::string file = Export("m");
  Upsert("new", {"okapi"});
  const auto refused = FailsWith(StatusCode::kFailedPrecondition, "discard_documents");
  EXPECT_THAT(FitTexts("model_id: 'm' replace: true", texts_), refused);
  EXPECT_THAT(Import("model_id: 'm' replace: true", file), refused);
  EXPECT_THAT(Import("model_id: 'm'", file), FailsWith(StatusCode::kAlreadyExists, ""));
  Must(FitTexts("model_id: 'm' replace: true discard_documents: true", texts_));
  EXPECT_EQ(Must(client_->GetModel("m")).documents(), texts_.size());
}

TEST_F(VersionsCall, ADamagedExportStoresNothing) {
  const std::string file = Export("m");
  std::mt19937 engine(1);
  for (int trial = 0; trial < 30; ++trial) {
    std::string damaged = file;
    const size_t at = engine() % file.size();
    damaged[at] ^= 1;
    if (trial % 3 == 0) damaged.resize(at);
    EXPECT_THAT(Import("model_id: 'copy'", damaged), IsInvalid("")) << at;
  }
  EXPECT_EQ(Must(client_->ListModels()).size(), 1);
  EXPECT_TRUE(Eventually([&] { return Blobs().size() == 2; }));
}

// One secret was fitted with, one was compacted into files, one is only in the log, and one was
// overwritten.
TEST_F(VersionsCall, AfterAPurgeNoFileHoldsADeletedText) {
  options_.compact_after = 1;
  Restart();
  Upsert("fitted", {"xyzzya " + texts_[0]});
  Must(Refit("model_id: 'm'"));
  Upsert("compacted", {"xyzzyb " + texts_[1]});
  Upsert("filler", RandomTexts(100, 2));
  ASSERT_TRUE(Eventually([&] { return FilesWith("xyzzyb").size() > 1; }));
  Upsert("logged", {"xyzzyc " + std::string(20'000, 'x') + " xyzzyc"});
  Upsert("replaced", {"xyzzyd"});
  Upsert("replaced", {"plugh"});
  Must(Call(&Stub::Delete, "model_id: 'm' ids: ['fitted0', 'compacted0', 'logged0']"));
  for (const char* secret : {"xyzzya", "xyzzyb", "xyzzyc", "xyzzyd"})
    EXPECT_FALSE(FilesWith(secret).empty());

  Must(Refit("model_id: 'm' purge: true"));
  EXPECT_THAT(FilesWith("xyzzy"), testing::IsEmpty());
  EXPECT_THAT(FilesWith("logged0"), testing::IsEmpty());
  EXPECT_FALSE(FilesWith("plugh").empty());
  EXPECT_EQ(Must(client_->GetModel("m")).versions_size(), 1);
}

}  // namespace
}  // namespace lowdim::test
