#include "client/cli/input/label_file.h"

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {

LabelFile::LabelFile(const std::string& path) : stream_(path), array_(ReadArrayHeader(stream_)) {
  if (array_ && array_->columns != 1) {
    throw Failure("the array has {} values in a row, and labels need one", array_->columns);
  }
}

std::optional<std::string> LabelFile::Next() {
  std::optional<std::string> label = array_ ? NextInArray(*array_) : NextLine();
  if (!label) return std::nullopt;
  ++count_;
  if (!IsUtf8(*label)) {
    throw Failure("label {}, {}, is not UTF-8; save the file as UTF-8", count_, Quoted(*label));
  }
  return label;
}

std::optional<std::string> LabelFile::NextInArray(const ArrayHeader& array) {
  if (count_ < array.rows) {
    return array.type.ToText(ReadArrayBytes(stream_, array.type.bytes, array, count_));
  }
  CheckArrayEnded(stream_, array);
  return std::nullopt;
}

std::optional<std::string> LabelFile::NextLine() {
  for (Line line; stream_.ReadLine(line);) {
    if (const TextRow* row = splitter_.Split(line)) return row->cells[0];
  }
  splitter_.Finish();
  return std::nullopt;
}

}  // namespace lowdim::cli
