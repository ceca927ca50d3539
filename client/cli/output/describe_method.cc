#include "client/cli/output/describe_method.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "client/cli/output/describe.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

std::string DescribeEigen(const v1::EigenReport& eigen) {
  std::string solver = Word(v1::EigenSolver_Name(eigen.solver()), "EIGEN_SOLVER_");
  if (eigen.factor_bytes() > 0) solver += ", factor of " + ByteSize(eigen.factor_bytes());
  if (eigen.iterations() > 0) solver += ", " + Counted(eigen.iterations(), "iteration");
  if (!eigen.converged()) solver += ", not converged";
  if (eigen.eigenvalues().empty()) return Field("Solver", solver);
  return Field("Solver", solver) +
         Field("Eigenvalues",
               fmt::format("{:.3g} to {:.3g}, residuals up to {:.1e}", eigen.eigenvalues(0),
                           *eigen.eigenvalues().rbegin(), std::ranges::max(eigen.residuals())));
}

std::string DescribeLle(const v1::LleReport& lle, v1::NeighborSearch search) {
  return Field("Neighbours", fmt::format("{}, recall {:.3f}",
                                         Word(v1::NeighborSearch_Name(search), "NEIGHBOR_SEARCH_"),
                                         lle.neighbor_recall())) +
         Field("Graph", fmt::format("{}, {}, {}", Counted(lle.pieces(), "piece"),
                                    Counted(lle.closed_groups(), "closed group"),
                                    Counted(lle.added_edges(), "added edge"))) +
         DescribeEigen(lle.eigen());
}

std::string DescribeShares(const google::protobuf::RepeatedField<double>& shares,
                           std::string_view of_what) {
  constexpr int kMostShown = 5;
  std::vector<double> percents;
  for (int i = 0; i < shares.size() && i < kMostShown; ++i) percents.push_back(100 * shares[i]);
  return Field(
      "Explained",
      fmt::format("{:.1f}% of {}: {:.1f}{}", 100 * std::reduce(shares.begin(), shares.end()),
                  of_what, fmt::join(percents, ", "), shares.size() > kMostShown ? ", ..." : ""));
}

std::string DescribePair(const v1::ClosestPair& pair) {
  return Field("Closest classes",
               fmt::format("{} and {}, {:.4g} standard deviations apart", Quoted(pair.first()),
                           Quoted(pair.second()), pair.distance()));
}

std::string DescribeAutoencoder(const v1::AutoencoderOptions& options,
                                const v1::AutoencoderReport& report) {
  std::string lines =
      Field("Training", fmt::format("{}, batches of {}, rate {:g}, dropout {:g}",
                                    Counted(report.parameters(), "parameter"), options.batch_size(),
                                    options.learning_rate(), options.dropout()));
  const auto& curve = report.loss_curve();
  for (int first = 0, last = 0; last < curve.size(); ++last) {
    if (last + 1 < curve.size() && curve[last + 1].stage() == curve[last].stage()) continue;
    lines +=
        Field("", fmt::format("{}: {}, loss {:.4g} to {:.4g}{}", Printable(curve[last].stage()),
                              Counted(curve[last].epoch(), "epoch"), curve[first].training(),
                              curve[last].training(),
                              curve[last].has_held_out()
                                  ? fmt::format(", held out {:.4g}", curve[last].held_out())
                                  : ""));
    first = last + 1;
  }
  return lines + Field(report.held_out_rows() > 0 ? "Held-out rows" : "Training rows",
                       fmt::format("squared error {:.4g}{}", report.squared_error(),
                                   report.has_accuracy()
                                       ? fmt::format(", softmax accuracy {:.3f}", report.accuracy())
                                       : ""));
}

std::string SettingsOf(const v1::AutoencoderOptions& options) {
  const auto& layers = options.layers().values();
  return fmt::format(
      "{}, {}, {} loss{}",
      layers.empty() ? "no hidden layer" : fmt::format("layers {}", fmt::join(layers, "-")),
      Word(v1::Activation_Name(options.activation()), "ACTIVATION_"),
      Word(v1::Loss_Name(options.loss()), "LOSS_"),
      options.smoothing_steps() > 0 ? ", " + Counted(options.smoothing_steps(), "smoothing step")
                                    : "");
}

}  // namespace

std::string MethodSettings(const v1::Spec& spec) {
  switch (spec.method()) {
    case v1::METHOD_LLE:
      return fmt::format("{}, {}, regularization {}",
                         Word(v1::LleVariant_Name(spec.lle().variant()), "LLE_VARIANT_"),
                         Counted(spec.lle().neighbors(), "neighbour"), spec.lle().regularization());
    case v1::METHOD_PCA:
      return Word(v1::PcaSolver_Name(spec.pca().solver()), "PCA_SOLVER_");
    case v1::METHOD_LDA:
      return fmt::format("shrinkage {:g}", spec.lda().shrinkage());
    case v1::METHOD_MMDA:
      return fmt::format("{}, shrinkage {:g}",
                         Word(v1::MmdaSolver_Name(spec.mmda().solver()), "MMDA_SOLVER_"),
                         spec.mmda().shrinkage());
    case v1::METHOD_SMOOTHED_PCA:
      return fmt::format(
          "{}, {} over {}, ridge {:g}", Counted(spec.smoothed_pca().components(), "component"),
          Counted(spec.smoothed_pca().smoothing_steps(), "step"),
          Counted(spec.smoothed_pca().neighbors(), "neighbour"), spec.smoothed_pca().ridge());
    case v1::METHOD_AUTOENCODER:
      return SettingsOf(spec.autoencoder());
    default:
      return "unknown settings";
  }
}

std::string DescribeMethod(const v1::FitReport& report) {
  if (report.has_lle()) return DescribeLle(report.lle(), report.spec().neighbor_search());
  if (report.has_pca()) return DescribeShares(report.pca().variance_shares(), "the variance");
  if (report.has_lda()) {
    return DescribeShares(report.lda().variance_shares(), "the variance between classes") +
           DescribePair(report.lda().closest());
  }
  if (report.has_mmda()) {
    return DescribePair(report.mmda().closest()) +
           Field("", fmt::format("no linear map exceeds {:.4g}, and LDA gives {:.4g}",
                                 report.mmda().upper_bound(), report.mmda().lda_distance()));
  }
  if (report.has_smoothed_pca()) {
    return Field("Explained",
                 fmt::format("{:.1f}% of the smoothed variance, of which the map fits {:.1f}%",
                             100 * report.smoothed_pca().smoothed_share(),
                             100 * report.smoothed_pca().fitted_share()));
  }
  return report.has_autoencoder()
             ? DescribeAutoencoder(report.spec().autoencoder(), report.autoencoder())
             : "";
}

}  // namespace lowdim::cli
