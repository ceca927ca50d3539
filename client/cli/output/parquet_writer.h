#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/output/destination.h"

namespace lowdim::cli {

struct OutputColumn {
  enum class Type : uint8_t { kText, kFloat, kDouble, kInteger };

  // NOLINTBEGIN(google-explicit-constructor): most columns are only a name.
  OutputColumn(std::string name, Type type = Type::kText) : name(std::move(name)), type(type) {}
  OutputColumn(const char* name) : name(name) {}
  // NOLINTEND(google-explicit-constructor)

  std::string name;
  Type type = Type::kText;
};

// Writes rows as Parquet. An empty cell is a null.
class ParquetWriter {
 public:
  ParquetWriter(Destination& destination, const std::vector<OutputColumn>& columns);
  ~ParquetWriter();

  void Write(const std::vector<std::vector<std::string>>& rows);
  void Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lowdim::cli
