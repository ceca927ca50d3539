#include "server/api/fit_upload.h"

#include <xxhash.h>

#include <utility>

#include "server/convert/documents.h"
#include "server/convert/spec.h"
#include "server/convert/vectors.h"
#include "server/jobs/job_runner.h"
#include "server/store/collector.h"

namespace lowdim::server {

// A hash of an upload that does not depend on how it was cut into batches or encoded.
class FitUpload::Fingerprint final : public ByteSink {
 public:
  Fingerprint() : state_(XXH3_createState(), XXH3_freeState) {
    if (state_ == nullptr) throw std::bad_alloc();
    XXH3_64bits_reset(state_.get());
  }

  Status Append(std::span<const std::byte> bytes) override {
    XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
    return OkStatus();
  }

  StatusOr<uint64_t> Finish(const v1::Spec& spec, std::span<const Document> documents) {
    SectionWriter writer(*this, "fingerprint");
    writer.WriteString("spec", spec.SerializeAsString());
    SaveDocuments(documents, writer);
    LOWDIM_RETURN_IF_ERROR(writer.Finish());
    return XXH3_64bits_digest(state_.get());
  }

 private:
  std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> state_;
};

StatusOr<std::unique_ptr<FitUpload>> FitUpload::Begin(const v1::FitHeader& header,
                                                      const Backend& backend) {
  const Limits& limits = backend.limits;
  LOWDIM_RETURN_IF_ERROR(CheckId(header.model_id(), "header.model_id", limits));
  LOWDIM_RETURN_IF_ERROR(
      limits.id_bytes.Check(header.request_id().size(), "header.request_id's size in bytes"));
  LOWDIM_RETURN_IF_ERROR(SpecFromProto(header.spec(), limits).status());
  const std::vector<std::string_view> names(header.column_names().begin(),
                                            header.column_names().end());
  LOWDIM_RETURN_IF_ERROR(limits.features.Check(names.size(), "the number of header.column_names"));
  for (const std::string_view name : names) {
    LOWDIM_RETURN_IF_ERROR(limits.id_bytes.Check(name.size(), "a column name's size in bytes"));
  }
  Submission submission{.replace = header.replace(), .max_queued = limits.queued_jobs};
  submission.job.set_model_id(header.model_id());
  submission.job.set_request_id(header.request_id());
  *submission.job.mutable_spec() = header.spec();
  submission.job.DiscardUnknownFields();
  LOWDIM_RETURN_IF_ERROR(backend.store.catalog->CheckSubmission(submission));
  LOWDIM_ASSIGN_OR_RETURN(auto blob, NewBlob::Create(backend.store, "upload"));
  submission.upload_blob = blob->name();
  return std::make_unique<FitUpload>(std::move(submission), names, std::move(blob), backend);
}

FitUpload::FitUpload(Submission submission, std::span<const std::string_view> column_names,
                     std::unique_ptr<NewBlob> blob, const Backend& backend)
    : backend_(backend),
      submission_(std::move(submission)),
      blob_(std::move(blob)),
      writer_(*blob_, column_names),
      fingerprint_(std::make_unique<Fingerprint>()),
      has_names_(!column_names.empty()),
      columns_(column_names.size()) {}

FitUpload::~FitUpload() {
  blob_.reset();
  backend_.collector.Wake();
}

Status FitUpload::Add(const v1::FitBatch& batch) {
  const Limits& limits = backend_.limits;
  received_bytes_ += batch.ByteSizeLong();
  LOWDIM_RETURN_IF_ERROR(limits.fit_bytes.Check(received_bytes_, "the upload's size in bytes"));
  const BatchRules rules{.columns = columns_,
                         .wants = has_names_ ? "header.column_names has" : "the first row has",
                         .first_row = documents_.size(),
                         .max_rows = limits.fit_rows,
                         .max_columns = limits.features};
  LOWDIM_ASSIGN_OR_RETURN(const VectorBatch vectors,
                          VectorBatch::From(batch.records(), PackedOrNull(batch), rules));
  const MatrixView<float> rows = vectors.rows();
  if (rows.rows() == 0) return OkStatus();
  columns_ = rows.cols();
  for (int row = 0; std::cmp_less(row, rows.rows()); ++row) {
    LOWDIM_RETURN_IF_ERROR(
        AddDocument(batch.records().empty() ? v1::Record::default_instance() : batch.records(row)));
  }
  LOWDIM_RETURN_IF_ERROR(fingerprint_->Append(std::as_bytes(rows.values())));
  return writer_.AddVectors(rows);
}

Status FitUpload::AddDocument(const v1::Record& record) {
  const size_t row = documents_.size();
  LOWDIM_ASSIGN_OR_RETURN(Document document, DocumentFromProto(record, row, backend_.limits));
  if (const auto [first, is_new] = row_with_id_.emplace(document.id, row); !is_new) {
    return InvalidArgument("records[{}] and records[{}] both have the ID {}; IDs must be unique",
                           first->second, row, Quoted(document.id));
  }
  documents_.push_back(std::move(document));
  return OkStatus();
}

StatusOr<v1::Job> FitUpload::Commit(const v1::FitCommit& commit) {
  if (commit.rows() != documents_.size()) {
    return InvalidArgument("commit.rows is {}, but {} rows arrived", commit.rows(),
                           documents_.size());
  }
  if (documents_.empty()) {
    return InvalidArgument("no rows were sent; a fit needs at least {}", kMinTrainingRows);
  }
  submission_.job.set_rows(documents_.size());
  LOWDIM_ASSIGN_OR_RETURN(submission_.fingerprint,
                          fingerprint_->Finish(submission_.job.spec(), documents_));
  LOWDIM_RETURN_IF_ERROR(writer_.Finish(documents_));
  LOWDIM_RETURN_IF_ERROR(blob_->Commit());
  LOWDIM_ASSIGN_OR_RETURN(v1::Job job, backend_.store.catalog->Submit(submission_));
  backend_.jobs.JobsChanged();
  return job;
}

}  // namespace lowdim::server
