#pragma once

#include <memory>

#include "core/features/columns.h"
#include "core/features/featurizer.h"

namespace lowdim {

class Analyzer;

// Turns an input into the two things by which it is compared with documents: its terms, which BM25
// ranks, and its feature row, which the map and the neighbour indexes take. The terms do not depend
// on the featurizer. It is immutable, and so thread-safe.
struct Extractor {
  std::shared_ptr<const Analyzer> analyzer;  // It is null unless the inputs are texts.
  std::shared_ptr<const Featurizer> featurizer;
  std::shared_ptr<const Columns> columns = std::make_shared<Columns>();  // It is never null.

  // Long texts are ranked in passages of this size. It is 0 for other inputs, and for a model of
  // format 1.
  size_t passage_bytes = 0;

  // Errors are as featurizer.h says. A text's terms are filled in even if it gets no feature row.
  Status Apply(Input input, Features& features) const;

  static StatusOr<Extractor> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const;
};

}  // namespace lowdim
