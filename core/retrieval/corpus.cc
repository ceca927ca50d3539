#include "core/retrieval/corpus.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/base/groups.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {

Corpus::Corpus(std::vector<Document> documents, std::vector<RowId> row_of,
               Matrix<float> coordinates, Metric output_metric)
    : documents_(std::move(documents)),
      row_of_(std::move(row_of)),
      coordinates_(std::move(coordinates)),
      documents_of_row_(GroupMembers(row_of_, coordinates_.rows())),
      row_has_label_(coordinates_.rows()),
      space_(coordinates_.view(), output_metric) {
  for (size_t row = 0; row < coordinates_.rows(); ++row) {
    const std::span<RowId> copies =
        std::span(documents_of_row_.items)
            .subspan(documents_of_row_.offsets[row], documents_of_row_[row].size());
    std::ranges::sort(copies,
                      [&](RowId a, RowId b) { return documents_[a].id < documents_[b].id; });
    row_has_label_[row] =
        std::ranges::any_of(copies, [&](RowId copy) { return !documents_[copy].label.empty(); });
  }
}

StatusOr<Corpus> Corpus::Load(size_t rows, size_t dim, SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const uint8_t metric, reader.ReadValue<uint8_t>("corpus.metric", 0, 1));
  LOWDIM_ASSIGN_OR_RETURN(std::vector<Document> documents, LoadDocuments(reader));
  LOWDIM_ASSIGN_OR_RETURN(std::vector<RowId> row_of, reader.ReadList<RowId>("corpus.rows"));
  if (row_of.size() != documents.size() ||
      std::ranges::any_of(row_of, [&](RowId row) { return row != kNone && row >= rows; })) {
    return reader.Damaged("does not fit the documents and the rows");
  }
  LOWDIM_ASSIGN_OR_RETURN(auto coordinates, reader.ReadMatrix<float>("corpus.coordinates"));
  if (coordinates.rows() != rows || coordinates.cols() != dim) {
    return reader.Damaged("does not fit the rows and the map");
  }
  return Corpus(std::move(documents), std::move(row_of), std::move(coordinates),
                static_cast<Metric>(metric));
}

void Corpus::Save(SectionWriter& writer) const {
  writer.WriteValue("corpus.metric", static_cast<uint8_t>(output_metric()));
  SaveDocuments(documents_, writer);
  writer.WriteList("corpus.rows", row_of_);
  writer.WriteMatrix("corpus.coordinates", coordinates());
}

std::vector<Hit> Corpus::Nearest(std::span<const float> point, size_t count,
                                 Ranking ranking) const {
  const std::vector<bool>* allowed = ranking == Ranking::kTop ? nullptr : &row_has_label_;
  return Rank(space_.Search(point, count, allowed), count, ranking, output_metric(),
              [&](float squared) { return ReportedDistance(output_metric(), squared); });
}

std::vector<Hit> Corpus::Rank(std::span<const Neighbor> rows, size_t count, Ranking ranking,
                              Metric metric,
                              const std::function<double(float)>& to_distance) const {
  std::vector<Hit> hits;
  for (const Neighbor& found : rows) {
    const double distance = to_distance(found.squared_distance);
    if (hits.size() >= count && distance > hits.back().distance) break;
    std::span<const RowId> copies = documents_of_row_[found.row];
    if (ranking == Ranking::kTop) copies = copies.first(std::min(count, copies.size()));
    for (const RowId copy : copies) {
      if (ranking != Ranking::kTop && documents_[copy].label.empty()) continue;
      hits.push_back({&documents_[copy], distance, Score(metric, distance)});
    }
  }
  std::ranges::sort(hits, [](const Hit& a, const Hit& b) {
    return std::tie(a.distance, a.document->id) < std::tie(b.distance, b.document->id);
  });
  if (ranking == Ranking::kTop && hits.size() > count) hits.resize(count);
  return hits;
}

}  // namespace lowdim
