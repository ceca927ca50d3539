// The order of a model file's sections. docs/storage.md lists them.
#include <utility>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/model/model.h"
#include "core/model/spec.h"
#include "core/reducers/methods.h"

namespace lowdim {
namespace {

constexpr std::string_view kKind = "model";

}  // namespace

Status Model::Save(ByteSink& sink) const {
  SectionWriter writer(sink, kKind);
  parts_.featurizer.Save(writer);
  parts_.rows.Save(writer);
  writer.WriteValue("training_rows", parts_.training_index->rows().rows());
  parts_.training_index->Save(writer);
  if (parts_.corpus_index) parts_.corpus_index->Save(writer);
  SaveReducer(*parts_.reducer, writer);
  parts_.corpus.Save(writer);
  return writer.Finish();
}

StatusOr<std::unique_ptr<Model>> Model::Load(const ByteSource& source) {
  LOWDIM_ASSIGN_OR_RETURN(SectionReader reader, SectionReader::Open(source, kKind));
  LOWDIM_ASSIGN_OR_RETURN(VectorFeaturizer featurizer, VectorFeaturizer::Load(reader));
  LOWDIM_ASSIGN_OR_RETURN(RowStore rows, RowStore::Load(reader));
  if (rows.rows().cols() != featurizer.size()) return reader.Damaged("does not fit the inputs");
  LOWDIM_ASSIGN_OR_RETURN(const size_t training_rows,
                          reader.ReadValue("training_rows", kMinTrainingRows, rows.size()));
  LOWDIM_ASSIGN_OR_RETURN(auto training_index,
                          NeighborIndex::Load(rows.rows().Slice(0, training_rows), reader));
  std::unique_ptr<NeighborIndex> corpus_index;
  if (training_rows < rows.size()) {
    LOWDIM_ASSIGN_OR_RETURN(corpus_index, NeighborIndex::Load(rows.rows(), reader));
  }
  LOWDIM_ASSIGN_OR_RETURN(auto reducer, LoadReducer(*training_index, reader));
  LOWDIM_ASSIGN_OR_RETURN(Corpus corpus, Corpus::Load(rows.size(), reducer->dim(), reader));
  LOWDIM_RETURN_IF_ERROR(reader.Finish());
  return std::make_unique<Model>(Parts{.featurizer = std::move(featurizer),
                                       .rows = std::move(rows),
                                       .training_index = std::move(training_index),
                                       .corpus_index = std::move(corpus_index),
                                       .reducer = std::move(reducer),
                                       .corpus = std::move(corpus)});
}

}  // namespace lowdim
