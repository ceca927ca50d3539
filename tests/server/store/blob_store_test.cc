// The contract of BlobStore, for either kind; see NewStore.
#include "server/store/store.h"
#include "tests/support/stores.h"
#include "tests/support/temp_folder.h"

namespace lowdim::server {
namespace {

using test::FailsWith;
using test::Must;

class BlobStoreContract : public testing::Test {
 protected:
  std::unique_ptr<BlobStore> Open() const {
    return Must(OpenStore(options_, Purpose::kServe)).blobs;
  }

  std::unique_ptr<BlobWriter> Write(const std::string& name, const std::string& text) {
    std::unique_ptr<BlobWriter> writer = Must(blobs_->Create(name));
    Must(writer->Append(std::as_bytes(std::span(text))));
    return writer;
  }

  test::TempFolder folder_;
  StoreOptions options_ = test::NewStore(folder_.path());
  std::unique_ptr<BlobStore> blobs_ = Open();
};

TEST_F(BlobStoreContract, ABlobAppearsWholeAtCommitAndOutlivesTheStore) {
  const auto writer = Write("a", std::string(9 << 20, 'x'));
  Must(writer->Append(std::as_bytes(std::span("yz", 2))));
  EXPECT_THAT(blobs_->Open("a"), FailsWith(StatusCode::kNotFound, ""));
  Must(writer->Commit());

  const auto source = Must(Open()->Open("a"));
  ASSERT_EQ(source->size(), (9 << 20) + 2);
  std::string tail(4, ' ');
  Must(source->ReadAt(source->size() - 4, std::as_writable_bytes(std::span(tail))));
  EXPECT_EQ(tail, "xxyz");
}

TEST_F(BlobStoreContract, AbandonedAndDeletedBlobsLeaveNothing) {
  Write("abandoned", "text");
  Must(Write("deleted", "text")->Commit());
  const auto interrupted = Write("interrupted", "text");
  for (const char* name : {"deleted", "interrupted", "never-written"}) Must(blobs_->Delete(name));
  EXPECT_THAT(blobs_->Open("deleted"), FailsWith(StatusCode::kNotFound, ""));
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder_.path()))
    EXPECT_THAT(file.path().stem(), testing::AnyOf("lock", "catalog", "blobs", "store-id"));
}

TEST_F(BlobStoreContract, AnOpenBlobOutlivesItsDeletionAndOneMayBeEmpty) {
  Must(Write("a", "text")->Commit());
  Must(Write("empty", "")->Commit());
  const auto source = Must(blobs_->Open("a"));
  Must(blobs_->Delete("a"));
  std::string text(4, ' ');
  Must(source->ReadAt(0, std::as_writable_bytes(std::span(text))));
  EXPECT_EQ(text, "text");
  EXPECT_EQ(Must(blobs_->Open("empty"))->size(), 0);
}

}  // namespace
}  // namespace lowdim::server
