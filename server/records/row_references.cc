#include "server/records/row_references.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/base/groups.h"
#include "core/features/scaling.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/io/verify.h"
#include "core/model/model.h"
#include "server/records/stored_records.h"

namespace lowdim::server {
namespace {

using Batch = RowReferences::Batch;

// A nudge is from -8 to 7, and is stored as its low four bits.
constexpr uint32_t kNudges = 16;

// Turns a row into the vector that it predicts.
void Predict(float stretch, std::span<const float> shifts, std::span<float> values) {
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(double{values[i]} * stretch + shifts[i]);
}

float StretchFor(std::span<const float> vector, std::span<const float> shifts,
                 const CorpusRules& rules) {
  if (rules.input_metric == Metric::kEuclidean) return Narrowed(1 / rules.input_scale);
  double squares = 0;
  for (size_t i = 0; i < vector.size(); ++i) squares += std::pow(double{vector[i]} - shifts[i], 2);
  return Narrowed(std::sqrt(squares));
}

// Notes how a vector differs from its prediction. `first` is its place among the `values` of a
// batch.
void NoteDifferences(std::span<const float> vector, std::span<const float> predicted, size_t first,
                     size_t values, Batch& batch) {
  if (std::memcmp(vector.data(), predicted.data(), vector.size_bytes()) == 0) return;
  for (size_t i = 0; i < vector.size(); ++i) {
    const auto bits = std::bit_cast<uint32_t>(vector[i]);
    const uint32_t nudge = bits - std::bit_cast<uint32_t>(predicted[i]);
    const size_t place = first + i;
    if (nudge + kNudges / 2 >= kNudges) {
      batch.exceptions.push_back({static_cast<uint32_t>(place), bits});
    } else if (nudge != 0) {
      batch.nudges.resize((values + 1) / 2);
      batch.nudges[place / 2] |= nudge % kNudges << place % 2 * 4;
    }
  }
}

// Returns nothing if the model does not hold these records as vectors of floats.
std::optional<Batch> Refer(const Records& records, const Model& model,
                           std::span<const float> shifts) {
  const Segment& segment = *model.corpus().parts()[0].segment;
  const std::span<const std::byte> bytes = std::as_bytes(std::span(records.inputs.bytes()));
  const size_t values = records.size() * shifts.size();
  if (records.inputs.precision() != Precision::kSingle || bytes.size() != values * sizeof(float) ||
      values > kNone) {
    return std::nullopt;
  }
  Batch batch{.checksum = format::Checksum(bytes)};
  std::vector<float> predicted(shifts.size());
  for (size_t i = 0; i < records.size(); ++i) {
    const std::optional<size_t> number = segment.Find(records.documents[i].id);
    if (!number || segment.contents().documents[*number] != records.documents[i])
      return std::nullopt;
    const std::span<const float> vector = records.inputs[i].vector();
    const std::span<const float> row = segment.FeaturesOf(*number).dense;
    batch.documents.push_back(*number);
    batch.rows.push_back(segment.contents().row_of[*number]);
    batch.stretches.push_back(row.empty() ? 0 : StretchFor(vector, shifts, *model.map().rules()));
    if (FindNonFinite<float>(std::span(batch.stretches).last(1))) batch.stretches.back() = 0;
    std::fill(std::ranges::copy(row, predicted.begin()).out, predicted.end(), 0.0F);
    Predict(batch.stretches.back(), shifts, predicted);
    NoteDifferences(vector, predicted, i * shifts.size(), values, batch);
  }
  return batch;
}

// Reads what follows a batch's rows, and returns its vectors.
StatusOr<Matrix<float>> ReadVectors(std::span<const RowId> rows, std::span<const float> shifts,
                                    const std::function<Status(RowId, std::span<float>)>& read_row,
                                    SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const auto stretches, reader.ReadList<float>("references.stretches"));
  LOWDIM_ASSIGN_OR_RETURN(const auto nudges, reader.ReadList<uint8_t>("references.nudges"));
  LOWDIM_ASSIGN_OR_RETURN(const auto exceptions,
                          reader.ReadList<RowReferences::Exception>("references.exceptions"));
  LOWDIM_ASSIGN_OR_RETURN(const uint64_t checksum,
                          reader.ReadValue<uint64_t>("references.checksum", 0, UINT64_MAX));
  const size_t count = rows.size() * shifts.size();
  const auto is_stray = [&](const RowReferences::Exception& one) { return one.place >= count; };
  if (stretches.size() != rows.size() || (!nudges.empty() && nudges.size() != (count + 1) / 2) ||
      std::ranges::any_of(exceptions, is_stray)) {
    return reader.Damaged("ends references that do not fit each other");
  }
  Matrix<float> vectors(rows.size(), shifts.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] != kNone) LOWDIM_RETURN_IF_ERROR(read_row(rows[i], vectors[i]));
    Predict(stretches[i], shifts, vectors[i]);
  }
  const std::span<float> values = vectors.values();
  for (size_t place = 0; place < count && !nudges.empty(); ++place) {
    const uint32_t nudge = ((nudges[place / 2] >> place % 2 * 4) + kNudges / 2) % kNudges;
    values[place] =
        std::bit_cast<float>(std::bit_cast<uint32_t>(values[place]) + nudge - kNudges / 2);
  }
  for (const auto [place, bits] : exceptions) values[place] = std::bit_cast<float>(bits);
  if (format::Checksum(std::as_bytes(values)) == checksum) return vectors;
  return reader.Damaged("does not match the rows");
}

}  // namespace

StatusOr<std::optional<RowReferences>> RowReferences::Find(const Model& model, const Store& store,
                                                           const std::string& upload,
                                                           const MemoryBudget& memory,
                                                           const Context& context) {
  const Map& map = model.map();
  const size_t row_bytes = map.parts().rows->rows().dense().values().size_bytes();
  const size_t most_bytes = row_bytes / 4;
  if (map.kind() != InputKind::kVector || map.input_size() != map.rules()->features ||
      row_bytes < format::kMinMappedBytes) {
    return std::nullopt;
  }
  RowReferences references;
  references.shifts_.resize(map.input_size());
  map.parts().extractor.featurizer->Invert(references.shifts_);
  if (FindNonFinite<float>(references.shifts_)) return std::nullopt;

  LOWDIM_ASSIGN_OR_RETURN(StoredRecords stored, StoredRecords::OfUpload(store, upload));
  size_t bytes = 0;
  bool pays = true;
  const Status status = std::move(stored).Read(
      [&](Columns columns) { references.columns_ = std::move(columns); },
      [&](const RecordBatch& records) {
        if (records.positions.empty()) return OkStatus();
        std::optional<Batch> batch = Refer(records.records, model, references.shifts_);
        pays = batch.has_value();
        if (batch) {
          bytes += batch->rows.size() * 3 * sizeof(RowId) + batch->nudges.size() +
                   batch->exceptions.size() * sizeof(Exception);
          references.batches_.push_back(*std::move(batch));
        }
        pays = pays && bytes <= most_bytes && memory.Allows(bytes);
        return pays ? context.CheckStop() : absl::CancelledError();
      });
  if (!pays) return std::nullopt;
  LOWDIM_RETURN_IF_ERROR(status);
  return references;
}

void RowReferences::Save(const Model& model, SectionWriter& writer) const {
  const std::vector<Document>& all = model.corpus().parts()[0].segment->contents().documents;
  BeginRecords(columns_, writer);
  writer.WriteList("references.shifts", shifts_);
  for (const Batch& batch : batches_) {
    writer.WriteList("references.rows", batch.rows);
    writer.WriteList("references.stretches", batch.stretches);
    writer.WriteList("references.nudges", batch.nudges);
    writer.WriteList("references.exceptions", batch.exceptions);
    writer.WriteValue("references.checksum", batch.checksum);
    std::vector<Document> documents;
    documents.reserve(batch.documents.size());
    for (const RowId number : batch.documents) documents.push_back(all[number]);
    SaveDocuments(documents, writer);
  }
}

Status RowReferences::Read(const ByteSource& file, const std::function<void(Columns)>& on_columns,
                           const VisitBatch& visit) {
  // The rest of the model is skipped, so a refit can still mend damage there.
  LOWDIM_ASSIGN_OR_RETURN(SectionReader at_rows, SectionReader::Open(file, kFittedKind));
  LOWDIM_RETURN_IF_ERROR(at_rows.SkipTo("rows"));
  LOWDIM_ASSIGN_OR_RETURN(const auto shape, at_rows.ReadShape("rows", sizeof(float)));
  const auto read_row = [&](RowId row, std::span<float> values) {
    if (row >= shape.rows || values.size() != shape.cols) return at_rows.Damaged("lacks a row");
    return file.ReadAt(at_rows.offset() + row * values.size_bytes(),
                       std::as_writable_bytes(values));
  };
  return ReadFile(file, kFittedKind, [&](SectionReader& reader) -> Status {
    LOWDIM_RETURN_IF_ERROR(reader.SkipTo(kColumnNamesSection));
    LOWDIM_ASSIGN_OR_RETURN(Columns columns, ReadColumns(reader));
    if (on_columns) on_columns(std::move(columns));
    LOWDIM_ASSIGN_OR_RETURN(const auto shifts, reader.ReadList<float>("references.shifts"));
    while (reader.IsNext("references.rows")) {
      LOWDIM_ASSIGN_OR_RETURN(const auto rows, reader.ReadList<RowId>("references.rows"));
      LOWDIM_ASSIGN_OR_RETURN(const Matrix<float> vectors,
                              ReadVectors(rows, shifts, read_row, reader));
      RecordBatch batch{.records = {.inputs = InputList(vectors.view())},
                        .positions = std::vector<uint64_t>(rows.size())};
      LOWDIM_ASSIGN_OR_RETURN(batch.records.documents, LoadDocuments(reader));
      if (batch.records.size() != rows.size()) return reader.Damaged("does not fit the rows");
      LOWDIM_RETURN_IF_ERROR(visit(batch));
    }
    return OkStatus();
  });
}

uint64_t RowReferences::BytesOfVectors(const ByteSource& file) {
  uint64_t rows = 0;
  uint64_t cols = 0;
  ForEachSection(file, [&](const format::SectionOutline& section) {
    if (section.name == "references.rows") rows += section.rows;
    if (section.name == "references.shifts") cols = section.rows;
  });
  return rows * cols * sizeof(float);
}

}  // namespace lowdim::server
