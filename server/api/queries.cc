#include "server/api/queries.h"

#include <atomic>
#include <limits>
#include <utility>

#include "core/model/model.h"
#include "server/convert/documents.h"
#include "server/convert/spec.h"
#include "server/convert/vectors.h"
#include "server/model_cache.h"

namespace lowdim::server {
namespace {

constexpr size_t kDefaultTop = 10;

Status ReplyTooLarge(const Limit& limit) {
  return Error(limit.code, "the reply would pass {} bytes ({}); send fewer rows in a call",
               limit.value, limit.flag);
}

// Calls answer(row) for each row. It returns the bytes that it added to the reply, or why the row
// has no answer.
template <typename Response, typename AnswerRow>
Status AnswerRows(size_t rows, Response& response, const Backend& backend,
                  const Context::StopCheck& check_stop, const AnswerRow& answer) {
  const Limit& max_bytes = backend.limits.message_bytes;
  std::atomic<size_t> reply_bytes = 0;
  std::vector<Status> errors(rows);
  const Context context(&backend.query_pool, [&] {
    return reply_bytes > max_bytes.value ? ReplyTooLarge(max_bytes) : check_stop();
  });
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(rows, 16, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end && reply_bytes <= max_bytes.value; ++row) {
      const StatusOr<size_t> bytes = answer(static_cast<int>(row));
      reply_bytes += bytes.value_or(0);
      errors[row] = bytes.status();
    }
  }));
  if (reply_bytes > max_bytes.value) return ReplyTooLarge(max_bytes);
  for (size_t row = 0; row < rows; ++row) {
    if (errors[row].ok()) continue;
    v1::RowError& error = *response.add_row_errors();
    error.set_row(row);
    error.set_code(errors[row].raw_code());
    error.set_message(Message(errors[row]));
  }
  return OkStatus();
}

template <typename Request, typename Response>
StatusOr<std::shared_ptr<const Model>> OpenModel(const Request& request, Response& response,
                                                 const Backend& backend) {
  LOWDIM_RETURN_IF_ERROR(CheckId(request.model_id(), "model_id", backend.limits));
  LOWDIM_ASSIGN_OR_RETURN(ModelHandle handle, backend.models.Get(request.model_id()));
  response.set_version(handle.version);
  return std::move(handle.model);
}

BatchRules QueryRules(size_t columns, const Limits& limits) {
  return {.columns = columns,
          .wants = "this model takes",
          .max_rows = limits.query_rows,
          .max_columns = limits.features};
}

template <typename Request>
StatusOr<VectorBatch> InputsOf(const Request& request, const Model& model, const Limits& limits) {
  return VectorBatch::From(request.records(), PackedOrNull(request),
                           QueryRules(model.input_size(), limits));
}

// The reply's size is known in advance, so it is checked before its memory is taken.
template <typename Request, typename Response>
StatusOr<VectorWriter> ReplyVectors(const Request& request, Response& response,
                                    Repeated<v1::Vector>& vectors, size_t rows, size_t columns,
                                    const Limits& limits) {
  if (rows * columns * sizeof(float) > limits.message_bytes.value) {
    return ReplyTooLarge(limits.message_bytes);
  }
  return VectorWriter(rows, columns, vectors,
                      request.has_packed() ? response.mutable_packed() : nullptr);
}

StatusOr<size_t> Count(bool is_set, size_t value, size_t by_default, std::string_view field,
                       const Limits& limits) {
  if (!is_set) return by_default;
  if (value == 0) return InvalidArgument("{} is 0; it must be at least 1", field);
  LOWDIM_RETURN_IF_ERROR(limits.top.Check(value, field));
  return value;
}

StatusOr<ClassifyOptions> OptionsOf(const v1::ClassifyRequest& request, const Limits& limits) {
  if (!v1::Classifier_IsValid(request.classifier())) {
    return UnknownEnum("classifier", request.classifier());
  }
  ClassifyOptions options;
  if (request.classifier() == v1::CLASSIFIER_VOTE) options.kind = ClassifierKind::kVote;
  if (request.classifier() == v1::CLASSIFIER_CLASS_MEAN) options.kind = ClassifierKind::kClassMean;
  if (request.has_voters() && options.kind != ClassifierKind::kVote) {
    return InvalidArgument("voters applies only to the vote classifier");
  }
  LOWDIM_ASSIGN_OR_RETURN(options.voters, Count(request.has_voters(), request.voters(),
                                                options.voters, "voters", limits));
  if (request.has_max_distance()) options.max_distance = request.max_distance();
  if (std::isnan(options.max_distance) || options.max_distance < 0) {
    return InvalidArgument("max_distance is {}; it must be at least 0", options.max_distance);
  }
  return options;
}

}  // namespace

Status Answer(const v1::EmbedRequest& request, v1::EmbedResponse& response, const Backend& backend,
              const Context::StopCheck& check_stop) {
  LOWDIM_ASSIGN_OR_RETURN(const auto model, OpenModel(request, response, backend));
  LOWDIM_ASSIGN_OR_RETURN(const VectorBatch batch, InputsOf(request, *model, backend.limits));
  const MatrixView<float> inputs = batch.rows();
  LOWDIM_ASSIGN_OR_RETURN(const VectorWriter writer,
                          ReplyVectors(request, response, *response.mutable_coordinates(),
                                       inputs.rows(), model->dim(), backend.limits));
  constexpr float kNoScore = std::numeric_limits<float>::quiet_NaN();
  if (request.novelty()) response.mutable_novelty()->Resize(inputs.rows(), kNoScore);
  return AnswerRows(inputs.rows(), response, backend, check_stop, [&](int row) -> StatusOr<size_t> {
    LOWDIM_ASSIGN_OR_RETURN(const Embedding embedding, model->Embed(inputs[row]));
    writer.Set(row, embedding.coordinates);
    if (request.novelty()) response.set_novelty(row, embedding.novelty.value_or(kNoScore));
    return model->dim() * sizeof(float);
  });
}

Status Answer(const v1::ClassifyRequest& request, v1::ClassifyResponse& response,
              const Backend& backend, const Context::StopCheck& check_stop) {
  LOWDIM_ASSIGN_OR_RETURN(const ClassifyOptions options, OptionsOf(request, backend.limits));
  LOWDIM_ASSIGN_OR_RETURN(const size_t top, Count(request.has_top(), request.top(), kDefaultTop,
                                                  "top", backend.limits));
  LOWDIM_ASSIGN_OR_RETURN(const auto model, OpenModel(request, response, backend));
  if (model->classes() == 0) {
    return Error(StatusCode::kFailedPrecondition,
                 "model {} has no labelled documents; fit it with labels to classify",
                 Quoted(request.model_id()));
  }
  LOWDIM_ASSIGN_OR_RETURN(const VectorBatch batch, InputsOf(request, *model, backend.limits));
  const MatrixView<float> inputs = batch.rows();
  for (size_t row = 0; row < inputs.rows(); ++row) response.add_results();
  return AnswerRows(inputs.rows(), response, backend, check_stop, [&](int row) -> StatusOr<size_t> {
    LOWDIM_ASSIGN_OR_RETURN(const Classification answer, model->Classify(inputs[row], options));
    v1::Classification& result = *response.mutable_results(row);
    result.set_label(std::string(answer.label));
    for (size_t i = 0; i < answer.scores.size() && i < top; ++i) {
      v1::ClassScore& score = *result.add_scores();
      score.set_label(std::string(answer.scores[i].label));
      score.set_score(answer.scores[i].score);
    }
    HitToProto(answer.nearest, *result.mutable_nearest());
    return result.ByteSizeLong();
  });
}

Status Answer(const v1::SearchRequest& request, v1::SearchResponse& response,
              const Backend& backend, const Context::StopCheck& check_stop) {
  if (!v1::SearchMode_IsValid(request.mode())) return UnknownEnum("mode", request.mode());
  const SearchMode mode =
      request.mode() == v1::SEARCH_MODE_INPUT ? SearchMode::kInput : SearchMode::kEmbedding;
  LOWDIM_ASSIGN_OR_RETURN(const size_t top, Count(request.has_top(), request.top(), kDefaultTop,
                                                  "top", backend.limits));
  LOWDIM_ASSIGN_OR_RETURN(const auto model, OpenModel(request, response, backend));
  LOWDIM_ASSIGN_OR_RETURN(const VectorBatch batch, InputsOf(request, *model, backend.limits));
  const MatrixView<float> inputs = batch.rows();
  for (size_t row = 0; row < inputs.rows(); ++row) response.add_results();
  return AnswerRows(inputs.rows(), response, backend, check_stop, [&](int row) -> StatusOr<size_t> {
    LOWDIM_ASSIGN_OR_RETURN(const std::vector<Hit> hits, model->Search(inputs[row], top, mode));
    v1::SearchResult& result = *response.mutable_results(row);
    size_t bytes = 0;
    for (size_t i = 0; i < hits.size() && bytes <= backend.limits.message_bytes.value; ++i) {
      v1::Hit& hit = *result.add_hits();
      HitToProto(hits[i], hit);
      bytes += hit.ByteSizeLong();
    }
    return bytes;
  });
}

Status Answer(const v1::ReconstructRequest& request, v1::ReconstructResponse& response,
              const Backend& backend, const Context::StopCheck& check_stop) {
  LOWDIM_ASSIGN_OR_RETURN(const auto model, OpenModel(request, response, backend));
  if (!model->can_reconstruct()) {
    return Error(StatusCode::kFailedPrecondition,
                 "the method of model {} has no way back to inputs", Quoted(request.model_id()));
  }
  LOWDIM_ASSIGN_OR_RETURN(const VectorBatch batch,
                          VectorBatch::From(request.coordinates(), PackedOrNull(request),
                                            QueryRules(model->dim(), backend.limits)));
  const MatrixView<float> points = batch.rows();
  LOWDIM_ASSIGN_OR_RETURN(const VectorWriter writer,
                          ReplyVectors(request, response, *response.mutable_vectors(),
                                       points.rows(), model->input_size(), backend.limits));
  return AnswerRows(points.rows(), response, backend, check_stop, [&](int row) -> StatusOr<size_t> {
    LOWDIM_ASSIGN_OR_RETURN(const std::vector<float> input, model->Reconstruct(points[row]));
    writer.Set(row, input);
    return input.size() * sizeof(float);
  });
}

}  // namespace lowdim::server
