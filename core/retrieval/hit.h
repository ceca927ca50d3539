#pragma once

#include "core/retrieval/document.h"

namespace lowdim {

// A ranked document. It points into its corpus, and is valid as long as that is.
struct Hit {
  const Document* document;
  double distance;
  double score;  // Higher is better.
};

}  // namespace lowdim
