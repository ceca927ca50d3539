// This file fixes the order of a model's sections, which docs/storage.md lists.
#include <utility>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/methods/method.h"
#include "core/model/empty_model.h"
#include "core/model/model.h"
#include "core/model/spec.h"

namespace lowdim {
namespace {

// If this returns false, the fitted documents share the map's index, or are texts and need none.
bool DocumentsHaveOwnIndex(const Map& map) {
  return !map.rules()->traits.columns_are_terms &&
         map.parts().index->rows().rows() < map.parts().rows->size();
}

Status LoadMapping(SectionReader& reader, Map::Parts& parts) {
  LOWDIM_ASSIGN_OR_RETURN(const size_t training_rows,
                          reader.ReadValue("training_rows", kMinTrainingRows, parts.rows->size()));
  LOWDIM_ASSIGN_OR_RETURN(
      parts.index,
      NeighborIndex::Load(parts.rows->rows().Slice(0, training_rows), reader, parts.rows->file()));
  LOWDIM_ASSIGN_OR_RETURN(parts.reducer, LoadReducer(*parts.index, reader));
  return OkStatus();
}

Status LoadNoMapping(SectionReader& reader, Map::Parts& parts) {
  LOWDIM_ASSIGN_OR_RETURN(parts.is_blank, reader.ReadEnum("no_map.is_blank", true));
  if (parts.rows->size() > 0) return reader.Damaged("follows the rows of a map");
  LOWDIM_ASSIGN_OR_RETURN(
      parts.index, NeighborIndex::Build(parts.rows->rows(), NeighborSearch::kExact, 0, Context()));
  parts.reducer = NoReducer();
  return OkStatus();
}

}  // namespace

void Map::Save(SectionWriter& writer) const {
  parts_.extractor.Save(writer);
  parts_.rows->Save(writer);
  if (rules_->has_map) {
    writer.WriteValue("training_rows", parts_.index->rows().rows());
    parts_.index->Save(writer);
    SaveReducer(*parts_.reducer, writer);
  } else {
    writer.WriteEnum("no_map.is_blank", parts_.is_blank);
  }
  rules_->coder.Save(writer);
  writer.WriteEnum("corpus.metric", rules_->output_metric);
  writer.WriteEnum("corpus.always_exact", rules_->always_exact);
  writer.WriteEnum("corpus.fuses_embedding", rules_->fuses_embedding);
  writer.WriteEnum("corpus.joins_spellings", rules_->joins_spellings);
  writer.WriteEnum("corpus.is_restricted", rules_->is_restricted);
}

StatusOr<std::shared_ptr<const Map>> Map::Load(SectionReader& reader) {
  Parts parts;
  LOWDIM_ASSIGN_OR_RETURN(parts.extractor, Extractor::Load(reader));
  const bool sparse = parts.extractor.featurizer->traits().is_sparse;
  LOWDIM_ASSIGN_OR_RETURN(RowStore rows,
                          RowStore::Load(sparse, parts.extractor.featurizer->size(), reader));
  parts.rows = std::make_shared<RowStore>(std::move(rows));
  const bool has_map = !reader.IsNext("no_map.is_blank");
  LOWDIM_RETURN_IF_ERROR(has_map ? LoadMapping(reader, parts) : LoadNoMapping(reader, parts));
  LOWDIM_ASSIGN_OR_RETURN(BinaryCoder coder, BinaryCoder::Load(parts.reducer->dim(), reader));
  LOWDIM_ASSIGN_OR_RETURN(const Metric metric, reader.ReadEnum("corpus.metric", Metric::kCosine));
  LOWDIM_ASSIGN_OR_RETURN(const bool always_exact, reader.ReadEnum("corpus.always_exact", true));
  CorpusRules rules =
      RulesFor(parts.extractor, parts.reducer->dim(), metric, std::move(coder), always_exact);
  rules.has_map = has_map;
  rules.fuses_embedding = true;
  rules.joins_spellings = false;
  if (reader.version() >= 2) {
    LOWDIM_ASSIGN_OR_RETURN(rules.fuses_embedding, reader.ReadEnum("corpus.fuses_embedding", true));
    LOWDIM_ASSIGN_OR_RETURN(rules.joins_spellings, reader.ReadEnum("corpus.joins_spellings", true));
    LOWDIM_ASSIGN_OR_RETURN(rules.is_restricted, reader.ReadEnum("corpus.is_restricted", true));
  }
  return std::make_shared<Map>(std::move(parts), std::move(rules));
}

void Model::SaveFitted(SectionWriter& writer) const {
  map_->Save(writer);
  const Placements& fitted = corpus_.parts()[0].segment->contents();
  if (DocumentsHaveOwnIndex(*map_)) fitted.rows.index->Save(writer);
  fitted.Save(writer);
  calibration_->Save(writer);
}

StatusOr<Model> Model::LoadFitted(SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const std::shared_ptr<const Map> map, Map::Load(reader));
  IndexedRows rows;
  if (!map->rules()->traits.columns_are_terms) rows = {map->parts().rows, map->parts().index};
  if (DocumentsHaveOwnIndex(*map)) {
    LOWDIM_ASSIGN_OR_RETURN(rows.index,
                            NeighborIndex::Load(rows.store->rows(), reader, rows.store->file()));
  }
  LOWDIM_ASSIGN_OR_RETURN(Placements fitted,
                          Placements::Load(std::move(rows), *map->rules(), reader));
  LOWDIM_ASSIGN_OR_RETURN(Calibration calibration, Calibration::Load(*map->rules(), reader));
  return Model(map, Corpus(map->rules(), std::move(fitted)),
               std::make_shared<Calibration>(std::move(calibration)));
}

}  // namespace lowdim
