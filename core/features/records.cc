#include "core/features/records.h"

#include <mutex>

#include "core/io/section_reader.h"

namespace lowdim {

Records Records::Subset(std::span<const RowId> chosen) const {
  Records subset{.inputs = InputList(inputs.kind())};
  subset.inputs.Reserve(inputs.bytes().size());
  for (const RowId i : chosen) {
    subset.inputs.Add(inputs[i]);
    subset.documents.push_back({.id = documents[i].id, .label = documents[i].label});
  }
  return subset;
}

StatusOr<Records> Records::Load(SectionReader& reader) {
  Records records;
  LOWDIM_ASSIGN_OR_RETURN(records.inputs, InputList::Load(reader));
  LOWDIM_ASSIGN_OR_RETURN(records.documents, LoadDocuments(reader));
  if (records.inputs.size() != records.size()) return reader.Damaged("does not fit the inputs");
  return records;
}

void Records::Save(SectionWriter& writer) const {
  inputs.Save(writer);
  SaveDocuments(documents, writer);
}

Status AboutInput(const Status& error, InputKind kind, size_t row, std::string_view id) {
  return Error(error.code(), "records[{}].{}{}: {}", row, NameOf(kind),
               id.empty() ? "" : fmt::format(" (ID {})", Quoted(id)), Message(error));
}

Status ForEachRecord(const Records& records, const Context& context,
                     const std::function<Status(size_t)>& work) {
  std::mutex mutex;  // Guards the two below.
  size_t first_failed = records.size();
  Status first_error;
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(records.size(), 8, [&](size_t begin, size_t end) {
    if (const std::lock_guard lock(mutex); first_failed < begin) return;
    for (size_t i = begin; i < end; ++i) {
      const Status status = work(i);
      if (status.ok()) continue;
      const std::lock_guard lock(mutex);
      if (i > first_failed) return;
      first_failed = i;
      first_error = AboutInput(status, records.inputs.kind(), i, records.documents[i].id);
    }
  }));
  return first_error;
}

}  // namespace lowdim
