// How records are encoded in the store. A file of records keeps a model's documents as they came:
// the names of the columns, and then batches. The log has a Change for each later write.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/features/records.h"

namespace lowdim::server {

inline constexpr std::string_view kRecordsKind = "records";
// The file of a fitted model may serve as one of records too (row_references.h).
inline constexpr std::string_view kFittedKind = "model";
// This section comes first.
inline constexpr std::string_view kColumnNamesSection = "column_names";

struct RecordBatch {
  Records records;
  // Each record has the log position of the write that brought it, or 0 if it was uploaded.
  std::vector<uint64_t> positions;

  // Moves a record out of `from`.
  void Take(Records& from, size_t row, uint64_t position);
};

using VisitBatch = std::function<Status(RecordBatch&)>;

void BeginRecords(const Columns& columns, SectionWriter& writer);
Status WriteBatch(const RecordBatch& batch, SectionWriter& writer);
void EndRecords(SectionWriter& writer);

StatusOr<Columns> ReadColumns(SectionReader& reader);
// Checks that all batches have one kind of input, and one length of vector.
Status ReadBatches(SectionReader& reader, const VisitBatch& visit);

// An entry of the log, or the net effect of many. It holds inputs, never coordinates, so that any
// version can replay it. No ID comes twice.
struct Change {
  Records upserted;
  std::vector<std::string> deleted;

  size_t size() const { return upserted.size() + deleted.size(); }

  static StatusOr<Change> Decode(std::string_view bytes);
  StatusOr<std::string> Encode() const;
};

}  // namespace lowdim::server
