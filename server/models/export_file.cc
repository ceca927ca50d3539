#include "server/models/export_file.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/model/erase.h"
#include "server/convert/findings.h"
#include "server/convert/inputs.h"
#include "server/convert/spec.h"
#include "server/models/model_files.h"
#include "server/records/stored_records.h"
#include "server/store/user_text.h"

namespace lowdim::server {
namespace {

constexpr std::string_view kExportKind = "export";
constexpr uint64_t kMaxPosition = uint64_t{1} << 60;

struct Imported {
  v1::Model description;
  Snapshot snapshot;
  std::unique_ptr<NewBlob> records;
};

Status CheckLimits(const Model& model, const Limits& limits) {
  const Map& map = model.map();
  LOWDIM_RETURN_IF_ERROR(limits.features.Check(map.input_size(), "the model's number of features"));
  LOWDIM_RETURN_IF_ERROR(limits.dim.Check(map.dim(), "the model's dim"));
  LOWDIM_RETURN_IF_ERROR(
      limits.bits.Check(map.rules()->coder.bits(), "the model's number of bits"));
  LOWDIM_RETURN_IF_ERROR(
      limits.neighbors.Check(map.parts().reducer->neighbors(), "the model's number of neighbours"));
  return limits.fit_rows.Check(model.corpus().size(), "the model's number of documents");
}

// The records must be those of the corpus, or a refit would not keep its documents.
Status CopyRecords(SectionReader& reader, const Snapshot& snapshot, const Limits& limits,
                   SectionWriter& writer, const Context::StopCheck& check_stop) {
  const Map& map = snapshot.model.map();
  const Corpus& corpus = snapshot.model.corpus();
  LOWDIM_ASSIGN_OR_RETURN(const Columns columns, ReadColumns(reader));
  // A map of format 1 has no names, though its records may.
  const bool has_only_names = map.columns() == Columns() && map.kind() == InputKind::kVector &&
                              columns == Columns{columns.names} &&
                              columns.names.size() == map.input_size();
  if (columns != map.columns() && !has_only_names) return reader.Damaged("does not fit the map");
  BeginRecords(columns, writer);
  std::unordered_set<const Document*> met;
  LOWDIM_RETURN_IF_ERROR(ReadBatches(reader, [&](const RecordBatch& batch) {
    LOWDIM_RETURN_IF_ERROR(check_stop());
    const InputList& inputs = batch.records.inputs;
    if (inputs.kind() != map.kind() || std::ranges::max(batch.positions) > snapshot.position ||
        (map.kind() == InputKind::kVector && inputs[0].columns() != map.input_size())) {
      return reader.Damaged("does not fit the map");
    }
    for (size_t row = 0; row < inputs.size(); ++row) {
      const Document& document = batch.records.documents[row];
      const std::optional<StoredDocument> stored = corpus.Find(document.id);
      if (!stored || document.id.empty() || stored->document() != document ||
          !met.insert(&stored->document()).second) {
        return reader.Damaged("does not fit the documents");
      }
      const Status allowed = CheckInput(inputs[row], inputs.kind(), limits);
      if (columns.sparse_size > 0 && (inputs.kind() != InputKind::kSparse ||
                                      (!inputs[row].sparse().empty() &&
                                       inputs[row].sparse().back().index >= columns.sparse_size))) {
        return reader.Damaged("does not fit the size of the vectors");
      }
      const size_t encoded = inputs[row].encoding().size();
      if (columns.encoding.size == 0 ? encoded > 0 : encoded % columns.encoding.size != 0)
        return reader.Damaged("does not fit the size of the vectors");
      if (inputs.kind() == InputKind::kTable) {
        if (Features features; IsMalformed(map.parts().extractor.Apply(inputs[row], features)))
          return reader.Damaged("does not fit the columns");
      }
      if (!allowed.ok()) return AboutInput(allowed, inputs.kind(), met.size() - 1, document.id);
    }
    return WriteBatch(batch, writer);
  }));
  EndRecords(writer);
  return met.size() == corpus.size() ? OkStatus() : reader.Damaged("lacks some documents");
}

StatusOr<Imported> ReadExport(SectionReader& reader, const Store& store, const Limits& limits,
                              const Context::StopCheck& check_stop) {
  LOWDIM_ASSIGN_OR_RETURN(const std::string text, reader.ReadString("description"));
  LOWDIM_RETURN_IF_ERROR(
      limits.message_bytes.Check(text.size(), "the description's size in bytes"));
  v1::Model description;
  if (!description.ParseFromString(text)) return reader.Damaged("is not a Model");
  LOWDIM_RETURN_IF_ERROR(SpecFromProto(description.requested_spec(), limits).status());
  LOWDIM_ASSIGN_OR_RETURN(const uint64_t position,
                          reader.ReadValue<uint64_t>("position", 0, kMaxPosition));
  LOWDIM_ASSIGN_OR_RETURN(const Model fitted, Model::LoadFitted(reader));
  LOWDIM_ASSIGN_OR_RETURN(Corpus corpus, fitted.corpus().LoadChanges(reader));
  Imported imported{std::move(description), {fitted.WithCorpus(std::move(corpus)), position}};
  if (imported.description.spec().encoder() != fitted.map().columns().encoding.encoder)
    return reader.Damaged("ends a model whose encoder is not the one described");
  LOWDIM_RETURN_IF_ERROR(CheckLimits(imported.snapshot.model, limits));
  LOWDIM_ASSIGN_OR_RETURN(
      imported.records, NewBlob::Write(store, kRecordsKind, [&](SectionWriter& writer) {
        return CopyRecords(reader, imported.snapshot, limits, writer, check_stop);
      }));
  return imported;
}

// `use` is given a function that writes the sections, while their memory is held.
using WriteSections = std::function<Status(SectionWriter&)>;
Status PrepareExport(const std::string& model_id, ModelCache& models, const Store& store,
                     const Context& context,
                     const std::function<Status(const WriteSections&)>& use) {
  while (true) {
    LOWDIM_RETURN_IF_ERROR(context.CheckStop());
    LOWDIM_ASSIGN_OR_RETURN(const OpenModel open, models.OpenAtAnyCost(model_id));
    const uint64_t position = open.snapshot->position;
    Reservation memory(models.memory(), Holder::kEssential);
    LOWDIM_RETURN_IF_ERROR(
        memory.GrowTo(BytesToReadLog(open.head) + std::max(BytesToErase(open.snapshot->model),
                                                           open.live->fitted_footprint().passing)));
    StatusOr<DescribedVersion> stored = store.catalog->Describe(model_id, open.head.version);
    StatusOr<StoredRecords> records =
        stored.ok() ? StoredRecords::Open(store, open.head.generation, position) : stored.status();
    // A replacement, a purge or a checkpoint got in between.
    if (absl::IsNotFound(records.status()) || absl::IsAborted(records.status())) continue;
    LOWDIM_RETURN_IF_ERROR(records.status());
    LOWDIM_ASSIGN_OR_RETURN(const Model model, WithoutDeleted(open.snapshot->model, context));
    v1::Model& description = stored->model;
    description.clear_versions();
    if (model.map().rules()->is_restricted) {
      EraseUserText(*description.mutable_report());
      DescribeContents(model, description);
    }
    return use([&](SectionWriter& writer) {
      writer.WriteString("description", description.SerializeAsString());
      writer.WriteValue("position", position);
      model.SaveFitted(writer);
      model.corpus().SaveChanges(writer);
      return std::move(*records).CopyTo(writer, [&] { return context.CheckStop(); });
    });
  }
}

}  // namespace

Status WriteExport(const std::string& model_id, ModelCache& models, const Store& store,
                   ByteSink& sink, const Context& context) {
  std::unique_ptr<ByteSource> spooled;
  LOWDIM_RETURN_IF_ERROR(
      PrepareExport(model_id, models, store, context, [&](const WriteSections& write) {
        if (models.memory().held() <= models.memory().limit().value) {
          SectionWriter writer(sink, kExportKind);
          LOWDIM_RETURN_IF_ERROR(write(writer));
          return writer.Finish();
        }
        // Others wait for this memory, so it must not be held at the pace of a slow reader.
        LOWDIM_ASSIGN_OR_RETURN(const auto blob, NewBlob::Write(store, kExportKind, write));
        LOWDIM_ASSIGN_OR_RETURN(spooled, store.blobs->Open(blob->blob().name));
        return OkStatus();
      }));
  return spooled != nullptr ? CopyBytes(*spooled, sink) : OkStatus();
}

StatusOr<uint64_t> ImportFrom(const ByteSource& file, const IdClaim& id_claim, ModelCache& models,
                              const Store& store, const Limits& limits,
                              const Context::StopCheck& check_stop) {
  const uint64_t model_bytes = Footprint::OfFile(file, kColumnNamesSection).peak();
  LOWDIM_RETURN_IF_ERROR(
      limits.memory.Check(model_bytes, "the estimated size of the model in bytes"));
  Reservation memory(models.memory(), Holder::kLongLived);
  LOWDIM_RETURN_IF_ERROR(memory.GrowTo(model_bytes));
  StatusOr<Imported> imported = ReadFile(file, kExportKind, [&](SectionReader& reader) {
    return ReadExport(reader, store, limits, check_stop);
  });
  // The caller's file is at fault, and nothing that the server holds.
  if (absl::IsDataLoss(imported.status())) return InvalidArgument("{}", Message(imported.status()));
  LOWDIM_RETURN_IF_ERROR(imported.status());

  const Model& model = imported->snapshot.model;
  LOWDIM_ASSIGN_OR_RETURN(const auto fitted, SaveFitted(model, store));
  LOWDIM_ASSIGN_OR_RETURN(const auto changes, SaveChanges(model, store));
  NewVersion version{.description = std::move(imported->description),
                     .model = fitted->blob(),
                     .changes = changes->blob(),
                     .records = imported->records->blob(),
                     .position = imported->snapshot.position};
  DescribeContents(model, version.description);
  return store.catalog->Import(id_claim, version);
}

}  // namespace lowdim::server
