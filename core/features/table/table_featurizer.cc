#include "core/features/table/table_featurizer.h"

#include <algorithm>
#include <cmath>

#include "core/base/random.h"
#include "core/io/section_reader.h"

namespace lowdim {

StatusOr<TableFeaturizer> TableFeaturizer::Load(const Columns& columns, SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(TableCoding coding, TableCoding::Load(columns, reader));
  LOWDIM_ASSIGN_OR_RETURN(VectorFeaturizer scaler, VectorFeaturizer::Load(reader));
  if (scaler.size() != coding.size()) return reader.Damaged("does not fit the table's coding");
  return TableFeaturizer(std::move(coding), std::move(scaler));
}

void TableFeaturizer::Save(SectionWriter& writer) const {
  coding_.Save(writer);
  scaler_.Save(writer);
}

// Indicators are not centred, so one that is 0 in the coding is 0 among the features too.
std::unique_ptr<Featurizer> TableFeaturizer::WithOnlyWordsOf(const LiveDocuments& live) const {
  std::vector<bool> is_used(size());
  live.for_each_row([&](const FeatureRow& row) { coding_.MarkWords(row.dense, is_used); });
  return std::make_unique<TableFeaturizer>(coding_.WithOnlyWords(is_used), scaler_);
}

Status TableFeaturizer::Apply(Input input, Features& features) const {
  std::vector<double> coded(size());
  LOWDIM_RETURN_IF_ERROR(coding_.Code(input, coded));
  return scaler_.Apply(Input::OfDoubles(coded), features);
}

InputList CodeSample(const Records& rows, const TableCoding& coding) {
  InputList sample;
  std::vector<double> coded(coding.size());
  for (const RowId row : Random(0, RandomStream::kTuningSample).Sample(rows.size(), 256)) {
    coding.Code(rows.inputs[row], coded).IgnoreError();
    sample.Add(Input::OfDoubles(coded));
  }
  return sample;
}

StatusOr<Matrix<float>> CodeAll(const Records& rows, const TableCoding& coding,
                                std::span<const double> offsets, const Context& context) {
  Matrix<float> all(rows.size(), coding.size());
  LOWDIM_RETURN_IF_ERROR(context.ParallelFor(rows.size(), 256, [&](size_t begin, size_t end) {
    std::vector<double> coded(coding.size());
    for (size_t row = begin; row < end; ++row) {
      if (!coding.Code(rows.inputs[row], coded).ok()) std::ranges::fill(coded, NAN);
      VectorFeaturizer::Round(Input::OfDoubles(coded), offsets, all[row]);
    }
  }));
  return all;
}

}  // namespace lowdim
