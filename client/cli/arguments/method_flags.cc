// Each flag is named after its field in the API, which is how the server's errors come to name it.
#include <absl/strings/str_split.h>

#include "client/cli/arguments/flags.h"

namespace lowdim::cli {
namespace {

template <typename Set>
CLI::Option* AddNumber(CLI::App& app, const std::string& flag, Set set, const std::string& help) {
  return app.add_option_function<double>(flag, set, help)->type_name("X");
}

void AddSharedFlags(CLI::App& app, SpecOptions& options) {
  v1::Spec& spec = options.from_flags;
  const Choices<std::pair<v1::PcaSolver, v1::MmdaSolver>> solvers = {
      {"exact", {v1::PCA_SOLVER_EXACT, {}}},
      {"randomized", {v1::PCA_SOLVER_RANDOMIZED, {}}},
      {"soft-min", {{}, v1::MMDA_SOLVER_SOFT_MIN}},
      {"sequential", {{}, v1::MMDA_SOLVER_SEQUENTIAL}},
      {"sdp", {{}, v1::MMDA_SOLVER_SDP}}};
  const auto set_solver = [&](std::pair<v1::PcaSolver, v1::MmdaSolver> chosen) {
    if (chosen.first != 0) spec.mutable_pca()->set_solver(chosen.first);
    if (chosen.second != 0) spec.mutable_mmda()->set_solver(chosen.second);
  };
  Group("Methods",
        {AddCountOrAuto(
             app, "--neighbors", [&](uint32_t count) { options.neighbors = count; },
             [&] { spec.mutable_tuning()->set_neighbors(true); },
             "lle: those that rebuild each row. Default: 12. With smoothing: 25"),
         AddChoice<v1::LleVariant>(
             app, "--variant",
             {{"standard", v1::LLE_VARIANT_STANDARD},
              {"modified", v1::LLE_VARIANT_MODIFIED},
              {"ltsa", v1::LLE_VARIANT_LTSA},
              {"hessian", v1::LLE_VARIANT_HESSIAN}},
             [&](v1::LleVariant chosen) { spec.mutable_lle()->set_variant(chosen); },
             "lle. Default: standard"),
         AddNumber(
             app, "--regularization",
             [&](double value) { spec.mutable_lle()->set_regularization(value); },
             "lle: of the local weights. Default: 0.001"),
         AddChoice(app, "--solver", solvers, set_solver,
                   "The first two are for pca, and the rest for mmda"),
         AddNumber(
             app, "--shrinkage", [&](double value) { options.shrinkage = value; },
             "lda, mmda: of the covariance, from 0 to 1. Default: from the data"),
         AddNumber(
             app, "--sharpness", [&](double value) { spec.mutable_mmda()->set_sharpness(value); },
             "mmda: how nearly only the closest pair counts. Default: 8192"),
         AddCount(
             app, "--smoothing-steps", [&](uint32_t count) { options.smoothing_steps = count; },
             "Over the neighbour graph. Default: 3 for smoothed-pca, 0 for autoencoder"),
         AddCount(
             app, "--components",
             [&](uint32_t count) { spec.mutable_smoothed_pca()->set_components(count); },
             "smoothed-pca: how many are smoothed. Default: 128"),
         AddNumber(
             app, "--ridge", [&](double value) { spec.mutable_smoothed_pca()->set_ridge(value); },
             "smoothed-pca: the regression's penalty. Default: 1")});
}

void SetLayers(const std::string& given, v1::Widths& layers) {
  if (EqualsIgnoringCase(given, "none")) return;
  for (const auto part : absl::StrSplit(given, absl::ByAnyChar(",-"))) {
    uint32_t width = 0;
    if (!absl::SimpleAtoi(part, &width)) {
      throw CLI::ValidationError("--layers", Quoted(given) + " is not a list such as 500,250");
    }
    layers.add_values(width);
  }
}

void AddAutoencoderFlags(CLI::App& app, v1::Spec& spec) {
  using Options = v1::AutoencoderOptions;
  const auto setter = [&spec]<typename T>(void (Options::*set)(T)) {
    return [&spec, set](T value) { (spec.mutable_autoencoder()->*set)(value); };
  };
  const auto set_layers = [&](const std::string& given) {
    SetLayers(given, *spec.mutable_autoencoder()->mutable_layers());
  };
  const auto add_switch = [&](const std::string& flag, void (Options::*set)(bool),
                              const std::string& help) {
    return app.add_flag_function(
        flag, [take = setter(set)](int64_t votes) { take(votes > 0); }, help);
  };
  Group("The autoencoder, whose defaults follow the data",
        {app.add_option_function<std::string>("--layers", set_layers,
                                              "The encoder's hidden widths, or none")
             ->type_name("N,N,..."),
         AddChoice<v1::Activation>(app, "--activation",
                                   {{"silu", v1::ACTIVATION_SILU},
                                    {"relu", v1::ACTIVATION_RELU},
                                    {"logistic", v1::ACTIVATION_LOGISTIC}},
                                   setter(&Options::set_activation), "Default: silu"),
         add_switch("--layer-norm,!--no-layer-norm", &Options::set_layer_norm,
                    "Default: normalise the hidden layers"),
         AddChoice<v1::Loss>(app, "--loss",
                             {{"squared", v1::LOSS_SQUARED},
                              {"bounded-squared", v1::LOSS_BOUNDED_SQUARED},
                              {"cross-entropy", v1::LOSS_CROSS_ENTROPY},
                              {"softmax", v1::LOSS_SOFTMAX}},
                             setter(&Options::set_loss), "Default: by the kind of input"),
         AddCount(app, "--pretraining-epochs", setter(&Options::set_pretraining_epochs),
                  "For each layer alone"),
         AddCount(app, "--epochs", setter(&Options::set_epochs), "For the whole stack"),
         add_switch("--supervised,!--no-supervised", &Options::set_supervised,
                    "Then learn the labels, for --classifier softmax"),
         AddCount(app, "--supervised-epochs", setter(&Options::set_supervised_epochs),
                  "For the labels"),
         AddCount(app, "--batch-size", setter(&Options::set_batch_size), "Rows for each step"),
         AddNumber(app, "--learning-rate", setter(&Options::set_learning_rate),
                   "At its peak. Default: 0.002"),
         AddNumber(app, "--weight-decay", setter(&Options::set_weight_decay), "Default: 0.1"),
         AddNumber(app, "--dropout", setter(&Options::set_dropout),
                   "Default: 0.2 for texts or labels, else 0"),
         AddNumber(app, "--validation-share", setter(&Options::set_validation_share),
                   "Of the rows, held out to stop early"),
         AddCount(app, "--patience", setter(&Options::set_patience),
                  "Worse epochs in a row that end a stage. Default: 10")});
}

}  // namespace

void AddMethodFlags(CLI::App& app, SpecOptions& options) {
  AddSharedFlags(app, options);
  AddAutoencoderFlags(app, options.from_flags);
}

}  // namespace lowdim::cli
