// The calls that write and read a model's documents.
#include <algorithm>
#include <utility>

#include "server/api/handlers.h"
#include "server/api/large_replies.h"
#include "server/api/rows.h"
#include "server/convert/documents.h"
#include "server/convert/filter.h"
#include "server/encoders/encoders.h"
#include "server/models/compactor.h"
#include "server/records/records_file.h"
#include "server/records/stored_records.h"

namespace lowdim::server {
namespace {

// A label that is left in the row would become metadata, and the document would lose its class.
Status CheckLabelsAreSet(const v1::UpsertRequest& request, const std::string& column) {
  for (int row = 0; row < request.records_size() && !column.empty(); ++row) {
    const v1::Record& record = request.records(row);
    const auto cell = record.row().fields().find(column);
    if (!record.label().empty() || cell == record.row().fields().end() ||
        cell->second.has_null_value()) {
      continue;
    }
    return InvalidArgument(
        "records[{}].row has {}, the model's column of labels; move it to the record's label", row,
        Quoted(column));
  }
  return OkStatus();
}

Status CheckHasIds(const v1::UpsertRequest& request) {
  for (int row = 0; std::cmp_less(row, CountRows(request)); ++row) {
    if (row >= request.records_size() || request.records(row).id().empty())
      return InvalidArgument("records[{}].id is empty; an upsert needs an ID for each record", row);
  }
  return OkStatus();
}

StatusOr<Records> RecordsOf(const v1::UpsertRequest& request, const Map& map, const Corpus& corpus,
                            const Limits& limits) {
  LOWDIM_ASSIGN_OR_RETURN(InputBatch inputs, InputsOf(request, map, limits));
  LOWDIM_RETURN_IF_ERROR(CheckHasIds(request));
  Records records{.inputs = inputs.Copy()};
  DocumentReader reader(limits, corpus.LabelSpellings());
  for (int row = 0; std::cmp_less(row, inputs.size()); ++row) {
    LOWDIM_ASSIGN_OR_RETURN(records.documents.emplace_back(),
                            reader.Next(request.records(row), inputs.TakeMetadata(row)));
    std::string& id = records.documents.back().id;
    if (const std::optional<StoredDocument> known = corpus.FindAnySpelling(id))
      id = known->document().id;
  }
  return records;
}

// Returns the memory that a model needs to stay open. The documents that were written since its fit
// count twice, since they are copied when they are merged or replayed.
uint64_t BytesToKeep(const Footprint& fitted, const Corpus& corpus) {
  Footprint sum = fitted + corpus.WrittenFootprint();
  for (const Corpus::Part& part : corpus.parts().subspan(1)) sum.held += part.LiveFootprint().held;
  return sum.peak();
}

Status CheckGrowth(const LiveModel& live, const Corpus& after, const Limit& memory) {
  const uint64_t bytes = BytesToKeep(live.fitted_footprint(), after);
  if (bytes <= memory.value) return OkStatus();
  return Error(memory.code,
               "with these documents the model would need more than this server's {:.1f} MiB "
               "({}); a refit drops what was deleted or replaced, and packs the rest",
               InMebibytes(memory.value), memory.flag);
}

// Sets `was_overtaken`, and stores nothing, if the model was blank, or if another write has
// meanwhile stored one of the IDs in another spelling.
Status TryUpsert(const v1::UpsertRequest& request, v1::UpsertResponse& response,
                 const Backend& backend, const Call& call, bool& was_overtaken) {
  const Limits& limits = backend.limits;
  LOWDIM_ASSIGN_OR_RETURN(const OpenModel open, OpenFor(request, response, backend));
  if (open.is_blank()) {
    was_overtaken = CountRows(request) > 0;
    LOWDIM_RETURN_IF_ERROR(call.check_stop());
    LOWDIM_RETURN_IF_ERROR(CheckHasIds(request));
    return was_overtaken ? ShapeBlankModel(request, open.head, backend, call) : OkStatus();
  }
  // A log is read whole, so writers wait for a checkpoint rather than outrun it.
  if (BytesToReadLog(open.head) > limits.memory.value / 4)
    LOWDIM_RETURN_IF_ERROR(backend.compactor.CheckpointNow(request.model_id(), call.check_stop));
  Change change;
  LOWDIM_RETURN_IF_ERROR(CheckLabelsAreSet(request, open.map().columns().label));
  LOWDIM_ASSIGN_OR_RETURN(change.upserted, RecordsOf(request, open.map(), open.corpus(), limits));
  // With helpers of low priority, a write takes one core at most from the queries.
  const Context context(&backend.background_pool, call.check_stop);
  // The vectors are copied into the log's entry, and by the catalog. That is claimed first, so that
  // a request that is too large is refused before the long work.
  const EncodingRules& encoding = open.map().columns().encoding;
  LOWDIM_RETURN_IF_ERROR(
      call.memory.Add(2 * CompleteEncodingBytes(change.upserted.inputs, encoding)));
  LOWDIM_RETURN_IF_ERROR(backend.encoders.Complete(change.upserted, encoding, Side::kDocument, 0,
                                                   call.memory.Budget(), context));
  LOWDIM_ASSIGN_OR_RETURN(const PlacedRecords placed,
                          open.map().Place(change.upserted, context, call.memory.Budget()));
  AddRowErrors(placed.unplaced, *response.mutable_row_errors());
  LOWDIM_ASSIGN_OR_RETURN(const std::string entry, change.Encode());
  Status growth;
  const auto plan = [&](const Corpus& before) -> StatusOr<LiveModel::Plan> {
    was_overtaken = std::ranges::any_of(change.upserted.documents, [&](const Document& document) {
      const std::optional<StoredDocument> known = before.FindAnySpelling(document.id);
      return known && known->document().id != document.id;
    });
    if (was_overtaken || change.size() == 0) {
      response.set_documents(before.size());
      return LiveModel::Plan{before, 0, entry};
    }
    LOWDIM_ASSIGN_OR_RETURN(Corpus after, before.With(placed.segment));
    if (after.size() > before.size())
      LOWDIM_RETURN_IF_ERROR(limits.fit_rows.Check(after.size(), "the number of documents"));
    growth = CheckGrowth(*open.live, after, limits.memory);
    LOWDIM_RETURN_IF_ERROR(growth);
    response.set_replaced(before.size() + change.size() - after.size());
    response.set_documents(after.size());
    return LiveModel::Plan{std::move(after), change.size(), entry};
  };
  Status status = WriteTo(open, request.model_id(), plan, backend, context);
  if (growth.ok()) return status;
  // Replaced documents take room until they are merged away.
  LOWDIM_RETURN_IF_ERROR(backend.compactor.MergeNow(*open.live, call.check_stop));
  return WriteTo(open, request.model_id(), plan, backend, context);
}

// Adds a document to the reply, and returns its size.
StatusOr<size_t> AddDocument(const StoredDocument& stored, const Map& map, const auto& request,
                             ReplySize& size, auto& response) {
  v1::Document proto;
  DocumentToProto(stored, map, {request.with_text(), request.with_vector()}, proto);
  std::string encoded = proto.SerializeAsString();
  const size_t bytes = encoded.size();
  LOWDIM_RETURN_IF_ERROR(size.Add(bytes));
  AddEncoded(response.kDocumentsFieldNumber, std::move(encoded), response);
  return bytes;
}

}  // namespace

Status Answer(const v1::UpsertRequest& request, v1::UpsertResponse& response,
              const Backend& backend, const Call& call) {
  // The records, the entry of the log and the catalog's copy of it together take about as much
  // memory as the request.
  LOWDIM_RETURN_IF_ERROR(call.memory.Add(call.memory.bytes()));
  const uint64_t reserved = call.memory.bytes();
  for (bool was_overtaken = true; was_overtaken;) {
    response.Clear();
    call.memory.Set(reserved);
    LOWDIM_RETURN_IF_ERROR(TryUpsert(request, response, backend, call, was_overtaken));
  }
  return OkStatus();
}

Status Answer(const v1::GetDocumentsRequest& request, v1::GetDocumentsResponse& response,
              const Backend& backend, const Call& call) {
  const Limits& limits = backend.limits;
  LOWDIM_RETURN_IF_ERROR(limits.query_rows.Check(request.ids_size(), "the number of ids"));
  LOWDIM_ASSIGN_OR_RETURN(const OpenModel open, OpenFor(request, response, backend));
  ReplySize size(limits.message_bytes, call.memory);
  for (const std::string& id : request.ids()) {
    if (const std::optional<StoredDocument> stored = open.corpus().FindAnySpelling(id)) {
      LOWDIM_RETURN_IF_ERROR(AddDocument(*stored, open.map(), request, size, response).status());
    } else {
      response.add_missing_ids(id);
    }
  }
  return OkStatus();
}

Status Answer(const v1::ListDocumentsRequest& request, v1::ListDocumentsResponse& response,
              const Backend& backend, const Call& call) {
  constexpr size_t kPageBytes = 1 << 20;
  LOWDIM_ASSIGN_OR_RETURN(const Filter filter, FilterOf(request, backend.limits));
  LOWDIM_ASSIGN_OR_RETURN(const OpenModel open, OpenFor(request, response, backend));
  const Selection selection(open.corpus(), filter);
  NameUnknownKeys(filter, open.corpus(), response);
  response.set_total(selection.Count());
  const size_t page_size = PageSize(request.page_size());
  const std::vector<StoredDocument> listed =
      selection.ListAfter(request.page_token(), page_size + 1);
  // A page ends by itself, so it is not held to a limit on messages that is lower still.
  const Limit no_limit{"", UINT64_MAX};
  ReplySize size(no_limit, call.memory);
  size_t count = 0;
  for (size_t bytes = 0; count < std::min(listed.size(), page_size) && bytes <= kPageBytes;
       ++count) {
    LOWDIM_ASSIGN_OR_RETURN(const size_t added,
                            AddDocument(listed[count], open.map(), request, size, response));
    bytes += added;
  }
  if (count < listed.size()) response.set_next_page_token(listed[count - 1].document().id);
  return OkStatus();
}

}  // namespace lowdim::server
