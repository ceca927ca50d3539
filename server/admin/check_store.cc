#include <algorithm>
#include <map>

#include "core/io/verify.h"
#include "server/admin/commands.h"
#include "server/records/records_file.h"
#include "server/store/store.h"
#include "server/store/tables/tables.h"

namespace lowdim::server {
namespace {

Status CheckFile(const Blob& blob, BlobStore& blobs) {
  LOWDIM_ASSIGN_OR_RETURN(const std::unique_ptr<ByteSource> file, blobs.Open(blob.name));
  if (file->size() == blob.bytes) return VerifyChecksums(*file);
  return DataLoss("it has {} bytes, not {}", file->size(), blob.bytes);
}

std::string Describe(const BlobUse& use, const Status& fault) {
  std::string part = fmt::format("version {}", use.version);
  std::string_view remedy = "refit the model, or activate another version, and delete this one";
  if (use.version == BlobUse::kRecords) {
    part = "its documents";
    remedy =
        "it can answer but not be refitted; import or fit it again, with replace and "
        "discard_documents";
    if (use.blob.name.ends_with(kFittedKind)) {
      remedy =
          "refit it with purge, which writes them anew; if that fails, import or fit it again, "
          "with "
          "replace and discard_documents";
    }
  } else if (use.version == BlobUse::kUpload) {
    part = "the upload of a job";
    remedy = "the job will fail; send it again";
  }
  return fmt::format("model {}, {}: file {}: {}; {}", Quoted(use.model_id), part, use.blob.name,
                     absl::IsNotFound(fault) ? "it is missing" : Message(fault), remedy);
}

Status CheckFiles(const Store& store, StoreReport& report) {
  const auto list = [&] {
    return store.catalog->database().Transact(Use::kLongRead, tables::ListBlobUses);
  };
  std::vector<std::pair<BlobUse, Status>> faults;
  LOWDIM_ASSIGN_OR_RETURN(const std::vector<BlobUse> uses, list());
  std::map<std::string, Status> checked;  // A model's file may hold its documents too.
  for (const BlobUse& use : uses) {
    const auto [entry, is_new] = checked.try_emplace(use.blob.name);
    Status& status = entry->second;
    if (is_new) {
      status = CheckFile(use.blob, *store.blobs);
      ++report.files;
      report.bytes += use.blob.bytes;
    }
    if (absl::IsNotFound(status) || absl::IsDataLoss(status)) {
      faults.emplace_back(use, status);
    } else {
      LOWDIM_RETURN_IF_ERROR(status);
    }
  }
  // A server may have replaced some meanwhile.
  LOWDIM_ASSIGN_OR_RETURN(const std::vector<BlobUse> later, list());
  for (const auto& fault : faults) {
    const auto is_same = [&](const BlobUse& use) { return use.blob.name == fault.first.blob.name; };
    if (std::ranges::any_of(later, is_same))
      report.damage.push_back(Describe(fault.first, fault.second));
  }
  return OkStatus();
}

Status CheckModel(Sql& db, const std::string& id) {
  LOWDIM_ASSIGN_OR_RETURN(const DescribedVersion stored, tables::Describe(db, id, kActiveVersion));
  const Head& head = stored.head;
  for (uint64_t position = head.records_position; position != head.position;) {
    LOWDIM_ASSIGN_OR_RETURN(const auto rows, db.Query(R"sql(
        SELECT position, change FROM log WHERE generation = ? AND position > ?
        ORDER BY position LIMIT 1)sql",
                                                      {head.generation, position}));
    if (rows.empty()) return DataLoss("its log lacks the writes after position {}", position);
    LOWDIM_ASSIGN_OR_RETURN(const Change change, Change::Decode(rows[0].Text(1)));
    if (position + change.size() != rows[0].Unsigned(0))
      return DataLoss("its log lacks a write after position {}", position);
    position = rows[0].Unsigned(0);
  }
  return OkStatus();
}

Status CheckRows(Database& database, StoreReport& report) {
  LOWDIM_RETURN_IF_ERROR(database.CheckIntegrity());
  return database.Transact(Use::kLongRead, [&](Sql& db) {
    LOWDIM_ASSIGN_OR_RETURN(
        const auto models,
        db.Query("SELECT id FROM models WHERE generation IS NOT NULL ORDER BY id"));
    report.models = models.size();
    for (const SqlRow& row : models) {
      const Status status = CheckModel(db, row.Text(0));
      if (status.ok()) continue;
      if (!absl::IsDataLoss(status) && !absl::IsNotFound(status)) return status;
      report.damage.push_back(
          fmt::format("model {}, in the catalog: {}; import or fit it again, with replace and "
                      "discard_documents",
                      Quoted(row.Text(0)), Message(status)));
    }
    return OkStatus();
  });
}

}  // namespace

StatusOr<StoreReport> CheckStore(const Store& store) {
  StoreReport report;
  Status status = CheckRows(store.catalog->database(), report);
  status.Update(CheckFiles(store, report));
  if (absl::IsDataLoss(status)) {
    report.damage.push_back(Message(status) + "; restore a backup into a new store");
  } else {
    LOWDIM_RETURN_IF_ERROR(status);
  }
  return report;
}

}  // namespace lowdim::server
