#include "server/pictures/captions.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <unordered_map>
#include <utility>

#include "core/base/random.h"
#include "core/features/text/analyzer.h"
#include "server/pictures/clusters.h"

namespace lowdim::server {
namespace {

constexpr size_t kCaptionWords = 3;
constexpr size_t kWordCharacters = 30;

using TermShares = std::unordered_map<TermId, double>;

const TermCounts& TermsIn(const StoredDocument& stored) {
  return stored.segment->contents().terms[stored.number];
}

// Returns a sample of the members, since a few hundred texts tell which words are common.
std::vector<StoredDocument> SomeOf(std::span<const StoredDocument> documents,
                                   std::span<const RowId> members) {
  constexpr size_t kMostTexts = 400;
  std::vector<StoredDocument> some;
  for (const RowId i : Random(0, RandomStream::kPicture).Sample(members.size(), kMostTexts))
    some.push_back(documents[members[i]]);
  return some;
}

// A term is a stem, such as "peopl". This returns the shortest word that has it in the first few of
// the texts, or else the stem.
std::string SpellingOf(const std::string& stem, std::span<const StoredDocument> texts,
                       const Analyzer& analyzer) {
  constexpr size_t kTextBytes = 8192;
  constexpr size_t kMostTexts = 5;
  const TermId term = IdOfTerm(stem);
  const auto has_term = [&](const TermCounts& terms) {
    return std::ranges::binary_search(terms, term, {}, &TermCount::term);
  };
  std::string best;
  size_t read = 0;
  for (const StoredDocument& stored : texts) {
    if (!has_term(TermsIn(stored))) continue;
    if (++read > kMostTexts) break;
    const std::string text =
        absl::AsciiStrToLower(std::string(stored.text().substr(0, kTextBytes)));
    const std::vector<std::string> words =
        absl::StrSplit(text, absl::ByAnyChar(" \t\r\n.,;:!?()[]{}<>\"'*/-"));
    for (const std::string& word : words) {
      const bool may_do = word.starts_with(stem.substr(0, 2)) && word.size() < 2 * stem.size() + 4;
      if (may_do && (best.empty() || word.size() < best.size()) && has_term(analyzer.Count(word)))
        best = word;
    }
  }
  return best.empty() ? stem : best;
}

}  // namespace

std::vector<Caption> CaptionClusters(std::span<const StoredDocument> documents,
                                     std::span<const Point> points, const Map& map) {
  constexpr size_t kMostCaptions = 24;
  constexpr double kFewestTexts = 3;     // A word of fewer texts says nothing of a cluster.
  constexpr double kLeastShare = 0.005;  // A smaller cluster is a speck.
  constexpr double kLeastLift = 1.5;
  const Extractor& extractor = map.parts().extractor;
  if (extractor.analyzer == nullptr) return {};
  std::unordered_map<TermId, const std::string*> vocabulary;
  for (const std::string& stem : extractor.featurizer->names()) {
    // Numbers and addresses say little of a topic.
    if (stem.size() > 1 && stem.find_first_of("0123456789@.") == std::string::npos)
      vocabulary[IdOfTerm(stem)] = &stem;
  }
  const std::vector<Cluster> clusters = FindClusters(points);
  std::vector<TermShares> within;
  TermShares overall;
  for (const Cluster& cluster : clusters) {
    const std::vector<StoredDocument> texts = SomeOf(documents, cluster.members);
    TermShares shares;
    for (const StoredDocument& stored : texts) {
      for (const TermCount& one : TermsIn(stored)) {
        if (vocabulary.contains(one.term)) shares[one.term] += 1.0 / texts.size();
      }
    }
    for (const auto& [term, share] : shares)
      overall[term] += share * cluster.members.size() / points.size();
    if (within.size() < kMostCaptions && cluster.members.size() >= kLeastShare * points.size())
      within.push_back(std::move(shares));
  }

  std::vector<Caption> captions;
  for (size_t i = 0; i < within.size(); ++i) {
    const std::vector<StoredDocument> texts = SomeOf(documents, clusters[i].members);
    std::vector<std::pair<double, std::string>> scored;
    for (const auto& [term, share] : within[i]) {
      if (std::round(share * texts.size()) >= kFewestTexts && share >= kLeastLift * overall[term])
        scored.emplace_back(-share * std::log(share / overall[term]), *vocabulary[term]);
    }
    std::ranges::sort(scored);
    scored.resize(std::min(scored.size(), kCaptionWords));
    std::vector<std::string> words;
    words.reserve(scored.size());
    for (const auto& [score, stem] : scored)
      words.push_back(Printable(SpellingOf(stem, texts, *extractor.analyzer), kWordCharacters));
    if (!words.empty())
      captions.push_back({clusters[i].peak, fmt::to_string(fmt::join(words, " "))});
  }
  return captions;
}

std::string ColumnsBehind(size_t axis, const Map& map, std::span<const std::string> names,
                          std::span<const StoredDocument> documents) {
  constexpr double kLeastShare = 0.3;
  const Reducer& reducer = *map.parts().reducer;
  const Featurizer& featurizer = *map.parts().extractor.featurizer;
  if (!featurizer.coded_names().empty()) names = featurizer.coded_names();
  // The components of counts have no names, even where they are as many as the genes.
  const bool has_components = !featurizer.traits().is_sparse && !featurizer.traits().has_own_units;
  if (has_components || !reducer.is_linear() || reducer.reconstructor() == nullptr ||
      names.size() != featurizer.size())
    return "";
  // The step is long, so that the mean's rounding does not drown it, whatever the map's unit.
  constexpr float kStep = 1e15F;
  std::vector<float> step(map.dim());
  std::vector<float> origin(names.size());
  std::vector<float> changes(names.size());
  reducer.reconstructor()->Reconstruct(step, origin);
  step[axis] = kStep;
  reducer.reconstructor()->Reconstruct(step, changes);
  std::vector<size_t> columns;
  for (size_t col = 0; col < names.size(); ++col) {
    changes[col] -= origin[col];
    if (!names[col].empty() && changes[col] != 0) columns.push_back(col);
  }
  const auto size_of = [&](size_t col) { return std::abs(changes[col]); };
  std::ranges::stable_sort(columns, std::greater(), size_of);
  const Analyzer* analyzer = map.parts().extractor.analyzer.get();
  std::vector<std::string> items;
  for (const size_t col : columns) {
    if (items.size() == kCaptionWords || size_of(col) < kLeastShare * size_of(columns[0])) break;
    items.push_back(
        (changes[col] > 0 ? "+" : "\u2212") +
        Printable(analyzer != nullptr ? SpellingOf(names[col], documents, *analyzer) : names[col],
                  kWordCharacters));
  }
  return fmt::to_string(fmt::join(items, ", "));
}

}  // namespace lowdim::server
