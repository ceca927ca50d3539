#include "server/api/fit_upload.h"

#include <algorithm>
#include <utility>

#include "core/io/format.h"
#include "core/model/training_data.h"
#include "server/convert/inputs.h"
#include "server/convert/spec.h"
#include "server/encoders/encoders.h"
#include "server/records/records_file.h"
#include "server/store/collector.h"
#include "server/store/store.h"

namespace lowdim::server {
namespace {

// The column of labels or IDs would become a feature if it stayed in the rows.
Status CheckLeftOut(const std::string& column, const v1::FitBatch& batch) {
  const auto has_it = [&](const v1::Record& record) {
    return record.row().fields().contains(column);
  };
  if (column.empty() || (std::ranges::none_of(batch.records(), has_it) &&
                         std::ranges::count(batch.packed().names(), column) == 0)) {
    return OkStatus();
  }
  return InvalidArgument(
      "the rows still have {}, which is named as the column of labels or IDs; move it to each "
      "record's label or id, or over HTTP send plain rows as application/octet-stream",
      Quoted(column));
}

}  // namespace

// A hash of an upload that does not depend on how it was cut into batches or encoded.
class FitUpload::Fingerprint final : public ByteSink {
 public:
  explicit Fingerprint(const v1::Spec& spec) {
    const std::string bytes = spec.SerializeAsString();
    checksum_.Add(std::as_bytes(std::span(bytes)));
  }

  Status Append(std::span<const std::byte> bytes) override {
    checksum_.Add(bytes);
    return OkStatus();
  }

  Status Add(const Records& records) {
    for (size_t row = 0; row < records.size(); ++row) {
      SectionWriter writer(*this, "record");
      InputList alone(records.inputs.kind());  // Its precision then depends on no other row.
      alone.Add(records.inputs[row]);
      writer.WriteString("input", alone.bytes());
      if (!alone[0].encoding().empty())
        writer.WriteString("encoding", Input(alone[0].encoding()).bytes());
      SaveDocuments(std::span(&records.documents[row], 1), writer);
      LOWDIM_RETURN_IF_ERROR(writer.status());
    }
    return OkStatus();
  }

  uint64_t value() const { return checksum_.value(); }

 private:
  format::RunningChecksum checksum_;
};

StatusOr<std::unique_ptr<FitUpload>> FitUpload::Begin(const v1::FitHeader& header,
                                                      const Backend& backend, const Call& call) {
  const Limits& limits = backend.limits;
  LOWDIM_RETURN_IF_ERROR(CheckId(header.model_id(), "header.model_id", limits));
  LOWDIM_RETURN_IF_ERROR(
      limits.id_bytes.Check(header.request_id().size(), "header.request_id's size in bytes"));
  LOWDIM_ASSIGN_OR_RETURN(const ModelSpec spec, SpecFromProto(header.spec(), limits));
  LOWDIM_RETURN_IF_ERROR(CheckNoOtherMethod(header.spec()));
  const auto& names = header.column_names();
  LOWDIM_RETURN_IF_ERROR(limits.features.Check(names.size(), "the number of header.column_names"));
  for (const std::string& name : names) {
    LOWDIM_RETURN_IF_ERROR(limits.id_bytes.Check(name.size(), "a column name's size in bytes"));
  }
  LOWDIM_RETURN_IF_ERROR(
      limits.id_bytes.Check(std::max(header.label_column().size(), header.id_column().size()),
                            "a column name's size in bytes"));
  Submission submission{.replace = header.replace(), .max_queued = limits.queued_jobs};
  submission.job.set_kind(v1::JOB_KIND_FIT);
  submission.job.set_discard_documents(header.discard_documents());
  submission.job.set_model_id(header.model_id());
  submission.job.set_request_id(header.request_id());
  *submission.job.mutable_spec() = header.spec();
  if (call.access.has_other_tokens) submission.job.set_caller(call.access.name);
  submission.job.DiscardUnknownFields();
  LOWDIM_RETURN_IF_ERROR(backend.store.catalog->CheckSubmission(submission));
  LOWDIM_ASSIGN_OR_RETURN(auto blob, NewBlob::Create(backend.store, kRecordsKind));
  auto upload = std::make_unique<FitUpload>(std::move(submission), spec.features, header,
                                            std::move(blob), backend);
  if (!spec.features.encoder.empty()) LOWDIM_RETURN_IF_ERROR(upload->BeginWithEncoder());
  return upload;
}

// The job does the encoding, which may take long.
Status FitUpload::BeginWithEncoder() {
  if (names_columns_ || !columns_.names.empty())
    return InvalidArgument("spec.encoder applies only to texts and images, which have no columns");
  LOWDIM_ASSIGN_OR_RETURN(const Encoders::Description encoder,
                          backend_.encoders.Describe(features_.encoder));
  kind_ = encoder.kind;
  columns_.encoding = encoder.rules;
  head_.reset();
  BeginRecords(columns_, writer_);
  return OkStatus();
}

FitUpload::FitUpload(Submission submission, FeatureSpec features, const v1::FitHeader& header,
                     std::unique_ptr<NewBlob> blob, const Backend& backend)
    : backend_(backend),
      submission_(std::move(submission)),
      blob_(std::move(blob)),
      writer_(*blob_, kRecordsKind),
      documents_(backend.limits),
      features_(std::move(features)),
      head_(std::in_place, header, backend.limits),
      names_columns_(!header.feature_columns().empty() || !header.category_columns().empty()),
      columns_{.names = {header.column_names().begin(), header.column_names().end()},
               .label = header.label_column(),
               .id = header.id_column()},
      size_(columns_.names.size()) {
  if (!submission_.job.request_id().empty())
    fingerprint_ = std::make_unique<Fingerprint>(submission_.job.spec());
}

FitUpload::~FitUpload() {
  blob_.reset();
  backend_.collector.Wake();
}

BatchRules FitUpload::Rules(size_t first_row) const {
  return {.columns = size_,
          .wants = !features_.encoder.empty() ? "the encoder takes"
                   : !columns_.types.empty()  ? "the first rows have"
                   : !columns_.names.empty()  ? "header.column_names has"
                                              : "the first row has",
          .first_row = first_row,
          .max_rows = backend_.limits.fit_rows,
          .max_columns = backend_.limits.features,
          .known = &columns_,
          .are_documents = true};
}

Status FitUpload::Add(const v1::FitBatch& batch, Reservation& memory) {
  received_bytes_ += batch.ByteSizeLong();
  LOWDIM_RETURN_IF_ERROR(
      backend_.limits.fit_bytes.Check(received_bytes_, "the upload's size in bytes"));
  const v1::PackedMatrix& packed = batch.packed();
  if (batch.records().empty() && packed.data().empty() && packed.doubles().empty() &&
      packed.double_pairs().empty()) {
    return OkStatus();
  }
  for (const std::string& name : {columns_.label, columns_.id})
    LOWDIM_RETURN_IF_ERROR(CheckLeftOut(name, batch));
  if (!head_) return Store(batch, memory);
  if (head_->batches().empty() && !TableBatch::IsIn(batch.records(), PackedOrNull(batch))) {
    LOWDIM_RETURN_IF_ERROR(BeginWith(batch));
    return Store(batch, memory);
  }
  // Beside its copy, a batch is listed cell by cell when it is judged.
  LOWDIM_RETURN_IF_ERROR(memory.Add(5 * batch.ByteSizeLong() + batch.SpaceUsedLong()));
  LOWDIM_RETURN_IF_ERROR(head_->Add(batch, Rules(head_->rows())));
  return head_->is_full() ? BeginWithHead(*head_, memory) : OkStatus();
}

Status FitUpload::BeginWith(const v1::FitBatch& first) {
  if (names_columns_) {
    return InvalidArgument(
        "header.feature_columns and header.category_columns apply only to the rows of a table");
  }
  LOWDIM_ASSIGN_OR_RETURN(
      kind_, NoteFirstRecord(first.records(), PackedOrNull(first), columns_, backend_.limits));
  head_.reset();
  BeginRecords(columns_, writer_);
  return OkStatus();
}

Status FitUpload::BeginWithHead(TableHead& head, Reservation& memory) {
  LOWDIM_ASSIGN_OR_RETURN(TableHead::Verdict verdict, head.Judge());
  columns_.names = std::move(verdict.columns.names);
  columns_.types = std::move(verdict.columns.types);
  kind_ = verdict.kind;
  size_ = columns_.Features().size();
  BeginRecords(columns_, writer_);
  for (const v1::FitBatch& batch : head.batches()) LOWDIM_RETURN_IF_ERROR(Store(batch, memory));
  head_.reset();
  return OkStatus();
}

Status FitUpload::Store(const v1::FitBatch& batch, Reservation& memory) {
  const Limits& limits = backend_.limits;
  LOWDIM_ASSIGN_OR_RETURN(InputBatch inputs,
                          InputBatch::From(batch.records(), PackedOrNull(batch), kind_,
                                           Rules(documents_.rows()), limits));
  if (inputs.size() == 0) return OkStatus();
  LOWDIM_RETURN_IF_ERROR(CheckInputKind(features_, inputs.kind()));
  kind_ = inputs.kind();
  if (kind_ == InputKind::kVector) size_ = inputs[0].columns();

  RecordBatch stored{.records = {.inputs = inputs.Copy()},
                     .positions = std::vector<uint64_t>(inputs.size())};
  LOWDIM_ASSIGN_OR_RETURN(stored.records.documents, documents_.Read(batch.records(), inputs));
  fit_bytes_ += LeastBytesToFit(stored.records);
  if (fit_bytes_ > limits.memory.value) {
    return Error(
        limits.memory.code,
        "the first {} rows need more than this server's {:.1f} MiB; send fewer, or give it "
        "more memory ({})",
        documents_.rows(), InMebibytes(limits.memory.value), limits.memory.flag);
  }
  // Every ID is remembered until the end, to tell if one comes twice.
  constexpr size_t kBytesPerId = 80;
  size_t id_bytes = 0;
  for (const Document& document : stored.records.documents)
    id_bytes += kBytesPerId + document.id.size();
  LOWDIM_RETURN_IF_ERROR(memory.Add(id_bytes));
  if (fingerprint_ != nullptr) LOWDIM_RETURN_IF_ERROR(fingerprint_->Add(stored.records));
  return WriteBatch(stored, writer_);
}

StatusOr<v1::Job> FitUpload::Commit(const v1::FitCommit& commit, Reservation& memory) {
  if (head_ && head_->rows() > 0) LOWDIM_RETURN_IF_ERROR(BeginWithHead(*head_, memory));
  if (commit.rows() != documents_.rows()) {
    return InvalidArgument("commit.rows is {}, but {} rows arrived", commit.rows(),
                           documents_.rows());
  }
  if (documents_.rows() == 0) {
    return InvalidArgument("no rows were sent; a fit needs at least {}", kMinTrainingRows);
  }
  submission_.job.set_rows(documents_.rows());
  if (fingerprint_ != nullptr) submission_.fingerprint = fingerprint_->value();
  EndRecords(writer_);
  LOWDIM_RETURN_IF_ERROR(writer_.Finish());
  LOWDIM_RETURN_IF_ERROR(blob_->Commit());
  submission_.upload = blob_->blob();
  return backend_.store.catalog->Submit(submission_);
}

}  // namespace lowdim::server
