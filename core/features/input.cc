#include "core/features/input.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/finite.h"
#include "core/base/utf8.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {

std::string_view NameOf(InputKind kind) {
  constexpr std::array<std::string_view, 4> kNames = {"vector", "sparse", "text", "image"};
  return kNames[static_cast<size_t>(kind)];
}

InputList::InputList(MatrixView<float> vectors) : kind_(InputKind::kVector) {
  Reserve(vectors.values().size_bytes());
  for (size_t row = 0; row < vectors.rows(); ++row) Add(vectors[row]);
}

StatusOr<InputList> InputList::Load(SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const InputKind kind, reader.ReadEnum("inputs.kind", InputKind::kImage));
  InputList list(kind);
  LOWDIM_ASSIGN_OR_RETURN(std::vector<uint64_t> ends, reader.ReadList<uint64_t>("inputs.ends"));
  LOWDIM_ASSIGN_OR_RETURN(const auto shape, reader.ReadShape("inputs.bytes", 1));
  list.Reserve(shape.rows * shape.cols);
  LOWDIM_RETURN_IF_ERROR(reader.ReadValues(std::span(list.data(), list.capacity_)));
  list.ends_ = std::move(ends);
  if (!std::ranges::is_sorted(list.ends_) || list.bytes().size() != list.capacity_) {
    return reader.Damaged("does not fit its inputs");
  }
  for (size_t i = 0; i < list.size(); ++i) {
    if (!list.IsWellFormed(i)) return reader.Damaged("holds a malformed input");
  }
  return list;
}

void InputList::Save(SectionWriter& writer) const {
  writer.WriteEnum("inputs.kind", kind_);
  writer.WriteList("inputs.ends", ends_);
  writer.WriteString("inputs.bytes", bytes());
}

Input InputList::operator[](size_t i) const {
  const size_t begin = i == 0 ? 0 : ends_[i - 1];
  return Input(bytes().substr(begin, ends_[i] - begin));
}

void InputList::Reserve(size_t bytes) {
  if (bytes <= capacity_) return;
  Buffer larger(bytes);
  std::ranges::copy(this->bytes(), static_cast<char*>(larger.data()));
  buffer_ = std::move(larger);
  capacity_ = bytes;
}

void InputList::Add(Input input) {
  const size_t used = bytes().size();
  const size_t needed = used + input.bytes().size();
  if (needed > capacity_) Reserve(std::max(needed, 2 * capacity_));
  std::ranges::copy(input.bytes(), data() + used);
  ends_.push_back(needed);
}

Matrix<float> InputList::TakeVectors() && {
  const std::vector<uint64_t> ends = std::move(ends_);
  return {std::move(buffer_), ends.size(), ends[0] / sizeof(float)};
}

bool InputList::IsWellFormed(size_t i) const {
  const Input input = (*this)[i];
  const size_t size = input.bytes().size();
  switch (kind_) {
    case InputKind::kVector:
      return size > 0 && size == ends_[0] && size % sizeof(float) == 0 &&
             !FindNonFinite(input.vector());
    case InputKind::kSparse:
      return size % sizeof(SparseEntry) == 0 && lowdim::IsWellFormed(input.sparse());
    case InputKind::kText:
      return IsUtf8(input.bytes());
    case InputKind::kImage:
      break;  // The decoder checks it.
  }
  return true;
}

}  // namespace lowdim
