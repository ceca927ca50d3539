// A matrix whose file also describes its rows and columns, as .h5ad and .npz files do.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/cli/input/reader.h"

namespace lowdim::cli {

struct Annotation {
  std::string name;
  std::function<std::string(size_t row)> cell;  // A gap is the empty string.
};

struct AnnotatedMatrix {
  std::string format;
  size_t rows = 0;
  size_t columns = 0;
  std::unique_ptr<Reader> matrix = nullptr;
  // These become labels, IDs or metadata, as the columns beside texts do.
  std::vector<Annotation> annotations = {};
  std::vector<std::string> row_names = {};     // They are the IDs, unless a flag names others.
  std::vector<std::string> column_names = {};  // They are matched with the model's.
  bool is_of_cells = false;                    // Whole numbers in it are counts of genes.
};

std::unique_ptr<Reader> MakeAnnotatedReader(AnnotatedMatrix matrix, const InputOptions& options,
                                            const ExpectedInput& expected);

// Returns the array that --array names, or else the only one of `matrices`, or the one named X.
std::string ChooseArray(const std::vector<std::string>& matrices, const InputOptions& options);

}  // namespace lowdim::cli
