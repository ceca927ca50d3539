#include <cstring>
#include <random>

#include "core/io/format.h"
#include "tests/support/memory_file.h"
#include "tests/support/models.h"

namespace lowdim::test {
namespace {

// With every kind of section: two graphs, byte rows, copies and each type of metadata.
class ModelFile : public testing::Test {
 protected:
  ModelFile() {
    Dataset dataset = Numbered(Stacked(rows_.view(), rows_.view().Slice(0, 5)).view());
    dataset.documents[0].metadata = metadata_;
    const ModelSpec spec{
        .dim = 3, .max_training_rows = 150, .neighbor_search = NeighborSearch::kHnsw};
    model_ = Must(FitModel(std::move(dataset), spec, {})).model;
    Must(model_->Save(file_));
  }

  const Matrix<float> rows_ = LowRank(200, 8, 48, 1);
  const Matrix<float> queries_ = LowRank(10, 8, 48, 2);
  const std::map<std::string, MetadataValue> metadata_ = {
      {"text", "é"},
      {"integer", INT64_MIN},
      {"real", 0.1},
      {"flag", true},
      {"list", std::vector<std::string>{"a", ""}}};
  std::unique_ptr<Model> model_;
  MemoryFile file_;
};

TEST_F(ModelFile, LoadsToTheSameAnswersAndTheSameBytes) {
  const std::unique_ptr<Model> loaded = Must(Model::Load(file_));
  EXPECT_TRUE(std::ranges::equal(EmbedAll(*loaded, queries_.view()).values(),
                                 EmbedAll(*model_, queries_.view()).values()));
  EXPECT_EQ(IdsOf(Must(loaded->Search(queries_[0], 9, SearchMode::kInput))),
            IdsOf(Must(model_->Search(queries_[0], 9, SearchMode::kInput))));
  EXPECT_EQ(Must(loaded->Classify(rows_[0], {})).nearest.document->metadata, metadata_);
  MemoryFile again;
  Must(loaded->Save(again));
  EXPECT_TRUE(again.bytes == file_.bytes);
}

TEST_F(ModelFile, AChangedByteOrACutIsDataLoss) {
  std::mt19937 engine(1);
  for (int trial = 0; trial < 200; ++trial) {
    MemoryFile damaged = file_;
    const size_t at = engine() % damaged.size();
    damaged.bytes[at] ^= static_cast<std::byte>(1 << engine() % 8);
    if (trial % 4 == 0) damaged.bytes.resize(at);
    EXPECT_EQ(Model::Load(damaged).status().code(), StatusCode::kDataLoss) << at;
  }
}

// Checksums catch accidents. Lengths and indices must be safe without them, as the sanitizers
// check.
TEST_F(ModelFile, WrongContentWithGoodChecksumsIsRefusedOrHarmless) {
  std::mt19937 engine(1);
  size_t refused = 0;
  format::SectionHeader header;
  for (size_t offset = 64; offset < file_.size();) {
    std::memcpy(&header, &file_.bytes[offset], sizeof(header));
    const size_t size = header.rows * header.row_bytes;
    for (int trial = 0; trial < 20 && size > 0; ++trial) {
      MemoryFile forged = file_;
      const std::span<std::byte> payload = std::span(forged.bytes).subspan(offset + 64, size);
      payload[engine() % size] = static_cast<std::byte>(engine());
      header.payload_checksum = format::Checksum(payload);
      header.header_checksum = format::HeaderChecksum(header, offset);
      std::memcpy(&forged.bytes[offset], &header, sizeof(header));
      const StatusOr<std::unique_ptr<Model>> model = Model::Load(forged);
      if (!model.ok()) {
        EXPECT_THAT(model.status().code(),
                    testing::AnyOf(StatusCode::kDataLoss, StatusCode::kFailedPrecondition));
        ++refused;
        continue;
      }
      (*model)->Classify(queries_[0], {}).IgnoreError();
      (*model)->Search(queries_[0], 5, SearchMode::kInput).IgnoreError();
    }
    offset += 64 + size + format::PaddingAfter(size);
  }
  EXPECT_GT(refused, 150);
}

}  // namespace
}  // namespace lowdim::test
