#include "core/features/featurizers.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/finite.h"
#include "core/base/groups.h"
#include "core/features/count_featurizer.h"
#include "core/features/encoded_featurizer.h"
#include "core/features/image/image_featurizer.h"
#include "core/features/sparse_featurizer.h"
#include "core/features/table/table_featurizer.h"
#include "core/features/text/analyzer.h"
#include "core/features/text/passages.h"
#include "core/features/text/text_featurizer.h"
#include "core/features/text/text_options.h"
#include "core/features/vector_featurizer.h"
#include "core/io/footprint.h"

namespace lowdim {
namespace {

// Fills in the rows of `fitted`, and returns the featurizer that made them.
StatusOr<VectorFeaturizer> FitDense(Matrix<float> vectors, VectorFeaturizer::Options options,
                                    FittedFeatures& fitted, const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(
      VectorFeaturizer featurizer,
      VectorFeaturizer::Fit(vectors.view(), std::move(options), context.Part(0, 0.3)));
  LOWDIM_RETURN_IF_ERROR(
      context.Part(0.3, 0.7).ParallelFor(vectors.rows(), 1024, [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) {
          if (!featurizer.Scale(vectors[i]).ok()) fitted.row_of[i] = kNone;
        }
      }));
  fitted.rows = RowStore::Distinct(std::move(vectors), fitted.row_of);
  return featurizer;
}

// Does the same for columns that may have gaps, and units of their own.
StatusOr<VectorFeaturizer> FitColumns(Matrix<float> vectors, VectorFeaturizer::Options options,
                                      std::span<const Document> documents, FittedFeatures& fitted,
                                      const Context& context) {
  const GapFiller& gaps = options.gaps.emplace(GapFiller::Fit(vectors.view()));
  LOWDIM_RETURN_IF_ERROR(
      context.Silent().ParallelFor(vectors.rows(), 1024, [&](size_t begin, size_t end) {
        for (size_t i = begin; i < end; ++i) {
          if (!gaps.Fill(vectors[i]).ok()) fitted.row_of[i] = kNone;
        }
      }));
  if (!fitted.spec.scaling) {
    LOWDIM_ASSIGN_OR_RETURN(fitted.spec.scaling,
                            ChooseScaling(vectors.view(), documents, context.Silent()));
  }
  options.scaling = fitted.spec.scaling.value_or(ColumnScaling::kNone);
  return FitDense(std::move(vectors), std::move(options), fitted, context);
}

std::vector<ColumnSummary> CountGaps(MatrixView<float> vectors) {
  std::vector<ColumnSummary> columns(vectors.cols());
  for (size_t row = 0; row < vectors.rows(); ++row) {
    if (!FindNonFinite(vectors[row])) continue;
    for (size_t col = 0; col < columns.size(); ++col)
      columns[col].gaps += std::isnan(vectors[row][col]) ? 1 : 0;
  }
  return columns;
}

// Sparse rows are held twice: as they are collected, and later beside their inverted index.
size_t SparseBytes(size_t rows, size_t entries) {
  constexpr size_t kPerRow = 96;
  return rows * kPerRow + 2 * entries * sizeof(SparseEntry);
}

// `apply(i, row)` writes the features of input i.
template <typename Apply>
Status CollectSparse(const Apply& apply, FittedFeatures& fitted, const Context& context) {
  std::vector<std::vector<SparseEntry>> entries(fitted.row_of.size());
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(entries.size(), 256, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      if (!apply(i, entries[i]).ok()) fitted.row_of[i] = kNone;
    }
  }));
  const std::vector<FeatureRow> rows(entries.begin(), entries.end());
  fitted.rows = RowStore::Distinct(rows, true, fitted.extractor.featurizer->size(), fitted.row_of);
  return OkStatus();
}

// Single-precision inputs are rounded in place, so only doubles need more memory.
StatusOr<Matrix<float>> RoundAll(InputList inputs, std::span<const double> offsets,
                                 MemoryBudget& memory) {
  if (inputs.precision() == Precision::kSingle) {
    Matrix<float> vectors = std::move(inputs).TakeVectors();
    if (std::ranges::all_of(offsets, [](double offset) { return offset == 0; })) return vectors;
    for (size_t i = 0; i < vectors.rows(); ++i)
      VectorFeaturizer::Round(vectors[i], offsets, vectors[i]);
    return vectors;
  }
  LOWDIM_RETURN_IF_ERROR(memory.Claim(inputs.size() * offsets.size() * sizeof(float)).status());
  return VectorFeaturizer::RoundAll(inputs, offsets);
}

Status FitVectors(Records& records, Metric metric, FittedFeatures& fitted, MemoryBudget& memory,
                  const Context& context) {
  InputList inputs = std::exchange(records.inputs, InputList());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const std::optional<size_t> col = inputs[i].FindOutOfRange()) {
      return InvalidArgument("records[{}].vector[{}] is {}; values must be finite", i, *col,
                             inputs[i].At(*col));
    }
  }
  std::vector<double> offsets =
      records.packing ? records.packing->offsets : OffsetsFor(inputs, fitted.spec);
  LOWDIM_ASSIGN_OR_RETURN(Matrix<float> vectors,
                          records.packing ? std::move(inputs).TakeVectors()
                                          : RoundAll(std::move(inputs), offsets, memory));
  fitted.columns = CountGaps(vectors.view());
  LOWDIM_ASSIGN_OR_RETURN(VectorFeaturizer featurizer,
                          FitColumns(std::move(vectors), {std::move(offsets), metric},
                                     records.documents, fitted, context));
  fitted.extractor.featurizer = std::make_shared<VectorFeaturizer>(std::move(featurizer));
  return OkStatus();
}

Status FitTable(Records& records, Metric metric, FittedFeatures& fitted, MemoryBudget& memory,
                const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(TableCoding coding,
                          TableCoding::Fit(records, fitted.spec.scaling != ColumnScaling::kNone,
                                           fitted.columns, memory, context.Silent()));
  // Indicators and dates have no unit in common with any other column.
  if (!fitted.spec.scaling && !coding.holds_only_numbers())
    fitted.spec.scaling = ColumnScaling::kStandard;
  if (!fitted.spec.scaling && metric == Metric::kCosine) fitted.spec.scaling = ColumnScaling::kNone;
  LOWDIM_ASSIGN_OR_RETURN(memory, memory.Claim(records.size() * coding.size() * sizeof(float)));
  VectorFeaturizer::Options options{.offsets = OffsetsFor(CodeSample(records, coding), fitted.spec),
                                    .metric = metric,
                                    .fixed_weights = coding.FixedWeights()};
  for (size_t col = 0; col < coding.size(); ++col) {
    if (options.fixed_weights[col] > 0) options.offsets[col] = 0;
  }
  LOWDIM_ASSIGN_OR_RETURN(Matrix<float> vectors,
                          CodeAll(records, coding, options.offsets, context.Part(0, 0.5)));
  records.inputs = InputList();
  LOWDIM_ASSIGN_OR_RETURN(VectorFeaturizer scaler,
                          FitColumns(std::move(vectors), std::move(options), records.documents,
                                     fitted, context.Part(0.5, 1)));
  fitted.extractor.featurizer =
      std::make_shared<TableFeaturizer>(std::move(coding), std::move(scaler));
  return OkStatus();
}

Status FitSparse(const Records& records, Metric metric, FittedFeatures& fitted,
                 MemoryBudget& memory, const Context& context) {
  const InputList& inputs = records.inputs;
  LOWDIM_ASSIGN_OR_RETURN(memory, memory.Claim(SparseBytes(
                                      inputs.size(), inputs.bytes().size() / sizeof(SparseEntry))));
  const SparseFeaturizer featurizer =
      SparseFeaturizer::Fit(inputs, records.columns->sparse_size, metric);
  fitted.extractor.featurizer = std::make_shared<SparseFeaturizer>(featurizer);
  return CollectSparse(
      [&](size_t i, auto& row) { return featurizer.Scale(inputs[i].sparse(), row); }, fitted,
      context);
}

Status FitCounts(const Records& records, Metric metric, FittedFeatures& fitted,
                 MemoryBudget& memory, const Context& context) {
  const auto featurizer = std::make_shared<CountFeaturizer>(
      CountFeaturizer::Fit(records.inputs, records.columns->sparse_size, metric));
  fitted.extractor.featurizer = featurizer;
  MemoryTally tally(memory);
  std::vector<std::vector<SparseEntry>> entries(records.size());
  LOWDIM_RETURN_IF_ERROR(ForEachRecord(records, context, [&](size_t i) {
    Features features;
    Status status = featurizer->Apply(records.inputs[i], features);
    if (IsMalformed(status)) return status;
    if (!status.ok()) fitted.row_of[i] = kNone;
    entries[i] = std::move(features.sparse);
    return tally.Add(SparseBytes(1, entries[i].size()));
  }));
  const std::vector<FeatureRow> rows(entries.begin(), entries.end());
  fitted.rows = RowStore::Distinct(rows, true, featurizer->size(), fitted.row_of);
  LOWDIM_ASSIGN_OR_RETURN(
      memory, memory.Claim(SparseBytes(rows.size(), fitted.rows.rows().sparse().entries().size())));
  return OkStatus();
}

Status FitTexts(const InputList& texts, Metric metric, FittedFeatures& fitted, MemoryBudget& memory,
                const Context& context) {
  const v1::TextOptions options = fitted.spec.text.value_or(v1::TextOptions());
  LOWDIM_ASSIGN_OR_RETURN(auto owned,
                          TextFeaturizer::Fit(texts, *fitted.extractor.analyzer, options, metric,
                                              fitted.terms, context.Part(0, 0.9), memory));
  size_t terms = 0;
  size_t entries = 0;
  for (const TermCounts& text : fitted.terms) {
    terms += text.size();
    entries += owned->CountKnown(text);
  }
  // The corpus gets its own copy of the texts.
  LOWDIM_ASSIGN_OR_RETURN(memory, memory.Claim(texts.bytes().size() + terms * kTermFootprint.held +
                                               SparseBytes(texts.size(), entries)));
  LOWDIM_RETURN_IF_ERROR(memory.Claim(terms * kTermFootprint.passing).status());
  const TextFeaturizer& featurizer = *owned;
  fitted.extractor.featurizer = std::move(owned);
  return CollectSparse([&](size_t i, auto& row) { return featurizer.Weigh(fitted.terms[i], row); },
                       fitted, context.Part(0.9, 1));
}

Status FitEncoded(const Records& records, FittedFeatures& fitted, MemoryBudget& memory,
                  const Context& context) {
  const Extractor& extractor = fitted.extractor;
  const bool are_texts = extractor.analyzer != nullptr;
  // The corpus gets its own copy of the texts.
  LOWDIM_ASSIGN_OR_RETURN(
      memory, memory.Claim(records.size() * extractor.featurizer->size() * sizeof(float) +
                           (are_texts ? records.inputs.bytes().size() : 0)));
  Matrix<float> rows(records.size(), extractor.featurizer->size());
  fitted.terms.resize(are_texts ? records.size() : 0);
  MemoryTally tally(memory);
  LOWDIM_RETURN_IF_ERROR(ForEachRecord(records, context, [&](size_t i) {
    Features features;
    Status status = extractor.Apply(records.inputs[i], features);
    if (IsMalformed(status)) return status;
    if (!status.ok()) fitted.row_of[i] = kNone;
    std::ranges::copy(features.dense, rows[i].begin());
    const size_t terms = features.terms.size();
    if (are_texts) fitted.terms[i] = std::move(features.terms);
    return tally.Add(terms * kTermFootprint.peak());
  }));
  fitted.rows = RowStore::Distinct(std::move(rows), fitted.row_of);
  LOWDIM_ASSIGN_OR_RETURN(memory, memory.Claim(tally.sum()));
  return OkStatus();
}

StatusOr<ImageShape> ShapeOf(const Records& images, const v1::ImageOptions& options) {
  if (images.packing && images.packing->image_shape) return *images.packing->image_shape;
  ImageSurvey survey;
  LOWDIM_RETURN_IF_ERROR(survey.Add(images));
  return survey.ChooseShape(options);
}

StatusOr<Matrix<float>> PixelsOf(Records& images, const ImageShape& shape, MemoryBudget& memory,
                                 const Context& context) {
  if (images.packing) return std::exchange(images.inputs, InputList()).TakeVectors();
  LOWDIM_ASSIGN_OR_RETURN(memory, memory.Claim(images.size() * shape.values() * sizeof(float)));
  return DecodeAll(images, shape, context);
}

Status FitImages(Records& images, Metric metric, FittedFeatures& fitted, MemoryBudget& memory,
                 const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(const ImageShape shape,
                          ShapeOf(images, fitted.spec.image.value_or(v1::ImageOptions())));
  SetShape(shape, fitted.spec);
  LOWDIM_ASSIGN_OR_RETURN(Matrix<float> pixels,
                          PixelsOf(images, shape, memory, context.Part(0, 0.9)));
  LOWDIM_ASSIGN_OR_RETURN(VectorFeaturizer scaler,
                          FitDense(std::move(pixels), {std::vector<double>(shape.values()), metric},
                                   fitted, context.Part(0.9, 1)));
  fitted.extractor.featurizer = std::make_shared<ImageFeaturizer>(shape, std::move(scaler));
  return OkStatus();
}

template <typename Options>
bool AreEqual(const std::optional<Options>& a, const std::optional<Options>& b) {
  if (!a || !b) return a.has_value() == b.has_value();
  return google::protobuf::util::MessageDifferencer::Equals(*a, *b);
}

}  // namespace

bool FeatureSpec::operator==(const FeatureSpec& other) const {
  return metric == other.metric && scaling == other.scaling && counts == other.counts &&
         count_components == other.count_components && encoder == other.encoder &&
         AreEqual(text, other.text) && AreEqual(image, other.image);
}

std::vector<double> OffsetsFor(const InputList& vectors, const FeatureSpec& spec) {
  // Under cosine an offset would change the vectors' directions, unless they are centred anyway.
  const bool may_shift = spec.metric != Metric::kCosine || spec.scaling == ColumnScaling::kStandard;
  return may_shift ? FindOffsets(vectors) : std::vector<double>(vectors[0].columns());
}

Status Validate(const FeatureSpec& spec) {
  if (spec.counts && spec.scaling == ColumnScaling::kStandard)
    return InvalidArgument("spec.scaling is standard, which does not go with spec.counts");
  if (!spec.encoder.empty() && spec.image)
    return InvalidArgument("spec.image does not go with spec.encoder, which has its own size");
  if (!spec.encoder.empty() && spec.metric == Metric::kEuclidean)
    return InvalidArgument("spec.metric is euclidean, and an encoder's vectors need cosine");
  if (spec.text) LOWDIM_RETURN_IF_ERROR(Validate(*spec.text));
  return spec.image ? Validate(*spec.image) : OkStatus();
}

Status CheckInputKind(const FeatureSpec& spec, InputKind kind) {
  if (spec.scaling == ColumnScaling::kStandard && kind != InputKind::kVector &&
      kind != InputKind::kTable) {
    return InvalidArgument(
        "spec.scaling is standard, which applies only to dense vectors and tables, and these "
        "records have {} inputs",
        NameOf(kind));
  }
  if (spec.counts && kind != InputKind::kVector && kind != InputKind::kSparse) {
    return InvalidArgument("spec.counts applies only to vectors, and these records have {}",
                           kind == InputKind::kTable ? "columns of categories or dates"
                                                     : fmt::format("{} inputs", NameOf(kind)));
  }
  const bool stray_text = spec.text && kind != InputKind::kText;
  if (!stray_text && !(spec.image && kind != InputKind::kImage)) return OkStatus();
  return InvalidArgument("spec.{0} applies only to {0}s, and these records have {1} inputs",
                         stray_text ? "text" : "image", NameOf(kind));
}

void SetShape(const ImageShape& shape, FeatureSpec& spec) {
  v1::ImageOptions& resolved = spec.image.emplace();
  resolved.set_width(shape.width);
  resolved.set_height(shape.height);
  resolved.set_color(shape.color);
}

StatusOr<FittedFeatures> BeginFeatures(InputKind kind, std::shared_ptr<const Columns> columns,
                                       const FeatureSpec& spec) {
  LOWDIM_RETURN_IF_ERROR(CheckInputKind(spec, kind));
  const EncodingRules& encoding = columns->encoding;
  const Metric metric = spec.metric.value_or(
      kind == InputKind::kText || encoding.size > 0 ? Metric::kCosine : Metric::kEuclidean);
  FittedFeatures fitted{.spec = spec};
  fitted.spec.metric = metric;
  const bool may_standardize =
      kind == InputKind::kTable || (kind == InputKind::kVector && metric != Metric::kCosine);
  if (!spec.scaling && (!may_standardize || spec.counts))
    fitted.spec.scaling = ColumnScaling::kNone;
  Extractor& extractor = fitted.extractor;
  if (kind == InputKind::kText) {
    fitted.spec.text = Resolve(spec.text.value_or(v1::TextOptions()));
    extractor.analyzer = std::make_shared<Analyzer>(*fitted.spec.text);
    extractor.passage_bytes = encoding.encoder.empty()
                                  ? kUsualPassageBytes
                                  : std::max(kLeastPassageBytes, encoding.passage_bytes);
  }
  if (encoding.size > 0)
    extractor.featurizer = std::make_shared<EncodedFeaturizer>(kind, encoding.size, metric);
  extractor.columns = std::move(columns);
  return fitted;
}

StatusOr<FittedFeatures> FitFeatures(Records& records, const FeatureSpec& spec,
                                     MemoryBudget& memory, const Context& context) {
  const InputKind kind =
      records.packing && records.packing->image_shape ? InputKind::kImage : records.inputs.kind();
  LOWDIM_ASSIGN_OR_RETURN(FittedFeatures fitted, BeginFeatures(kind, records.columns, spec));
  LOWDIM_ASSIGN_OR_RETURN(memory, memory.Claim(WorkingBytes(records.inputs, context.threads())));
  const Metric metric = fitted.spec.metric.value_or(Metric::kEuclidean);
  fitted.row_of.resize(records.size());
  if (records.columns->encoding.size > 0) {
    LOWDIM_RETURN_IF_ERROR(FitEncoded(records, fitted, memory, context));
    return fitted;
  }
  if (spec.counts) {
    LOWDIM_RETURN_IF_ERROR(FitCounts(records, metric, fitted, memory, context));
    return fitted;
  }
  switch (kind) {
    case InputKind::kVector:
      LOWDIM_RETURN_IF_ERROR(FitVectors(records, metric, fitted, memory, context));
      break;
    case InputKind::kTable:
      LOWDIM_RETURN_IF_ERROR(FitTable(records, metric, fitted, memory, context));
      break;
    case InputKind::kSparse:
      LOWDIM_RETURN_IF_ERROR(FitSparse(records, metric, fitted, memory, context));
      break;
    case InputKind::kText:
      LOWDIM_RETURN_IF_ERROR(FitTexts(records.inputs, metric, fitted, memory, context));
      break;
    case InputKind::kImage:
      LOWDIM_RETURN_IF_ERROR(FitImages(records, metric, fitted, memory, context));
      break;
  }
  return fitted;
}

}  // namespace lowdim
