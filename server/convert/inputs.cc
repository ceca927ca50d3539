#include "server/convert/inputs.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/features/image/decoder.h"
#include "core/features/scaling.h"
#include "server/convert/markup.h"
#include "server/convert/table_rows.h"

namespace lowdim::server {
namespace {

InputKind KindOf(const v1::Record& record) {
  if (record.has_sparse()) return InputKind::kSparse;
  if (record.has_text()) return InputKind::kText;
  if (record.has_row()) return InputKind::kTable;
  return record.has_image() ? InputKind::kImage : InputKind::kVector;
}

Status CheckKinds(const Repeated<v1::Record>& records, bool is_packed, InputKind kind,
                  const BatchRules& rules) {
  if (is_packed && kind != InputKind::kVector) {
    return InvalidArgument("packed holds vector inputs; {} {} inputs", rules.wants, NameOf(kind));
  }
  for (int i = 0; i < records.size(); ++i) {
    const InputKind found = KindOf(records[i]);
    const bool has_vector = !records[i].vector().empty();
    if (found != InputKind::kVector && (has_vector || is_packed)) {
      return InvalidArgument(
          "records[{}] has both a vector and its {} set; {}", rules.first_row + i, NameOf(found),
          found == InputKind::kText ? "a model takes both only if its first document had both"
                                    : "give one input");
    }
    if (found == kind) continue;
    return InvalidArgument("records[{}] has {} input; {} {} inputs", rules.first_row + i,
                           found == InputKind::kVector && !has_vector ? "no" : NameOf(found),
                           rules.wants, NameOf(kind));
  }
  return OkStatus();
}

StatusOr<std::vector<SparseEntry>> EntriesOf(const v1::SparseVector& vector, size_t size) {
  if (size > 0 && vector.size() > 0 && vector.size() != size)
    return InvalidArgument("its size is {}; this model takes {}", vector.size(), size);
  if (vector.indices_size() != vector.values_size()) {
    return InvalidArgument("it has {} indices and {} values", vector.indices_size(),
                           vector.values_size());
  }
  std::vector<SparseEntry> entries(vector.indices_size());
  for (int i = 0; i < vector.indices_size(); ++i) {
    entries[i] = {vector.indices(i), vector.values(i)};
    if (std::isfinite(vector.values(i))) continue;
    return InvalidArgument("values[{}] is {}; values must be finite", i, vector.values(i));
  }
  std::ranges::sort(entries, {}, &SparseEntry::index);
  const auto twice = std::ranges::adjacent_find(entries, {}, &SparseEntry::index);
  if (twice != entries.end()) return InvalidArgument("the index {} comes twice", twice->index);
  size = std::max<size_t>(size, vector.size());
  if (size > 0 && !entries.empty() && entries.back().index >= size)
    return InvalidArgument("it has the index {}, and its size is {}", entries.back().index, size);
  return entries;
}

}  // namespace

Status CheckInput(Input input, InputKind kind, const Limits& limits) {
  if (kind == InputKind::kText)
    return limits.text_bytes.Check(input.bytes().size(), "its size in bytes");
  if (kind == InputKind::kSparse && !input.sparse().empty()) {
    return limits.features.Check(uint64_t{input.sparse().back().index} + 1,
                                 "its greatest index plus 1");
  }
  if (kind != InputKind::kImage) return OkStatus();
  LOWDIM_ASSIGN_OR_RETURN(const StoredImage image, InspectImage(input.bytes()));
  return limits.image_pixels.Check(
      image.width * image.height,
      fmt::format("at {} x {}, its number of pixels", image.width, image.height));
}

StatusOr<std::optional<InputKind>> NoteFirstRecord(const Repeated<v1::Record>& records,
                                                   const v1::PackedMatrix* packed, Columns& columns,
                                                   const Limits& limits) {
  const v1::Record& first = records.empty() ? v1::Record::default_instance() : records[0];
  if (first.has_sparse()) {
    columns.sparse_size = columns.names.empty() ? first.sparse().size() : columns.names.size();
    LOWDIM_RETURN_IF_ERROR(limits.features.Check(columns.sparse_size, "records[0].sparse.size"));
    return InputKind::kSparse;
  }
  if (!columns.names.empty()) return InputKind::kVector;
  if (!first.has_text()) return std::nullopt;
  columns.encoding.size = packed != nullptr ? packed->columns() : first.vector_size();
  LOWDIM_RETURN_IF_ERROR(
      limits.features.Check(columns.encoding.size, "the length of records[0].vector"));
  return InputKind::kText;
}

StatusOr<InputBatch> InputBatch::From(const Repeated<v1::Record>& records,
                                      const v1::PackedMatrix* packed, std::optional<InputKind> kind,
                                      const BatchRules& rules, const Limits& limits) {
  for (int i = 0; i < records.size(); ++i) {
    if (records[i].markup() != v1::MARKUP_UNSPECIFIED && !records[i].has_text())
      return InvalidArgument("records[{}].markup applies only to a text", rules.first_row + i);
  }
  if (rules.known->encoding.size > 0)
    return WithVectors(records, packed, kind.value_or(InputKind::kText), rules, limits);
  InputKind given = InputKind::kVector;
  if (TableBatch::IsIn(records, packed)) {
    given = InputKind::kTable;
  } else if (packed == nullptr) {
    given = records.empty() ? kind.value_or(given) : KindOf(records[0]);
  }
  const InputKind wanted = kind.value_or(given);
  if (given == InputKind::kTable || (wanted == InputKind::kTable && given == InputKind::kVector))
    return OfTable(records, packed, wanted, rules, limits);
  const bool has_vectors = given == InputKind::kVector &&
                           (packed != nullptr || records.empty() || !records[0].vector().empty());
  if (rules.is_for_model && wanted == InputKind::kSparse && has_vectors) {
    BatchRules dense_rules = rules;
    dense_rules.columns = rules.known->sparse_size;
    LOWDIM_ASSIGN_OR_RETURN(const InputBatch dense,
                            OfKind(records, packed, given, dense_rules, limits));
    return dense.AsSparse(rules);
  }
  if (rules.is_for_model && wanted == InputKind::kVector && given == InputKind::kSparse &&
      records[0].sparse().size() > 0) {
    const Columns sized{.sparse_size = rules.columns};
    BatchRules sparse_rules = rules;
    sparse_rules.known = &sized;
    LOWDIM_ASSIGN_OR_RETURN(const InputBatch sparse,
                            OfKind(records, packed, given, sparse_rules, limits));
    return sparse.AsDense(rules, limits);
  }
  return OfKind(records, packed, wanted, rules, limits);
}

InputBatch::InputBatch(InputList owned) : kind_(owned.kind()), owned_(std::move(owned)) {
  for (size_t row = 0; row < owned_->size(); ++row) inputs_.push_back((*owned_)[row]);
}

StatusOr<InputBatch> InputBatch::OfTable(const Repeated<v1::Record>& records,
                                         const v1::PackedMatrix* packed, InputKind kind,
                                         const BatchRules& rules, const Limits& limits) {
  const Columns& columns = *rules.known;
  const bool has_rows = TableBatch::IsIn(records, packed) || (packed == nullptr && records.empty());
  if (kind == InputKind::kVector && columns.names.empty()) {
    return InvalidArgument(
        "records[{}] is a row of a table; {} vectors, and knows no names for their columns",
        rules.first_row, rules.wants);
  }
  if (kind != InputKind::kVector && kind != InputKind::kTable) {
    return InvalidArgument("records[{}] is a row of a table; {} {} inputs", rules.first_row,
                           rules.wants, NameOf(kind));
  }
  // A matrix with just the model's columns, in its order, can be used where it lies.
  if (kind == InputKind::kVector && packed != nullptr &&
      std::ranges::equal(packed->names(), columns.FeatureNames()) &&
      std::ranges::none_of(records, &v1::Record::has_row)) {
    return OfKind(records, packed, kind, rules, limits);
  }
  for (const size_t col : has_rows ? std::vector<size_t>() : columns.Features()) {
    if (columns.TypeOf(col) == ColumnType::kNumbers) continue;
    return InvalidArgument("records[{}] is no row; {} rows of a table, with a column {}",
                           rules.first_row, rules.wants, Quoted(columns.names[col]));
  }
  if (!has_rows)
    LOWDIM_RETURN_IF_ERROR(CheckKinds(records, packed != nullptr, InputKind::kVector, rules));
  LOWDIM_ASSIGN_OR_RETURN(
      const TableBatch table,
      has_rows ? TableBatch::From(records, packed, rules)
               : TableBatch::OfVectors(records, packed, columns.FeatureNames(), rules));
  LOWDIM_ASSIGN_OR_RETURN(TableRows rows, ReadTableRows(table, columns, kind, rules, limits));
  InputBatch batch(std::move(rows.inputs));
  batch.metadata_ = std::move(rows.metadata);
  return batch;
}

StatusOr<InputBatch> InputBatch::AsSparse(const BatchRules& rules) const {
  InputList sparse(InputKind::kSparse);
  std::vector<SparseEntry> entries;
  for (size_t row = 0; row < size(); ++row) {
    const Input dense = inputs_[row];
    if (dense.columns() < rules.columns) {
      return InvalidArgument("records[{}].vector has {} values; {} at least {}", row,
                             dense.columns(), rules.wants, rules.columns);
    }
    if (dense.FindOutOfRange(false))
      return InvalidArgument("records[{}].vector has a gap; {} sparse vectors", row, rules.wants);
    entries.clear();
    for (uint32_t col = 0; col < dense.columns(); ++col) {
      if (dense.At(col) != 0) entries.push_back({col, Narrowed(dense.At(col))});
    }
    sparse.Add(entries);
  }
  return InputBatch(std::move(sparse));
}

StatusOr<InputBatch> InputBatch::AsDense(const BatchRules& rules, const Limits& limits) const {
  LOWDIM_RETURN_IF_ERROR(limits.message_bytes.Check(size() * rules.columns * sizeof(float),
                                                    "as dense vectors, the inputs' size in bytes"));
  InputList dense;
  for (const Input sparse : inputs_) {
    std::vector<float> values(rules.columns);
    for (const SparseEntry& entry : sparse.sparse()) values[entry.index] = entry.value;
    dense.Add(values);
  }
  return InputBatch(std::move(dense));
}

StatusOr<InputBatch> InputBatch::OfKind(const Repeated<v1::Record>& records,
                                        const v1::PackedMatrix* packed, InputKind kind,
                                        const BatchRules& rules, const Limits& limits) {
  InputBatch batch(kind);
  LOWDIM_RETURN_IF_ERROR(CheckKinds(records, packed != nullptr, batch.kind_, rules));
  if (batch.kind_ == InputKind::kVector) {
    LOWDIM_ASSIGN_OR_RETURN(VectorBatch vectors, VectorBatch::From(records, packed, rules));
    const VectorBatch& rows = batch.vectors_.emplace(std::move(vectors));
    batch.inputs_.reserve(rows.size());
    for (size_t row = 0; row < rows.size(); ++row) batch.inputs_.emplace_back(rows[row]);
    return batch;
  }
  LOWDIM_RETURN_IF_ERROR(rules.CheckRowCount(records.size()));
  for (int i = 0; i < records.size(); ++i) {
    const Status added = batch.Add(records[i], rules.known->sparse_size, limits);
    if (!added.ok()) return AboutInput(added, batch.kind_, rules.first_row + i, records[i].id());
  }
  return batch;
}

Status InputBatch::Add(const v1::Record& record, size_t sparse_size, const Limits& limits) {
  if (kind_ == InputKind::kSparse) {
    LOWDIM_ASSIGN_OR_RETURN(sparse_.emplace_back(), EntriesOf(record.sparse(), sparse_size));
    inputs_.emplace_back(sparse_.back());
  } else {
    inputs_.emplace_back(
        std::string_view(kind_ == InputKind::kText ? record.text() : record.image()));
  }
  LOWDIM_RETURN_IF_ERROR(CheckInput(inputs_.back(), kind_, limits));
  return ReadMarkup(record.markup(), limits);
}

// Replaces the last input by its text.
Status InputBatch::ReadMarkup(v1::Markup markup, const Limits& limits) {
  if (markup == v1::MARKUP_UNSPECIFIED) return OkStatus();
  if (!v1::Markup_IsValid(markup)) return InvalidArgument("its markup is unknown");
  const auto read = markup == v1::MARKUP_HTML ? TextOfHtml : TextOfMarkdown;
  LOWDIM_ASSIGN_OR_RETURN(texts_.emplace_back(), read(inputs_.back().bytes()));
  inputs_.back() = Input(std::string_view(texts_.back()));
  own_bytes_ += texts_.back().size();
  return CheckInput(inputs_.back(), kind_, limits);
}

StatusOr<InputBatch> InputBatch::WithVectors(const Repeated<v1::Record>& records,
                                             const v1::PackedMatrix* packed, InputKind kind,
                                             const BatchRules& rules, const Limits& limits) {
  InputBatch batch(kind);
  std::optional<VectorBatch> vectors;
  if (packed != nullptr) {
    BatchRules sized = rules;
    sized.columns = rules.known->encoding.size;
    LOWDIM_ASSIGN_OR_RETURN(vectors, VectorBatch::From(records, packed, sized));
  }
  LOWDIM_RETURN_IF_ERROR(rules.CheckRowCount(records.size()));
  for (int row = 0; std::cmp_less(row, vectors ? vectors->size() : records.size()); ++row) {
    const v1::Record& record = records.empty() ? v1::Record::default_instance() : records[row];
    const std::span<const float> own(record.vector().data(), record.vector_size());
    std::optional<Input> vector;
    if (vectors || !own.empty()) vector = vectors ? (*vectors)[row] : Input(own);
    const Status added = batch.AddWithVector(record, vector, rules, limits);
    if (!added.ok()) return AboutInput(added, kind, rules.first_row + row, record.id());
  }
  return batch;
}

Status InputBatch::AddWithVector(const v1::Record& record, std::optional<Input> vector,
                                 const BatchRules& rules, const Limits& limits) {
  const EncodingRules& encoding = rules.known->encoding;
  const InputKind found = KindOf(record);
  if (found == kind_) {
    LOWDIM_RETURN_IF_ERROR(Add(record, 0, limits));
  } else if (found == InputKind::kVector && vector) {
    inputs_.emplace_back();
  } else {
    return InvalidArgument("it has {} input; {} {} inputs",
                           found == InputKind::kVector ? "no" : NameOf(found), rules.wants,
                           NameOf(kind_));
  }
  if (rules.are_documents && vector.has_value() != encoding.encoder.empty()) {
    return InvalidArgument("{}", vector
                                     ? "it has a vector, but this model's come from its encoder"
                                     : "it has no vector, which each document of this model needs");
  }
  if (!vector) return OkStatus();
  if (vector->columns() != encoding.size) {
    return InvalidArgument("its vector has {} values; {} {}", vector->columns(), rules.wants,
                           encoding.size);
  }
  if (const std::optional<size_t> col = vector->FindOutOfRange(false))
    return InvalidArgument("its vector[{}] is {}; values must be finite", *col, vector->At(*col));
  std::vector<float> values(encoding.size);
  for (size_t col = 0; col < values.size(); ++col) values[col] = Narrowed(vector->At(col));
  SetEncoding(size() - 1, std::move(values));
  return OkStatus();
}

void InputBatch::SetEncoding(size_t row, std::vector<float> encoding) {
  own_bytes_ += encoding.size() * sizeof(float);
  inputs_[row] = inputs_[row].WithEncoding(encodings_.emplace_back(std::move(encoding)));
}

InputList InputBatch::Copy() const {
  size_t bytes = 0;
  for (const Input input : inputs_) bytes += input.bytes().size();
  InputList list(kind_);
  list.Reserve(bytes);
  for (const Input input : inputs_) list.Add(input);
  return list;
}

}  // namespace lowdim::server
