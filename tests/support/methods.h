#pragma once

#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/models.h"

namespace lowdim::test {

struct NamedMethod {
  std::string name;
  MethodOptions options;

  friend std::ostream& operator<<(std::ostream& out, const NamedMethod& method) {
    return out << method.name;
  }
};

// Each method and variant, with settings that take little time.
inline std::vector<NamedMethod> QuickMethods() {
  return {{"lle", LleOptions()},
          {"modified", LleOptions{.variant = LleVariant::kModified}},
          {"ltsa", LleOptions{.variant = LleVariant::kLtsa}},
          {"hessian", LleOptions{.variant = LleVariant::kHessian}},
          {"pca", PcaOptions()},
          {"randomized_pca", PcaOptions{.solver = PcaSolver::kRandomized}},
          {"lda", LdaOptions()},
          {"mmda", MmdaOptions()},
          {"smoothed_pca", SmoothedPcaOptions()},
          {"autoencoder",
           AutoencoderOptions{
               .layers = {{16}}, .pretraining_epochs = 1, .epochs = 20, .learning_rate = 0.01}}};
}

// IDs are row numbers, and labels go round from "a" to "d".
inline Records InFourClasses(InputList inputs) {
  Records records = Numbered(std::move(inputs));
  for (size_t row = 0; row < records.size(); ++row)
    records.documents[row].label = {"abcd"[row % 4]};
  return records;
}

}  // namespace lowdim::test
