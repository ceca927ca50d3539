// Embed, Classify, Search and Reconstruct: check the batch, then answer its rows in parallel.
#include <atomic>
#include <limits>
#include <vector>

#include "core/base/thread_pool.h"
#include "core/retrieval/hit_weights.h"
#include "server/api/handlers.h"
#include "server/api/large_replies.h"
#include "server/api/rows.h"
#include "server/convert/documents.h"
#include "server/convert/filter.h"
#include "server/convert/query_options.h"
#include "server/convert/spec.h"
#include "server/encoders/encoders.h"

namespace lowdim::server {
namespace {

// Names the row in the error of a malformed input.
template <typename Request>
Status AboutRow(const Request& request, int row, InputKind kind, const Status& error) {
  return AboutInput(error, kind, row, request.records().empty() ? "" : request.records(row).id());
}

// Gives the encoder's vectors to the queries that have none of their own.
template <typename Request>
Status EncodeQueries(const Request& request, const EncodingRules& rules, InputBatch& inputs,
                     const Backend& backend, const Call& call) {
  std::vector<int> rows;
  std::vector<Input> lacking;
  for (int row = 0; std::cmp_less(row, inputs.size()); ++row) {
    if (!inputs[row].encoding().empty()) continue;
    rows.push_back(row);
    lacking.push_back(inputs[row]);
  }
  LOWDIM_ASSIGN_OR_RETURN(
      std::vector<Encoding> encodings,
      backend.encoders.Encode(rules, lacking, Side::kQuery, call.memory.Budget(),
                              Context(&backend.query_pool, call.check_stop)));
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!encodings[i].ok()) return AboutRow(request, rows[i], inputs.kind(), encodings[i].status());
    inputs.SetEncoding(rows[i], *std::move(encodings[i]));
  }
  return OkStatus();
}

// Returns the inputs of a query, once the memory to work on them is reserved.
template <typename Request>
StatusOr<InputBatch> QueriesOf(const Request& request, const OpenModel& open,
                               const Backend& backend, const Call& call,
                               bool needs_vectors = true) {
  constexpr size_t kBytesPerRow = 128;
  const Map& map = open.map();
  LOWDIM_ASSIGN_OR_RETURN(InputBatch inputs, InputsOf(request, map, backend.limits));
  const size_t threads = std::min(backend.query_pool.threads(), inputs.size());
  // An inverted index keeps a score for each document.
  size_t scores = 0;
  if (map.rules()->traits.is_sparse || map.rules()->has_terms) {
    for (const Corpus::Part& part : open.corpus().parts())
      scores += (part.size + part.passages) * sizeof(double);
  }
  LOWDIM_RETURN_IF_ERROR(call.memory.Add(inputs.size() * kBytesPerRow + threads * scores +
                                         inputs.own_bytes() + WorkingBytes(inputs, threads)));
  if (const EncodingRules& rules = map.columns().encoding; needs_vectors && !rules.encoder.empty())
    LOWDIM_RETURN_IF_ERROR(EncodeQueries(request, rules, inputs, backend, call));
  return inputs;
}

// Calls answer(row) for each row, which may say why it has no answer. A malformed row fails them
// all, and so does a reply that has grown too large.
template <typename Response, typename AnswerRow>
Status AnswerRows(size_t rows, Response& response, const Backend& backend, const Call& call,
                  const AnswerRow& answer) {
  constexpr size_t kNoRow = SIZE_MAX;
  std::vector<Status> errors(rows);
  std::atomic<size_t> refused = kNoRow;
  const Context context(&backend.query_pool, call.check_stop);
  const size_t grain = std::clamp<size_t>(rows / 16, 1, 16);  // One image may take long.
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(rows, grain, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end && refused == kNoRow; ++row) {
      errors[row] = answer(static_cast<int>(row));
      if (absl::IsResourceExhausted(errors[row])) refused = row;
    }
  }));
  if (refused != kNoRow) return errors[refused];
  if (const auto found = std::ranges::find_if(errors, IsMalformed); found != errors.end())
    return *found;
  AddRowErrors(errors, *response.mutable_row_errors());
  return OkStatus();
}

// Answers each row in parallel, where answer(row, bytes) encodes an item of the reply's `results`.
template <typename Response, typename AnswerRow>
Status EncodeRows(size_t rows, Response& response, const Backend& backend, const Call& call,
                  const AnswerRow& answer) {
  std::vector<std::string> results(rows);
  LOWDIM_RETURN_IF_ERROR(AnswerRows(rows, response, backend, call, [&](int row) {
    Status status = answer(row, results[row]);
    results[row].shrink_to_fit();
    return status;
  }));
  for (std::string& result : results)
    AddEncoded(Response::kResultsFieldNumber, std::move(result), response);
  return OkStatus();
}

template <typename Request, typename Result>
StatusOr<Result> ForRow(const Request& request, int row, InputKind kind, StatusOr<Result> result) {
  if (!IsMalformed(result.status())) return result;
  return AboutRow(request, row, kind, result.status());
}

// The reply's size is known in advance, so it is checked before its memory is taken.
template <typename Request, typename Response>
StatusOr<VectorWriter> ReplyVectors(const Request& request, Response& response,
                                    Repeated<v1::Vector>& vectors, size_t rows, size_t columns,
                                    ReplySize& size) {
  LOWDIM_RETURN_IF_ERROR(size.Add(rows * columns * sizeof(float)));
  return VectorWriter(rows, columns, vectors,
                      request.has_packed() ? response.mutable_packed() : nullptr);
}

std::string CodeOf(std::span<const float> coordinates, const BinaryCoder& coder) {
  const std::vector<uint64_t> words = coder.Encode(coordinates);
  return {reinterpret_cast<const char*>(words.data()), (coder.bits() + 7) / 8};
}

StatusOr<Probe> ProbeOfDocument(const std::string& id, const Corpus& corpus) {
  if (const std::optional<StoredDocument> stored = corpus.FindAnySpelling(id))
    return Probe::Of(*stored);
  return Error(StatusCode::kNotFound, "there is no document {}", Quoted(id));
}

Status CheckApplies(const v1::SearchRequest& request, const CorpusRules& rules) {
  if (request.has_spread() && !rules.has_terms)
    return InvalidArgument("spread applies only to a model of texts");
  if (request.has_vector_weight() && !rules.has_terms_and_vectors())
    return InvalidArgument("vector_weight applies only to a model of texts with vectors");
  return OkStatus();
}

}  // namespace

Status Answer(const v1::EmbedRequest& request, v1::EmbedResponse& response, const Backend& backend,
              const Call& call) {
  LOWDIM_ASSIGN_OR_RETURN(const OpenModel open, OpenFor(request, response, backend,
                                                        ModelCache::Need::kMap, request.version()));
  const Map& map = open.map();
  if (!map.rules()->has_map) return NoMapYet();
  LOWDIM_ASSIGN_OR_RETURN(const InputBatch inputs, QueriesOf(request, open, backend, call));
  ReplySize size(backend.limits.message_bytes, call.memory);
  LOWDIM_ASSIGN_OR_RETURN(const VectorWriter writer,
                          ReplyVectors(request, response, *response.mutable_coordinates(),
                                       inputs.size(), map.dim(), size));
  constexpr float kNoScore = std::numeric_limits<float>::quiet_NaN();
  if (request.novelty())
    response.mutable_novelty()->Resize(static_cast<int>(inputs.size()), kNoScore);
  for (size_t row = 0; row < inputs.size() && request.codes(); ++row) response.add_codes();
  return AnswerRows(inputs.size(), response, backend, call, [&](int row) -> Status {
    LOWDIM_ASSIGN_OR_RETURN(
        const Embedding embedding,
        ForRow(request, row, map.kind(), map.Embed(inputs[row], request.novelty())));
    writer.Set(row, embedding.coordinates);
    if (request.novelty()) response.set_novelty(row, embedding.novelty.value_or(kNoScore));
    if (request.codes()) response.set_codes(row, CodeOf(embedding.coordinates, map.rules()->coder));
    return request.codes() ? size.Add(response.codes(row).size()) : OkStatus();
  });
}

Status Answer(const v1::ClassifyRequest& request, v1::ClassifyResponse& response,
              const Backend& backend, const Call& call) {
  LOWDIM_ASSIGN_OR_RETURN(const ClassifyOptions options, OptionsOf(request, backend.limits));
  LOWDIM_ASSIGN_OR_RETURN(const size_t top, ScoresWanted(request, backend.limits));
  LOWDIM_ASSIGN_OR_RETURN(const Filter filter, FilterOf(request, backend.limits));
  LOWDIM_ASSIGN_OR_RETURN(const OpenModel open, OpenFor(request, response, backend));
  const Map& map = open.map();
  if (open.is_blank()) return NoDocumentsYet(request.model_id());
  if (NeedsMap(options.ResolvedMode()) && !map.rules()->has_map) return NoMapYet();
  if (options.kind == ClassifierKind::kSoftmax && map.scorer() == nullptr) {
    return Error(
        StatusCode::kFailedPrecondition,
        "model {} has no softmax layer; fit an autoencoder with spec.autoencoder.supervised",
        Quoted(request.model_id()));
  }
  LOWDIM_ASSIGN_OR_RETURN(const InputBatch inputs, QueriesOf(request, open, backend, call));
  ReplySize size(backend.limits.message_bytes, call.memory);
  LOWDIM_ASSIGN_OR_RETURN(const Classifier classifier,
                          open.snapshot->model.ClassifierFor(
                              options, filter, Context(&backend.query_pool, call.check_stop)));
  NameUnknownKeys(filter, open.corpus(), response);
  if (!classifier.has_voters()) {
    return Error(StatusCode::kFailedPrecondition, "model {} has no labelled documents{}{}",
                 Quoted(request.model_id()),
                 request.has_filter() ? " that pass the filter"
                                      : "; fit or upsert some with labels to classify",
                 AboutUnknownKeys(filter, open.corpus()));
  }
  const SearchMode mode = options.ResolvedMode();
  response.set_classifier(ClassifierToProto(options.ResolvedKind()));
  response.set_mode(ModeToProto(mode));
  return EncodeRows(
      inputs.size(), response, backend, call, [&](int row, std::string& bytes) -> Status {
        LOWDIM_ASSIGN_OR_RETURN(const Probe probe,
                                ForRow(request, row, map.kind(), map.ProbeFor(inputs[row], mode)));
        LOWDIM_ASSIGN_OR_RETURN(const Classification answer, classifier.Classify(probe));
        v1::Classification result;
        result.set_label(std::string(answer.label));
        for (size_t i = 0; i < answer.scores.size() && i < top; ++i) {
          v1::ClassScore& score = *result.add_scores();
          score.set_label(std::string(answer.scores[i].label));
          score.set_score(answer.scores[i].score);
        }
        if (answer.nearest) HitToProto(*answer.nearest, false, *result.mutable_nearest());
        result.AppendToString(&bytes);
        return size.Add(bytes.size());
      });
}

Status Answer(const v1::SearchRequest& request, v1::SearchResponse& response,
              const Backend& backend, const Call& call) {
  const Limits& limits = backend.limits;
  const bool by_document = !request.document_ids().empty();
  if (by_document && (request.has_packed() || !request.records().empty())) {
    return InvalidArgument("set inputs or document_ids, not both");
  }
  LOWDIM_RETURN_IF_ERROR(
      limits.query_rows.Check(request.document_ids_size(), "the number of document_ids"));
  LOWDIM_ASSIGN_OR_RETURN(const RankOptions options, OptionsOf(request, limits));
  if (request.with_weights())
    LOWDIM_RETURN_IF_ERROR(limits.neighbors.Check(options.count, "top, with weights,"));
  LOWDIM_ASSIGN_OR_RETURN(const Filter filter, FilterOf(request, limits));
  LOWDIM_ASSIGN_OR_RETURN(const OpenModel open, OpenFor(request, response, backend));
  const Map& map = open.map();
  const CorpusRules& rules = *map.rules();
  if (NeedsMap(options.mode) && !rules.has_map) return NoMapYet();
  const bool is_relevance = options.mode == SearchMode::kRelevance;
  response.set_mode(
      ModeToProto(is_relevance && !rules.has_terms ? SearchMode::kInput : options.mode));
  if (open.is_blank() && !by_document) {
    LOWDIM_RETURN_IF_ERROR(limits.query_rows.Check(CountRows(request), "the number of rows"));
    for (size_t row = 0; row < CountRows(request); ++row) response.add_results();
    return OkStatus();
  }
  LOWDIM_RETURN_IF_ERROR(CheckApplies(request, rules));
  LOWDIM_ASSIGN_OR_RETURN(const InputBatch inputs,
                          QueriesOf(request, open, backend, call, options.vector_weight > 0));
  ReplySize size(backend.limits.message_bytes, call.memory);
  const Selection selection(open.corpus(), filter);
  NameUnknownKeys(filter, open.corpus(), response);
  const size_t rows = by_document ? request.document_ids_size() : inputs.size();
  return EncodeRows(rows, response, backend, call, [&](int row, std::string& bytes) -> Status {
    LOWDIM_ASSIGN_OR_RETURN(
        const Probe probe,
        by_document ? ProbeOfDocument(request.document_ids(row), open.corpus())
                    : ForRow(request, row, map.kind(), map.ProbeFor(inputs[row], options.mode)));
    LOWDIM_ASSIGN_OR_RETURN(const std::vector<Hit> hits, Rank(selection, probe, options));
    std::optional<SnippetFinder> snippets;
    if (request.with_snippet() && rules.has_terms)
      snippets.emplace(open.corpus(), map.parts().extractor, probe);
    std::vector<std::optional<double>> weights(hits.size());
    if (request.with_weights()) weights = WeighHits(probe, hits, rules);
    constexpr size_t kUsualHitBytes = 32;
    bytes.reserve(hits.size() * kUsualHitBytes);
    v1::Hit proto;
    for (size_t rank = 0; rank < hits.size(); ++rank) {
      const Hit& hit = hits[rank];
      proto.Clear();
      HitToProto(hit, request.with_text(), proto);
      if (const std::optional<double>& weight = weights[rank]) proto.set_weight(*weight);
      if (snippets) {
        LOWDIM_RETURN_IF_ERROR(call.check_stop());
        SnippetToProto(snippets->Find(hit), hit.text, *proto.mutable_snippet());
      }
      LOWDIM_RETURN_IF_ERROR(
          size.Add(AppendEncoded(v1::SearchResult::kHitsFieldNumber, proto, bytes)));
    }
    return OkStatus();
  });
}

Status Answer(const v1::ReconstructRequest& request, v1::ReconstructResponse& response,
              const Backend& backend, const Call& call) {
  LOWDIM_ASSIGN_OR_RETURN(const OpenModel open,
                          OpenFor(request, response, backend, ModelCache::Need::kMap));
  const Map& map = open.map();
  if (!map.rules()->has_map) return NoMapYet();
  if (!map.can_reconstruct()) {
    return Error(StatusCode::kFailedPrecondition,
                 "the method of model {} has no way back to inputs", Quoted(request.model_id()));
  }
  LOWDIM_ASSIGN_OR_RETURN(const VectorBatch batch,
                          VectorBatch::From(request.coordinates(), PackedOrNull(request),
                                            QueryRules(map.dim(), backend.limits)));
  ReplySize size(backend.limits.message_bytes, call.memory);
  LOWDIM_ASSIGN_OR_RETURN(const VectorWriter writer,
                          ReplyVectors(request, response, *response.mutable_vectors(), batch.size(),
                                       map.input_size(), size));
  return AnswerRows(batch.size(), response, backend, call, [&](int row) -> Status {
    std::vector<float> point(map.dim());
    for (size_t axis = 0; axis < point.size(); ++axis)
      point[axis] = static_cast<float>(batch[row].At(axis));
    LOWDIM_ASSIGN_OR_RETURN(const std::vector<float> input, map.Reconstruct(point));
    writer.Set(row, input);
    return OkStatus();
  });
}

}  // namespace lowdim::server
