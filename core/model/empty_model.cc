#include "core/model/empty_model.h"

#include <numeric>
#include <utility>

#include "core/features/image/image_featurizer.h"
#include "core/features/sparse_featurizer.h"
#include "core/features/text/text_featurizer.h"

namespace lowdim {
namespace {

constexpr size_t kFewestRowsToLearnFrom = 30;

class Origin final : public Reducer {
 public:
  std::string_view name() const override { return "none"; }
  size_t dim() const override { return 1; }
  void Embed(Query& query) const override {
    query.coordinates = {0};
    query.novelty = 0;
  }
  std::unique_ptr<Reducer> RestrictedTo(const RemainingRows& /*remaining*/) const override {
    return NoReducer();
  }
  void Save(SectionWriter& /*writer*/) const override {}
};

// Returns what must be learnt from rows, or nothing.
std::string_view WhatIsLearnt(InputKind kind, const FeatureSpec& spec) {
  if (kind == InputKind::kTable) return "the coding of a table with words, dates or gaps";
  if (spec.counts) return "the usual total of counts";
  return spec.scaling == ColumnScaling::kStandard ? "standard scaling" : "";
}

StatusOr<std::shared_ptr<const Featurizer>> PlainFeaturizer(InputShape shape, const Records& sample,
                                                            FeatureSpec& spec) {
  const Metric metric = spec.metric.value_or(Metric::kEuclidean);
  spec.scaling = ColumnScaling::kNone;
  if (shape.kind == InputKind::kText) {
    // A featurizer needs a column, and no word is empty.
    return std::make_shared<TextFeaturizer>(metric, std::vector<std::string>(1), false,
                                            std::vector<float>(1));
  }
  if (shape.kind == InputKind::kSparse) {
    return std::make_shared<SparseFeaturizer>(metric,
                                              std::max<size_t>(1, sample.columns->sparse_size), 1);
  }
  if (shape.kind == InputKind::kVector)
    return std::make_shared<VectorFeaturizer>(VectorFeaturizer::Plain(shape.size, metric));
  const v1::ImageOptions options = spec.image.value_or(v1::ImageOptions());
  ImageSurvey survey;
  LOWDIM_RETURN_IF_ERROR(survey.Add(sample));
  const ImageShape pixels = survey.empty()
                                ? ImageShape{options.width(), options.height(), options.color()}
                                : survey.ChooseShape(options);
  if (pixels.values() == 0) return InvalidArgument("an image is needed, to take the size from");
  SetShape(pixels, spec);
  return std::make_shared<ImageFeaturizer>(pixels,
                                           VectorFeaturizer::Plain(pixels.values(), metric));
}

StatusOr<Model> WithoutDocuments(Map::Parts parts, bool always_exact, bool is_learnt) {
  const Featurizer& featurizer = *parts.extractor.featurizer;
  const FeatureTraits traits = featurizer.traits();
  parts.rows =
      std::make_shared<RowStore>(RowStore::Distinct({}, traits.is_sparse, featurizer.size(), {}));
  LOWDIM_ASSIGN_OR_RETURN(
      parts.index, NeighborIndex::Build(parts.rows->rows(), NeighborSearch::kExact, 0, Context()));
  parts.reducer = NoReducer();
  v1::CodeOptions codes;
  codes.set_method(v1::CODE_METHOD_MEDIAN);
  LOWDIM_ASSIGN_OR_RETURN(
      BinaryCoder coder,
      BinaryCoder::Fit(Matrix<float>(1, 1).view(), Metric::kEuclidean, codes, 0, Context()));
  CorpusRules rules =
      RulesFor(parts.extractor, 1, Metric::kEuclidean, std::move(coder), always_exact);
  rules.has_map = false;
  // A coding holds words of the documents that it was learnt from, which an export must look at.
  rules.is_restricted = is_learnt;
  Placements none{.coordinates = {0, 1}};
  if (!traits.columns_are_terms) none.rows = {parts.rows, parts.index};
  const auto map = std::make_shared<Map>(std::move(parts), std::move(rules));
  return Model(map, Corpus(map->rules(), std::move(none)), std::make_shared<Calibration>());
}

}  // namespace

std::unique_ptr<Reducer> NoReducer() { return std::make_unique<Origin>(); }

StatusOr<EmptyModel> StartModel(InputShape shape, const Records& sample, const ModelSpec& spec,
                                MemoryBudget memory, const Context& context) {
  LOWDIM_ASSIGN_OR_RETURN(FittedFeatures features,
                          BeginFeatures(shape.kind, sample.columns, spec.features));
  const std::string_view learnt = WhatIsLearnt(shape.kind, spec.features);
  const bool has_enough = sample.size() >= kFewestRowsToLearnFrom;
  if (!learnt.empty() && !has_enough) {
    return InvalidArgument("{} is learnt from the first rows, so send at least {} at once, not {}",
                           learnt, kFewestRowsToLearnFrom, sample.size());
  }
  // Columns with names are measurements, whose units may differ.
  const bool learns = !learnt.empty() || (has_enough && shape.kind == InputKind::kVector &&
                                          !sample.columns->names.empty());
  if (learns) {
    std::vector<RowId> all(sample.size());
    std::iota(all.begin(), all.end(), 0);
    Records copy = sample.Subset(all);  // A fit takes the memory of its inputs.
    LOWDIM_ASSIGN_OR_RETURN(features, FitFeatures(copy, spec.features, memory, context));
  } else if (features.extractor.featurizer == nullptr) {
    LOWDIM_ASSIGN_OR_RETURN(features.extractor.featurizer,
                            PlainFeaturizer(shape, sample, features.spec));
  }
  LOWDIM_ASSIGN_OR_RETURN(Model model,
                          WithoutDocuments({.extractor = std::move(features.extractor)},
                                           spec.neighbor_search == NeighborSearch::kExact, learns));
  return EmptyModel{std::move(model), std::move(features.spec)};
}

StatusOr<Model> BlankModel() {
  LOWDIM_ASSIGN_OR_RETURN(const EmptyModel texts, StartModel({InputKind::kText}, {}, {}, {}, {}));
  return WithoutDocuments({.extractor = texts.model.map().parts().extractor, .is_blank = true},
                          false, false);
}

}  // namespace lowdim
