#include "core/retrieval/classifier.h"

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_map>

#include "core/base/groups.h"

namespace lowdim {
namespace {

struct Voter {
  std::string_view label;
  double distance;
};

// `voters` come nearest first.
std::vector<ClassScore> Tally(std::span<const Voter> voters) {
  const double nearest = voters[0].distance;
  std::vector<ClassScore> scores;
  std::unordered_map<std::string_view, size_t> place;
  double total = 0;
  for (const Voter& voter : voters) {
    const double weight = voter.distance == nearest ? 1 : nearest / voter.distance;
    const auto [entry, is_new] = place.try_emplace(voter.label, scores.size());
    if (is_new) scores.push_back({.label = voter.label, .score = 0});
    scores[entry->second].score += weight;
    total += weight;
  }
  for (ClassScore& one : scores) one.score /= total;
  std::ranges::stable_sort(scores, std::greater(), &ClassScore::score);
  return scores;
}

}  // namespace

Classifier::Classifier(const Corpus& corpus) : corpus_(corpus) {
  std::map<std::string_view, std::vector<RowId>> rows_of_class;
  for (size_t i = 0; i < corpus.documents().size(); ++i) {
    const std::string& label = corpus.documents()[i].label;
    const RowId row = corpus.row_of()[i];
    if (!label.empty() && row != kNone) rows_of_class[label].push_back(row);
  }
  const MatrixView<float> coordinates = corpus.coordinates();
  Matrix<float> means(rows_of_class.size(), coordinates.cols());
  for (const auto& [label, rows] : rows_of_class) {
    for (size_t col = 0; col < means.cols(); ++col) {
      double sum = 0;
      for (const RowId row : rows) sum += coordinates[row][col];
      means[labels_.size()][col] = static_cast<float>(sum / static_cast<double>(rows.size()));
    }
    labels_.push_back(label);
  }
  means_ = CoordinateSpace(means.view(), corpus.output_metric());
}

Classification Classifier::Classify(std::span<const float> point,
                                    const ClassifyOptions& options) const {
  const size_t count = options.kind == ClassifierKind::kVote ? options.voters : 1;
  const std::vector<Hit> hits = corpus_.Nearest(point, count, Ranking::kLabelledWithTies);
  std::vector<Voter> voters;
  if (options.kind == ClassifierKind::kClassMean) {
    for (const Neighbor& mean : means_.Search(point, classes())) {
      voters.push_back(
          {labels_[mean.row], ReportedDistance(means_.metric(), mean.squared_distance)});
    }
  } else {
    for (const Hit& hit : hits) voters.push_back({hit.document->label, hit.distance});
  }
  Classification result{.scores = Tally(voters), .nearest = hits[0]};
  if (result.nearest.distance <= options.max_distance) result.label = result.scores[0].label;
  return result;
}

}  // namespace lowdim
