#include "core/features/extractor.h"

#include <algorithm>
#include <utility>

#include "core/features/count_featurizer.h"
#include "core/features/encoded_featurizer.h"
#include "core/features/image/image_featurizer.h"
#include "core/features/sparse_featurizer.h"
#include "core/features/table/table_featurizer.h"
#include "core/features/text/analyzer.h"
#include "core/features/text/passages.h"
#include "core/features/text/text_featurizer.h"
#include "core/features/vector_featurizer.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

template <typename Kind>
StatusOr<Extractor> WithoutTerms(StatusOr<Kind> featurizer) {
  LOWDIM_RETURN_IF_ERROR(featurizer.status());
  return Extractor{.featurizer = std::make_shared<Kind>(*std::move(featurizer))};
}

StatusOr<Extractor> LoadForTexts(const Columns& columns, SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const Metric metric, reader.ReadEnum("input.metric", Metric::kCosine));
  LOWDIM_ASSIGN_OR_RETURN(Analyzer analyzer, Analyzer::Load(reader));
  Extractor extractor{.analyzer = std::make_shared<Analyzer>(std::move(analyzer))};
  if (reader.IsNext("text.passage_bytes")) {
    LOWDIM_ASSIGN_OR_RETURN(
        extractor.passage_bytes,
        reader.ReadValue<size_t>("text.passage_bytes", kLeastPassageBytes, UINT32_MAX));
  }
  if (columns.encoding.size == 0) {
    LOWDIM_ASSIGN_OR_RETURN(extractor.featurizer, TextFeaturizer::Load(metric, reader));
    return extractor;
  }
  LOWDIM_ASSIGN_OR_RETURN(EncodedFeaturizer encoded,
                          EncodedFeaturizer::Load(InputKind::kText, columns.encoding.size, reader));
  extractor.featurizer = std::make_shared<EncodedFeaturizer>(std::move(encoded));
  return extractor;
}

StatusOr<Extractor> LoadOfKind(InputKind kind, const Columns& columns, SectionReader& reader) {
  if (kind == InputKind::kText) return LoadForTexts(columns, reader);
  if (columns.encoding.size > 0)
    return WithoutTerms(EncodedFeaturizer::Load(kind, columns.encoding.size, reader));
  if (kind == InputKind::kImage) return WithoutTerms(ImageFeaturizer::Load(reader));
  if (kind == InputKind::kTable) return WithoutTerms(TableFeaturizer::Load(columns, reader));
  if (reader.IsNext("counts.total")) return WithoutTerms(CountFeaturizer::Load(kind, reader));
  if (kind == InputKind::kVector) return WithoutTerms(VectorFeaturizer::Load(reader));
  return WithoutTerms(SparseFeaturizer::Load(reader));
}

}  // namespace

Status Extractor::Apply(Input input, Features& features) const {
  if (analyzer != nullptr) features.terms = analyzer->Count(input.bytes());
  return featurizer->Apply(input, features);
}

StatusOr<Extractor> Extractor::Load(SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const InputKind kind, reader.ReadEnum("input.kind", InputKind::kTable));
  Columns columns;
  if (reader.IsNext("input.names")) {
    LOWDIM_ASSIGN_OR_RETURN(columns, Columns::Load("input.names", reader));
  }
  LOWDIM_ASSIGN_OR_RETURN(Extractor extractor, LoadOfKind(kind, columns, reader));
  const std::vector<size_t> features = columns.Features();
  const auto is_no_number = [&](size_t col) { return columns.TypeOf(col) != ColumnType::kNumbers; };
  if (kind != InputKind::kTable && !columns.names.empty() &&
      (features.size() != extractor.featurizer->input_size() ||
       std::ranges::any_of(features, is_no_number))) {
    return reader.Damaged("does not fit the names of its columns");
  }
  extractor.columns = std::make_shared<Columns>(std::move(columns));
  return extractor;
}

void Extractor::Save(SectionWriter& writer) const {
  writer.WriteEnum("input.kind", featurizer->kind());
  if (*columns != Columns()) columns->Save("input.names", writer);
  if (analyzer != nullptr) {
    writer.WriteEnum("input.metric", featurizer->metric());
    analyzer->Save(writer);
    if (passage_bytes > 0) writer.WriteValue("text.passage_bytes", passage_bytes);
  }
  featurizer->Save(writer);
}

}  // namespace lowdim
