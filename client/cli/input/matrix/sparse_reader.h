// Sparse matrices as SciPy lays them out, which .npz and HDF5 files keep.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "client/cli/input/reader.h"

namespace lowdim::cli {

// The numbers of one array, which are read once, in order.
struct NumberList {
  size_t size;
  std::function<double()> next;
};

// `format` is "csr", which is streamed, or "csc" or "coo", which are loaded whole. `open` gives the
// matrix's array of a name such as "data". Entries at one place add up.
std::unique_ptr<Reader> MakeSparseReader(const std::string& format, double rows, double columns,
                                         const std::function<NumberList(const char*)>& open);

// Without this limit, a file of two lines could stand for billions of rows.
void CheckEmptyRows(uint64_t rows, uint64_t entries);

}  // namespace lowdim::cli
