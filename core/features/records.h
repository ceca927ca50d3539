#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "core/base/context.h"
#include "core/features/document.h"
#include "core/features/input.h"

namespace lowdim {

// An input for each document. IDs differ from each other.
struct Records {
  InputList inputs;
  std::vector<Document> documents;

  size_t size() const { return documents.size(); }

  // A copy of those with these numbers, without their metadata.
  Records Subset(std::span<const RowId> chosen) const;

  static StatusOr<Records> Load(SectionReader& reader);
  void Save(SectionWriter& writer) const;
};

// Begins an error's message with the input that it is about: records[3].image (ID "a.png").
Status AboutInput(const Status& error, InputKind kind, size_t row, std::string_view id);

// Calls `work` for each record, in parallel. If it fails for some, returns the error of the first,
// with that record's name.
Status ForEachRecord(const Records& records, const Context& context,
                     const std::function<Status(size_t)>& work);

}  // namespace lowdim
