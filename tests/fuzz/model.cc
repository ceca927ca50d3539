#include <cstring>

#include "core/io/format.h"
#include "core/io/verify.h"
#include "server/records/records_file.h"
#include "tests/fuzz/targets.h"
#include "tests/support/models.h"

namespace lowdim::fuzz {
namespace {

void Reseal(std::span<std::byte> file) {
  format::SectionHeader header;
  for (size_t offset = sizeof(format::FileHeader); offset + sizeof(header) <= file.size();) {
    std::memcpy(&header, &file[offset], sizeof(header));
    const std::span rest = file.subspan(offset + sizeof(header));
    const size_t size = std::min(rest.size(), header.rows * header.row_bytes);
    header.payload_checksum = format::Checksum(rest.first(size));
    header.header_checksum = format::HeaderChecksum(header, offset);
    std::memcpy(&file[offset], &header, sizeof(header));
    offset += sizeof(header) + size + format::PaddingAfter(size);
  }
}

// With the first input of a batch, if the map would be given it.
void Use(const Model& model, const Records& records) {
  const Map& map = model.map();
  const Input input = records.inputs[0];
  if (records.inputs.kind() != map.kind() || map.input_size() > 1 << 20 ||
      (map.kind() == InputKind::kVector && input.columns() != map.input_size())) {
    return;
  }
  for (const SearchMode mode : {SearchMode::kEmbedding, SearchMode::kInput, SearchMode::kHamming,
                                SearchMode::kHybrid, SearchMode::kRelevance}) {
    model.Search(input, 5, mode).IgnoreError();
  }
  for (const ClassifierKind kind : {ClassifierKind::kClassMean, ClassifierKind::kSoftmax})
    model.Classify(input, {.kind = kind}).IgnoreError();
  const StatusOr<Embedding> embedding = map.Embed(input, true);
  if (embedding.ok() && map.can_reconstruct())
    map.Reconstruct(embedding->coordinates).IgnoreError();
  model.corpus().MeasureDrift();
}

Status Read(SectionReader& reader) {
  LOWDIM_RETURN_IF_ERROR(reader.ReadString("description").status());
  LOWDIM_RETURN_IF_ERROR(reader.ReadList<uint64_t>("position").status());
  LOWDIM_ASSIGN_OR_RETURN(const Model fitted, Model::LoadFitted(reader));
  LOWDIM_ASSIGN_OR_RETURN(Corpus corpus, fitted.corpus().LoadChanges(reader));
  const Model model = fitted.WithCorpus(std::move(corpus));
  LOWDIM_RETURN_IF_ERROR(server::ReadColumns(reader).status());
  return server::ReadBatches(reader, [&](const server::RecordBatch& batch) {
    Use(model, batch.records);
    return OkStatus();
  });
}

}  // namespace

void ModelFile(std::string_view bytes) {
  test::MemoryFile file;
  test::Must(file.Append(std::as_bytes(std::span(bytes))));
  Reseal(file.bytes);
  const Status loaded = ReadFile(file, "export", Read);
  if (!VerifyChecksums(file).ok() && loaded.ok()) std::abort();
}

}  // namespace lowdim::fuzz
