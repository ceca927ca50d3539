#include "core/graph/graph_map.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "core/base/groups.h"
#include "core/graph/layout.h"
#include "core/graph/novelty.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "core/neighbors/neighbor_index.h"
#include "core/neighbors/weights.h"

namespace lowdim {

GraphMap::GraphMap(const NeighborIndex& index, Parts parts)
    : index_(index), parts_(std::move(parts)), coordinate_scan_(parts_.coordinates.view()) {}

StatusOr<GraphMap::Parts> GraphMap::Parts::For(const NeighborIndex& index, size_t neighbors,
                                               Matrix<float> coordinates, const Context& context) {
  Parts parts{.neighbors = std::min(neighbors, coordinates.rows() - 1),
              .regularization = kUsualRegularization,
              .piece_of = std::vector<RowId>(coordinates.rows()),
              .coordinates = std::move(coordinates)};
  LOWDIM_ASSIGN_OR_RETURN(
      parts.typical_residual,
      SampleTypicalResidual(index, parts.neighbors, kUsualRegularization, context.Silent()));
  return parts;
}

StatusOr<GraphMap::Parts> GraphMap::Parts::Load(const NeighborIndex& index, SectionReader& reader) {
  const size_t rows = index.rows().rows();
  Parts parts;
  LOWDIM_ASSIGN_OR_RETURN(parts.neighbors, reader.ReadValue<size_t>("lle.neighbors", 1, rows - 1));
  LOWDIM_ASSIGN_OR_RETURN(
      parts.regularization,
      reader.ReadValue("lle.regularization", kMinRegularization, kMaxRegularization));
  LOWDIM_ASSIGN_OR_RETURN(
      parts.typical_residual,
      reader.ReadValue("lle.typical_residual", std::numeric_limits<double>::min(),
                       std::numeric_limits<double>::max()));
  LOWDIM_ASSIGN_OR_RETURN(parts.piece_of, reader.ReadList<RowId>("lle.pieces"));
  LOWDIM_ASSIGN_OR_RETURN(parts.coordinates, reader.ReadMatrix<float>("lle.coordinates"));
  if (parts.piece_of.size() != rows || parts.coordinates.rows() != rows) {
    return reader.Damaged("does not fit the rows");
  }
  return parts;
}

std::string_view GraphMap::name() const {
  if (parts_.extension != nullptr) return parts_.extension->name();
  return parts_.places_by_median ? kMedianName : kName;
}

void GraphMap::Save(SectionWriter& writer) const {
  writer.WriteValue("lle.neighbors", parts_.neighbors);
  writer.WriteValue("lle.regularization", parts_.regularization);
  writer.WriteValue("lle.typical_residual", parts_.typical_residual);
  writer.WriteList("lle.pieces", parts_.piece_of);
  writer.WriteMatrix("lle.coordinates", parts_.coordinates.view());
  if (parts_.extension != nullptr) parts_.extension->Save(writer);
}

void GraphMap::Embed(Query& query) const {
  query.coordinates.resize(dim());
  const bool is_trained = query.stored_row && *query.stored_row < parts_.coordinates.rows();
  if (query.wants_novelty || (!is_trained && parts_.extension == nullptr)) {
    const std::vector<RowId> rows =
        Neighborhood(NearestTrainingRows(index_, query, parts_.neighbors));
    const LocalFit fit = FitWeights(query.features, index_.rows(), rows, parts_.regularization);
    if (parts_.places_by_median) {
      WeightedMedian(fit.weights, parts_.coordinates.view(), rows, query.coordinates);
    } else {
      Combine(fit.weights, parts_.coordinates.view(), rows, query.coordinates);
    }
    query.novelty = AsNovelty(fit.residual, parts_.typical_residual);
  }
  if (is_trained) {
    std::ranges::copy(parts_.coordinates[*query.stored_row], query.coordinates.begin());
  } else if (parts_.extension != nullptr) {
    parts_.extension->Place(index_, parts_.neighbors, parts_.coordinates.view(), query);
  }
}

void GraphMap::Reconstruct(std::span<const float> coordinates, std::span<float> features) const {
  const std::vector<Neighbor> nearest = coordinate_scan_.Search(coordinates, parts_.neighbors);
  if (nearest[0].squared_distance == 0) {
    Combine(std::array{1.0}, index_.rows(), RowsOf(nearest, 1), features);
    return;
  }
  const std::vector<RowId> rows = Neighborhood(nearest);
  const LocalFit fit =
      FitWeights(coordinates, parts_.coordinates.view(), rows, parts_.regularization);
  Combine(fit.weights, index_.rows(), rows, features);
}

// The layout only moved and scaled each piece, so their own maps can be laid out afresh.
StatusOr<std::unique_ptr<Reducer>> GraphMap::Truncate(const TrainingTask& task,
                                                      const Context& context) const {
  const RowLists pieces = GroupMembers(parts_.piece_of, 1 + std::ranges::max(parts_.piece_of));
  Matrix<double> own(parts_.coordinates.rows(), task.dim);
  for (size_t piece = 0; piece < pieces.size(); ++piece) {
    for (size_t axis = 0; axis < task.dim; ++axis) {
      double sum = 0;
      for (const RowId row : pieces[piece]) sum += parts_.coordinates[row][axis];
      for (const RowId row : pieces[piece])
        own[row][axis] = parts_.coordinates[row][axis] - sum / pieces[piece].size();
    }
  }
  Parts parts{parts_.neighbors, parts_.regularization, parts_.typical_residual, parts_.piece_of};
  LOWDIM_ASSIGN_OR_RETURN(parts.coordinates, FinishMap(std::move(own), pieces, task, context));
  return std::make_unique<GraphMap>(index_, std::move(parts));
}

// A row that is new to the map keeps the place that it was given, and joins its neighbour's piece.
std::unique_ptr<Reducer> GraphMap::RestrictedTo(const RemainingRows& remaining) const {
  const FeatureRows rows = remaining.index.rows();
  Parts parts{.neighbors = std::min(parts_.neighbors, rows.rows() - 1),
              .regularization = parts_.regularization,
              .typical_residual = parts_.typical_residual,
              .coordinates = {rows.rows(), dim()},
              .places_by_median = parts_.places_by_median};
  if (parts_.extension != nullptr) parts.extension = parts_.extension->RestrictedTo(remaining);
  for (size_t row = 0; row < rows.rows(); ++row) {
    Query query{.features = rows[row], .stored_row = remaining.old_row[row]};
    Embed(query);
    std::ranges::copy(query.coordinates, parts.coordinates[row].begin());
    const RowId nearest = query.stored_row ? *query.stored_row : index_.Search(rows[row], 1)[0].row;
    parts.piece_of.push_back(parts_.piece_of[nearest]);
  }
  return std::make_unique<GraphMap>(remaining.index, std::move(parts));
}

// Pieces were embedded apart, so a blend of two would land in the empty space between them.
std::vector<RowId> GraphMap::Neighborhood(std::span<const Neighbor> nearest) const {
  std::vector<RowId> rows = RowsOf(nearest, parts_.neighbors);
  const RowId piece = parts_.piece_of[rows[0]];
  std::erase_if(rows, [&](RowId row) { return parts_.piece_of[row] != piece; });
  return rows;
}

}  // namespace lowdim
