#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/context.h"
#include "core/features/columns.h"
#include "core/features/document.h"
#include "core/features/image/image_shape.h"
#include "core/features/input.h"
#include "core/io/footprint.h"

namespace lowdim {

// How inputs were turned into dense floats as they were read (packing.h).
struct Packing {
  std::optional<ImageShape> image_shape = std::nullopt;  // Images were decoded to this shape.
  std::vector<double> offsets = {};                      // These were subtracted from vectors.
};

// A batch of documents, with an input for each. Their IDs differ from each other.
struct Records {
  InputList inputs;
  std::vector<Document> documents;
  // It is never null. A file of records holds it once, so Save and Load leave it out.
  std::shared_ptr<const Columns> columns = std::make_shared<Columns>();
  // This is set if the inputs have been packed. Only FitModel takes such records.
  std::optional<Packing> packing = std::nullopt;

  size_t size() const { return documents.size(); }

  Footprint footprint() const;

  // Returns a copy of the chosen records, without their metadata.
  Records Subset(std::span<const RowId> chosen) const;

  static StatusOr<Records> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const;
};

// Returns the temporary memory that decoding or analysing an input takes.
size_t WorkingBytes(Input input, InputKind kind);

// Returns the same for a batch, of which `threads` inputs are worked on at once.
template <typename Inputs>
size_t WorkingBytes(const Inputs& inputs, size_t threads) {
  size_t most = 0;
  size_t sum = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const size_t bytes = WorkingBytes(inputs[i], inputs.kind());
    most = std::max(most, bytes);
    sum += bytes;
  }
  return std::min(sum, threads * most);
}

// Begins an error's message with the input that it is about: records[3].image (ID "a.png").
Status AboutInput(const Status& error, InputKind kind, size_t row, std::string_view id);

// Calls `work` for each record, in parallel. If it fails for some, returns the error of the first,
// with that record's name.
Status ForEachRecord(const Records& records, const Context& context,
                     const std::function<Status(size_t)>& work);

}  // namespace lowdim
