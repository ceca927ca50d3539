// The contract of BlobStore. Another implementation joins the list at the end.
#include "server/store/folder_blob_store.h"
#include "tests/support/status.h"
#include "tests/support/temp_folder.h"

namespace lowdim::server {
namespace {

using test::FailsWith;
using test::Must;
using OpenBlobStore = StatusOr<std::unique_ptr<BlobStore>> (*)(const std::filesystem::path&);

class BlobStoreContract : public testing::TestWithParam<OpenBlobStore> {
 protected:
  std::unique_ptr<BlobWriter> Write(const std::string& name, const std::string& text) {
    std::unique_ptr<BlobWriter> writer = Must(blobs_->Create(name));
    Must(writer->Append(std::as_bytes(std::span(text))));
    return writer;
  }

  test::TempFolder folder_;
  std::unique_ptr<BlobStore> blobs_ = Must(GetParam()(folder_.path()));
};

TEST_P(BlobStoreContract, ABlobAppearsWholeAtCommitAndOutlivesTheStore) {
  const auto writer = Write("a", std::string(9 << 20, 'x'));
  Must(writer->Append(std::as_bytes(std::span("yz", 2))));
  EXPECT_THAT(blobs_->Open("a"), FailsWith(StatusCode::kNotFound, ""));
  Must(writer->Commit());

  const auto source = Must(Must(GetParam()(folder_.path()))->Open("a"));
  ASSERT_EQ(source->size(), (9 << 20) + 2);
  std::string tail(4, ' ');
  Must(source->ReadAt(source->size() - 4, std::as_writable_bytes(std::span(tail))));
  EXPECT_EQ(tail, "xxyz");
}

TEST_P(BlobStoreContract, AbandonedAndDeletedBlobsLeaveNothing) {
  Write("abandoned", "text");
  Must(Write("deleted", "text")->Commit());
  const auto interrupted = Write("interrupted", "text");
  for (const char* name : {"deleted", "interrupted", "never written"}) Must(blobs_->Delete(name));
  EXPECT_THAT(blobs_->Open("deleted"), FailsWith(StatusCode::kNotFound, ""));
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path()));
}

INSTANTIATE_TEST_SUITE_P(Stores, BlobStoreContract, testing::Values(OpenFolderBlobStore),
                         [](const auto&) { return "Folder"; });

}  // namespace
}  // namespace lowdim::server
