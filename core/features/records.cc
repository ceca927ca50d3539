#include "core/features/records.h"

#include <mutex>

#include "core/features/image/decoder.h"
#include "core/io/section_reader.h"
#include "proto/schema/errors.h"

namespace lowdim {

Footprint Records::footprint() const {
  return Footprint::Of([this](SectionWriter& writer) { Save(writer); });
}

Records Records::Subset(std::span<const RowId> chosen) const {
  Records subset{.inputs = InputList(inputs.kind()), .columns = columns};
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

size_t WorkingBytes(Input input, InputKind kind) {
  // A text is copied several times as UTF-16, and its words are listed before they are counted.
  constexpr size_t kPerByteOfText = 16;
  if (kind == InputKind::kText) return kPerByteOfText * input.bytes().size();
  if (kind != InputKind::kImage) return 0;
  return InspectImage(input.bytes()).value_or(StoredImage()).decoder_bytes;
}

Status AboutInput(const Status& error, InputKind kind, size_t row, std::string_view id) {
  return WithMessage(
      error, fmt::format("records[{}].{}{}: {}", row, NameOf(kind),
                         id.empty() ? "" : fmt::format(" (ID {})", Quoted(id)), Message(error)));
}

Status ForEachRecord(const Records& records, const Context& context,
                     const std::function<Status(size_t)>& work) {
  std::mutex mutex;  // Guards first_failed and first_error.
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
