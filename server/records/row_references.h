// Lets a model's file serve as the file of records too, so that large dense rows are stored once.
//
// A model's row is its vector, shifted and stretched. So each value of a vector is predicted as
//
//     float(double(row[i]) * stretch + double(shift[i])),
//
// with a stretch for each vector. A product of two floats is exact in double, so every machine
// predicts the same bits. Under Euclidean distance they are nearly always right. Under cosine the
// row was rounded, so a value may be off by a few floats; that count, its *nudge*, is kept in four
// bits. A value that is further off is kept whole. Each batch has a checksum of the vectors as they
// came.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/memory_budget.h"
#include "server/records/records_file.h"
#include "server/store/store.h"

namespace lowdim {
class Model;
}

namespace lowdim::server {

class RowReferences {
 public:
  // Returns how the vectors of an upload follow from the rows of the model that was just fitted on
  // it. Returns nothing if that would save little, or if there is no memory for it.
  static StatusOr<std::optional<RowReferences>> Find(const Model& model, const Store& store,
                                                     const std::string& upload,
                                                     const MemoryBudget& memory,
                                                     const Context& context);
  // Writes the sections that follow that model's own.
  void Save(const Model& model, SectionWriter& writer) const;

  // Reads the records of such a file, as ReadColumns and ReadBatches do for a file of records.
  static Status Read(const ByteSource& file, const std::function<void(Columns)>& on_columns,
                     const VisitBatch& visit);
  // Returns the size of their vectors, which may be more than the file's if many are copies.
  static uint64_t BytesOfVectors(const ByteSource& file);

  // A value that is kept whole, and its place among those of its batch.
  struct Exception {
    uint32_t place;
    uint32_t bits;
  };

  struct Batch {
    std::vector<RowId> documents;  // These are numbers in the model.
    std::vector<RowId> rows;       // It is kNone where the model has no row, which predicts zeros.
    std::vector<float> stretches;
    std::vector<uint8_t> nudges;  // It is empty if all are 0.
    std::vector<Exception> exceptions;
    uint64_t checksum = 0;
  };

 private:
  Columns columns_;
  std::vector<float> shifts_;
  std::vector<Batch> batches_;
};

}  // namespace lowdim::server
