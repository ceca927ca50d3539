// Reads a body of rows, a batch at a time.
#pragma once

#include <memory>
#include <string>

#include "lowdim/v1/files.pb.h"
#include "server/api/handlers.h"
#include "server/http/body.h"

namespace lowdim::server {

class RowSource {
 public:
  virtual ~RowSource() = default;

  // Fills an empty batch with about a MiB. Returns false at the end.
  virtual StatusOr<bool> Next(v1::FitBatch& batch) = 0;

  // Adds what a file says of its columns.
  virtual void Describe(v1::FitHeader& /*header*/) const {}
  // Says how a file was understood.
  virtual std::string Summary() const { return ""; }
};

// Each line that is not blank is a Record.
std::unique_ptr<RowSource> ReadJsonLines(Body& body, const Limits& limits, Reservation& memory);

// What the rows of a file are for.
struct FileUse {
  const v1::Model* model = nullptr;  // It is null for a fit, and must otherwise outlive the source.
  bool are_documents = true;
  bool has_encoder = false;
};

// Reads a file with the command line's own readers.
StatusOr<std::unique_ptr<RowSource>> ReadFile(Body& body, const v1::FileOptions& options,
                                              const FileUse& use, const Limits& limits,
                                              Reservation& memory);

}  // namespace lowdim::server
