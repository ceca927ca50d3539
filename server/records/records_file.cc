#include "server/records/records_file.h"

#include <cstring>
#include <optional>
#include <utility>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim::server {
namespace {

constexpr std::string_view kChangeKind = "change";

struct StringSink final : ByteSink {
  Status Append(std::span<const std::byte> bytes) override {
    text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return OkStatus();
  }

  std::string text;
};

class StringSource final : public ByteSource {
 public:
  explicit StringSource(std::string_view text) : text_(text) {}

  uint64_t size() const override { return text_.size(); }
  Status ReadAt(uint64_t offset, std::span<std::byte> bytes) const override {
    std::memcpy(bytes.data(), text_.data() + offset, bytes.size());
    return OkStatus();
  }

 private:
  std::string_view text_;
};

}  // namespace

void RecordBatch::Take(Records& from, size_t row, uint64_t position) {
  if (records.inputs.kind() != from.inputs.kind()) records.inputs = InputList(from.inputs.kind());
  records.inputs.Add(from.inputs[row]);
  records.documents.push_back(std::move(from.documents[row]));
  positions.push_back(position);
}

void BeginRecords(const Columns& columns, SectionWriter& writer) {
  columns.Save(kColumnNamesSection, writer);
}

Status WriteBatch(const RecordBatch& batch, SectionWriter& writer) {
  if (batch.positions.empty()) return writer.status();
  writer.WriteList("positions", batch.positions);
  batch.records.Save(writer);
  return writer.status();
}

void EndRecords(SectionWriter& writer) { writer.WriteList("positions", std::vector<uint64_t>()); }

StatusOr<Columns> ReadColumns(SectionReader& reader) {
  return Columns::Load(kColumnNamesSection, reader);
}

Status ReadBatches(SectionReader& reader, const VisitBatch& visit) {
  std::optional<std::pair<InputKind, size_t>> first_shape;
  while (true) {
    RecordBatch batch;
    LOWDIM_ASSIGN_OR_RETURN(batch.positions, reader.ReadList<uint64_t>("positions"));
    if (batch.positions.empty()) return OkStatus();
    LOWDIM_ASSIGN_OR_RETURN(batch.records, Records::Load(reader));
    if (batch.records.size() != batch.positions.size()) return reader.Damaged("is cut short");
    const InputList& inputs = batch.records.inputs;
    const std::pair shape(inputs.kind(),
                          inputs.kind() == InputKind::kVector ? inputs[0].columns() : 0);
    if (shape != first_shape.value_or(shape))
      return reader.Damaged("does not fit the other batches");
    first_shape = shape;
    LOWDIM_RETURN_IF_ERROR(visit(batch));
  }
}

StatusOr<Change> Change::Decode(std::string_view bytes) {
  return ReadFile(StringSource(bytes), kChangeKind, [](SectionReader& reader) -> StatusOr<Change> {
    Change change;
    LOWDIM_ASSIGN_OR_RETURN(change.upserted, Records::Load(reader));
    LOWDIM_ASSIGN_OR_RETURN(change.deleted, reader.ReadStrings("deleted"));
    return change;
  });
}

StatusOr<std::string> Change::Encode() const {
  StringSink sink;
  SectionWriter writer(sink, kChangeKind);
  upserted.Save(writer);
  writer.WriteStrings("deleted", deleted);
  LOWDIM_RETURN_IF_ERROR(writer.Finish());
  return std::move(sink.text);
}

}  // namespace lowdim::server
