#include "core/model/erase.h"

#include <absl/container/flat_hash_set.h>

#include <deque>

#include "core/classify/neighborhood.h"
#include "core/model/spec.h"
#include "core/retrieval/merge.h"

namespace lowdim {
namespace {

template <typename Visit>
void ForEachLive(const Corpus& corpus, const Visit& visit) {
  for (const Corpus::Part& part : corpus.parts())
    part.live->ForEach([&](size_t i) { visit(StoredDocument{part.segment.get(), i}); });
}

Extractor WithLiveWords(const Model& model) {
  const auto have_term = [&](TermId term) {
    return std::ranges::any_of(model.corpus().parts(), [&](const Corpus::Part& part) {
      return part.segment->terms()->CountWith(term, *part.live) > 0;
    });
  };
  const auto for_each_row = [&](const std::function<void(const FeatureRow&)>& visit) {
    ForEachLive(model.corpus(), [&](const StoredDocument& stored) {
      if (!stored.coordinates().empty()) visit(stored.segment->FeaturesOf(stored.number));
    });
  };
  Extractor extractor = model.map().parts().extractor;
  if (auto smaller = extractor.featurizer->WithOnlyWordsOf({have_term, for_each_row}))
    extractor.featurizer = std::move(smaller);
  return extractor;
}

Calibration WithLiveClasses(const Model& model, const std::set<std::string_view>& labels) {
  const Corpus& corpus = model.corpus();
  const Calibration& old = model.calibration();
  const Corpus::Part& fitted = corpus.parts()[0];
  Calibration kept{{old.linear.labels, old.linear.columns, Matrix(old.linear.weights.view())},
                   old.forest,
                   old.blend,
                   old.local,
                   old.blend_pseudocount,
                   old.erased + fitted.segment->labelled().Without(*fitted.live).Count()};
  LinearScorer& linear = kept.linear;
  for (std::string& label : linear.labels) {
    if (!labels.contains(label)) label.clear();
  }
  if (!corpus.rules().traits.columns_are_terms || linear.labels.empty()) return kept;
  // A text's columns are hashes of its words, which would confirm a guess at one.
  absl::flat_hash_set<uint32_t> used;
  ForEachLive(corpus, [&](const StoredDocument& stored) {
    const ClassRow row = ClassRow::Of(stored, corpus);
    for (const SparseEntry& entry : row.view().sparse) used.insert(entry.index);
  });
  std::vector<RowId> places;
  for (RowId place = 0; place <= linear.columns.size(); ++place) {
    if (place == linear.columns.size() || used.contains(linear.columns[place]))
      places.push_back(place);
  }
  linear.weights = GatherRows(linear.weights.view(), places);
  std::erase_if(linear.columns, [&](uint32_t column) { return !used.contains(column); });
  return kept;
}

// The live documents of one part on their way into the new model.
struct Survivors {
  Status CopyFrom(const Corpus::Part& part, const Map& map) {
    LOWDIM_ASSIGN_OR_RETURN(placements, CopyLive({&part, 1}, *map.rules(), rows));
    for (size_t i = 0; i < placements.terms.size() && map.rules()->traits.columns_are_terms; ++i) {
      Features features;
      map.parts().extractor.Apply(Input(placements.texts[i]), features).IgnoreError();
      rows[i] = of_texts.emplace_back(std::move(features.sparse));
    }
    return OkStatus();
  }

  bool is_placed(size_t i) const { return placements.row_of[i] != kNone; }

  void PlaceBy(const Map& map) {
    for (size_t i = 0; i < rows.size(); ++i) {
      if (is_placed(i))
        std::ranges::copy(map.Reduce(rows[i], false).coordinates,
                          placements.coordinates[i].begin());
    }
  }

  std::vector<FeatureRow> rows;
  // A corpus keeps no row for a text, so the rows are held here.
  std::deque<std::vector<SparseEntry>> of_texts;
  Placements placements;
};

// Returns the old rows that some live document has.
Bitset RowsInUse(const RowStore& store, const std::deque<Survivors>& parts) {
  Bitset used(store.size());
  for (const Survivors& part : parts) {
    for (size_t i = 0; i < part.rows.size(); ++i) {
      const std::optional<RowId> row = part.is_placed(i) ? store.Find(part.rows[i]) : std::nullopt;
      if (row) used.Set(*row);
    }
  }
  return used;
}

// Gives `parts` new rows and an index, and returns the rows for the fitted documents.
StatusOr<IndexedRows> KeepRows(const Map& old, const Bitset& used, std::deque<Survivors>& survivors,
                               Map::Parts& parts, const Context& context) {
  const FeatureRows trained = old.parts().index->rows();
  std::vector<FeatureRow> rows;
  used.ForEach([&](size_t row) {
    if (row < trained.rows()) rows.push_back(trained[row]);
  });
  const size_t kept = rows.size();
  if (2 * kept < trained.rows() || kept < kMinTrainingRows) {
    for (const Survivors& part : survivors) {
      for (size_t i = 0; i < part.rows.size() && rows.size() < trained.rows(); ++i) {
        if (part.is_placed(i) &&
            old.parts().rows->Find(part.rows[i]).value_or(kNone) >= trained.rows())
          rows.push_back(part.rows[i]);
      }
    }
  }
  const auto distinct = [&](std::vector<RowId>& row_of) {
    return RowStore::Distinct(rows, trained.is_sparse(), trained.cols(), row_of);
  };
  // A map needs a few rows, even if they have to be made up.
  std::deque<Features> made_up;
  for (std::vector<RowId> row_of(rows.size());
       kept < kMinTrainingRows && distinct(row_of).size() < kMinTrainingRows; row_of.push_back(0)) {
    const auto value = static_cast<float>(made_up.size() + 1);
    rows.push_back(made_up
                       .emplace_back(trained.is_sparse()
                                         ? Features{.sparse = {{0, value}}}
                                         : Features{.dense = std::vector(trained.cols(), value)})
                       .row());
  }

  std::vector<RowId> row_of(rows.size());
  const size_t first_document = rows.size();
  Survivors& fitted = survivors[0];
  rows.insert(rows.end(), fitted.rows.begin(), fitted.rows.end());
  row_of.insert(row_of.end(), fitted.placements.row_of.begin(), fitted.placements.row_of.end());
  parts.rows = std::make_shared<RowStore>(distinct(row_of));
  fitted.placements.row_of.assign(row_of.begin() + first_document, row_of.end());

  const FeatureRows all = parts.rows->rows();
  const size_t training = 1 + std::ranges::max(std::span(row_of).first(first_document));
  LOWDIM_ASSIGN_OR_RETURN(parts.index, NeighborIndex::Build(all.Slice(0, training),
                                                            old.parts().index->kind(), 0, context));
  IndexedRows indexed{parts.rows, parts.index};
  if (training < all.rows() && !old.rules()->traits.columns_are_terms) {
    const NeighborSearch search =
        old.rules()->always_exact ? NeighborSearch::kExact : DefaultNeighborSearch(all);
    LOWDIM_ASSIGN_OR_RETURN(indexed.index, NeighborIndex::Build(all, search, 0, context));
  }
  return indexed;
}

std::vector<std::optional<RowId>> OldNumbers(const Map& old, FeatureRows rows) {
  std::vector<std::optional<RowId>> numbers(rows.rows());
  for (size_t row = 0; row < rows.rows(); ++row) {
    const RowId number = old.parts().rows->Find(rows[row]).value_or(kNone);
    if (number < old.parts().index->rows().rows()) numbers[row] = number;
  }
  return numbers;
}

StatusOr<Model> WithNewMap(const Model& model, const Context& context) {
  const Map& old = model.map();
  std::deque<Survivors> survivors;
  for (const Corpus::Part& part : model.corpus().parts()) {
    LOWDIM_RETURN_IF_ERROR(context.CheckStop());
    LOWDIM_RETURN_IF_ERROR(survivors.emplace_back().CopyFrom(part, old));
  }
  std::set<std::string_view> labels;
  ForEachLive(model.corpus(),
              [&](const StoredDocument& one) { labels.insert(one.document().label); });

  Map::Parts parts{WithLiveWords(model), old.parts().rows, old.parts().index};
  IndexedRows fitted_rows = model.corpus().parts()[0].segment->contents().rows;
  const Bitset used = RowsInUse(*parts.rows, survivors);
  const bool loses_rows = used.Count() < used.size();
  if (loses_rows) {
    LOWDIM_ASSIGN_OR_RETURN(fitted_rows, KeepRows(old, used, survivors, parts, context));
  }
  parts.reducer = old.parts().reducer->RestrictedTo(
      {*parts.index, OldNumbers(old, parts.index->rows()), labels});
  CorpusRules rules = *old.rules();
  rules.is_restricted = true;
  const auto map = std::make_shared<Map>(std::move(parts), std::move(rules));

  for (Survivors& part : survivors) {
    if (loses_rows) part.PlaceBy(*map);
    LOWDIM_RETURN_IF_ERROR(part.placements.IndexPoints(*map->rules(), context));
    LOWDIM_RETURN_IF_ERROR(part.placements.passages.BuildIndex(*map->rules(), context));
  }
  if (!map->rules()->traits.columns_are_terms) survivors[0].placements.rows = fitted_rows;
  Corpus corpus(map->rules(), std::move(survivors[0].placements));
  for (survivors.pop_front(); !survivors.empty(); survivors.pop_front()) {
    Survivors& part = survivors.front();
    LOWDIM_RETURN_IF_ERROR(part.placements.SetRows(part.rows, *map->rules(), &context));
    LOWDIM_ASSIGN_OR_RETURN(
        corpus, corpus.With(std::make_shared<Segment>(std::move(part.placements), *map->rules())));
  }
  return Model(map, std::move(corpus),
               std::make_shared<Calibration>(WithLiveClasses(model, labels)));
}

bool MapMayHoldDeleted(const Corpus& corpus) {
  return corpus.parts()[0].hides_any() || corpus.rules().is_restricted;
}

}  // namespace

uint64_t BytesToErase(const Model& model) {
  const bool copies_all = MapMayHoldDeleted(model.corpus());
  uint64_t bytes =
      copies_all ? model.FittedFootprint().peak() + model.map().parts().rows->bytes_in_file() : 0;
  for (const Corpus::Part& part : model.corpus().parts().subspan(1)) {
    if (copies_all || part.hides_any()) bytes += BytesToMerge({&part, 1});
  }
  return bytes;
}

StatusOr<Model> WithoutDeleted(const Model& model, const Context& context) {
  if (MapMayHoldDeleted(model.corpus())) return WithNewMap(model, context);
  Corpus corpus = model.corpus();
  for (const Corpus::Part& part : model.corpus().parts()) {
    if (!part.hides_any()) continue;
    LOWDIM_ASSIGN_OR_RETURN(auto merged, Merge({&part, 1}, corpus.rules(), context));
    corpus = corpus.WithMerged({&part, 1}, std::move(merged));
  }
  return model.WithCorpus(std::move(corpus));
}

}  // namespace lowdim
