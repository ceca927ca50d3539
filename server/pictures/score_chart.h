#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lowdim/v1/findings.pb.h"
#include "server/pictures/canvas.h"

namespace lowdim::server {

// Each method's best score at each value of one setting, with its interval. It points into the
// comparison.
struct ScoreChart {
  std::string setting;
  std::string measure;
  std::map<v1::Method, std::map<uint32_t, const v1::Trial*>> best;

  // Against k and against the dimension, where a method had several.
  static std::vector<ScoreChart> AllOf(const v1::Comparison& comparison);

  void Draw(Box area, Canvas& canvas) const;
};

}  // namespace lowdim::server
