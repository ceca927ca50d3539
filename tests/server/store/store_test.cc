#include "server/store/store.h"

#include "server/store/sqlite.h"
#include "tests/support/status.h"
#include "tests/support/temp_folder.h"

namespace lowdim::server {
namespace {

using test::FailsWith;
using test::Must;

TEST(EmbeddedStore, HasOneUserAtATime) {
  const test::TempFolder folder;
  const Store store = Must(OpenEmbeddedStore(folder.path() / "new/folder/"));
  EXPECT_THAT(OpenEmbeddedStore(folder.path() / "new/folder"),
              FailsWith(StatusCode::kFailedPrecondition, "another server"));
}

TEST(EmbeddedStore, RefusesFilesOfAnotherCatalog) {
  const test::TempFolder folder;
  Must(OpenEmbeddedStore(folder.path()));
  std::filesystem::remove(folder.path() / "catalog.sqlite");
  EXPECT_THAT(OpenEmbeddedStore(folder.path()),
              FailsWith(StatusCode::kFailedPrecondition, "another catalog"));
}

TEST(EmbeddedStore, RefusesACatalogOfANewerRelease) {
  const test::TempFolder folder;
  Must(OpenEmbeddedStore(folder.path()));
  Must(
      Must(Sqlite::Open(folder.path() / "catalog.sqlite"))->RunScript("PRAGMA user_version = 999"));
  EXPECT_THAT(OpenEmbeddedStore(folder.path()),
              FailsWith(StatusCode::kFailedPrecondition, "upgrade"));
}

}  // namespace
}  // namespace lowdim::server
