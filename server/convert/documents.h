#pragma once

#include <cstddef>

#include <string>
#include <unordered_map>

#include "core/model/map.h"
#include "core/retrieval/corpus.h"
#include "core/retrieval/hit.h"
#include "core/retrieval/snippets.h"
#include "lowdim/v1/documents.pb.h"
#include "lowdim/v1/query.pb.h"
#include "lowdim/v1/records.pb.h"
#include "server/convert/inputs.h"

namespace lowdim::server {

// Reads the documents of one Fit or Upsert, in which no ID may come twice. Each label is given
// the spelling that it first had.
class DocumentReader {
 public:
  explicit DocumentReader(const Limits& limits, Spellings labels = Spellings())
      : limits_(limits), labels_(std::move(labels)) {}

  size_t rows() const { return row_with_id_.size(); }
  // A record without an ID gets its row number. Its own metadata wins over that of its `cells`.
  StatusOr<Document> Next(const v1::Record& record, Metadata cells);
  // Reads the documents of a batch, which may have no records.
  StatusOr<std::vector<Document>> Read(const Repeated<v1::Record>& records, InputBatch& inputs);

 private:
  const Limits& limits_;
  Spellings labels_;
  std::unordered_map<std::string, size_t> row_with_id_;  // Its keys are made by NameKey.
};

void HitToProto(const Hit& hit, bool with_text, v1::Hit& proto);
// `text` is the whole text of the snippet's document.
void SnippetToProto(const Snippet& snippet, std::string_view text, v1::Snippet& proto);

struct DocumentParts {
  bool text;
  bool vector;
};
void DocumentToProto(const StoredDocument& stored, const Map& map, DocumentParts with,
                     v1::Document& proto);

}  // namespace lowdim::server
