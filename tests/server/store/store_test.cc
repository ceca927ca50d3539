#include "server/store/store.h"

#include <thread>

#include "core/base/priority.h"
#include "server/store/sql/sqlite.h"
#include "tests/support/status.h"
#include "tests/support/temp_folder.h"

namespace lowdim::server {
namespace {

using test::FailsWith;
using test::Must;

StatusOr<Store> Open(const std::filesystem::path& folder) {
  return OpenStore({.data_dir = folder}, Purpose::kServe);
}

TEST(EmbeddedStore, HasOneUserAtATime) {
  const test::TempFolder folder;
  const Store store = Must(Open(folder.path() / "new/folder/"));
  EXPECT_THAT(Open(folder.path() / "new/folder"),
              FailsWith(StatusCode::kFailedPrecondition, "another server"));
}

TEST(EmbeddedStore, AnIdleThreadDoesNotHoldTheLockOfWrites) {
  const test::TempFolder folder;
  const Store store = Must(Open(folder.path()));
  const auto writer = [&] {
    return Must(store.catalog->database().Transact(Use::kWrite,
                                                   [](Sql&) { return StatusOr<pid_t>(gettid()); }));
  };
  std::jthread([&] {
    LowerThreadPriority();
    EXPECT_EQ(sched_getscheduler(writer()), sched_getscheduler(getpid()));
  }).join();
}

TEST(EmbeddedStore, RefusesFilesOfAnotherCatalog) {
  const test::TempFolder folder;
  Must(Open(folder.path()));
  std::filesystem::remove(folder.path() / "catalog.sqlite");
  EXPECT_THAT(Open(folder.path()), FailsWith(StatusCode::kFailedPrecondition, "another catalog"));
}

TEST(EmbeddedStore, RefusesACatalogOfANewerRelease) {
  const test::TempFolder folder;
  Must(Open(folder.path()));
  Must(Must(OpenSqlite(folder.path()))->Transact(Use::kWrite, [](Sql& db) {
    return db.Run("UPDATE store SET schema_version = 999");
  }));
  EXPECT_THAT(Open(folder.path()), FailsWith(StatusCode::kFailedPrecondition, "upgrade"));
}

}  // namespace
}  // namespace lowdim::server
