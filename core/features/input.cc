#include "core/features/input.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/base/finite.h"
#include "core/base/utf8.h"
#include "core/features/table/row.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {

std::string_view NameOf(InputKind kind) {
  constexpr std::array<std::string_view, 5> kNames = {"vector", "sparse", "text", "image", "row"};
  return kNames[static_cast<size_t>(kind)];
}

std::optional<size_t> Input::FindOutOfRange(bool may_have_gaps) const {
  if (precision_ == Precision::kSingle && !FindNonFinite(vector())) return std::nullopt;
  for (size_t col = 0; col < columns(); ++col) {
    const auto value = static_cast<float>(At(col));
    if (may_have_gaps ? std::isinf(value) : !std::isfinite(value)) return col;
  }
  return std::nullopt;
}

Precision Input::LeastPrecision() const {
  if (precision_ == Precision::kSingle) return precision_;
  Precision least = Precision::kSingle;
  for (size_t col = 0; col < columns(); ++col) {
    const double value = At(col);
    if (std::isnan(value)) continue;
    if (At(col, value) != 0) return Precision::kDoublePair;
    if (static_cast<float>(value) != value) least = Precision::kDouble;
  }
  return least;
}

InputList::InputList(MatrixView<float> vectors) : kind_(InputKind::kVector) {
  Reserve(vectors.values().size_bytes());
  for (size_t row = 0; row < vectors.rows(); ++row) Add(vectors[row]);
}

StatusOr<InputList> InputList::Load(SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(const InputKind kind, reader.ReadEnum("inputs.kind", InputKind::kTable));
  InputList list(kind);
  if (reader.version() >= 2 && kind == InputKind::kVector) {
    LOWDIM_ASSIGN_OR_RETURN(list.precision_,
                            reader.ReadEnum("inputs.precision", Precision::kDoublePair));
  }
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
  if (reader.IsNext("inputs.encoding_ends")) LOWDIM_RETURN_IF_ERROR(list.LoadEncodings(reader));
  return list;
}

Status InputList::LoadEncodings(SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(encoding_ends_, reader.ReadList<uint64_t>("inputs.encoding_ends"));
  LOWDIM_ASSIGN_OR_RETURN(encodings_, reader.ReadList<float>("inputs.encodings"));
  if (encoding_ends_.empty() || encoding_ends_.size() > size() ||
      !std::ranges::is_sorted(encoding_ends_) || encoding_ends_.back() != encodings_.size()) {
    return reader.Damaged("does not fit its inputs");
  }
  return OkStatus();
}

void InputList::Save(SectionWriter& writer) const {
  writer.WriteEnum("inputs.kind", kind_);
  if (kind_ == InputKind::kVector) writer.WriteEnum("inputs.precision", precision_);
  writer.WriteList("inputs.ends", ends_);
  writer.WriteString("inputs.bytes", bytes());
  if (encodings_.empty()) return;
  writer.WriteList("inputs.encoding_ends", encoding_ends_);
  writer.WriteList("inputs.encodings", encodings_);
}

Input InputList::operator[](size_t i) const {
  const size_t begin = i == 0 ? 0 : ends_[i - 1];
  const Input input(bytes().substr(begin, ends_[i] - begin), precision_);
  if (i >= encoding_ends_.size()) return input;
  const size_t first = i == 0 ? 0 : encoding_ends_[i - 1];
  return input.WithEncoding(std::span(encodings_).subspan(first, encoding_ends_[i] - first));
}

void InputList::Reserve(size_t bytes) {
  if (bytes <= capacity_) return;
  Buffer larger(bytes);
  std::ranges::copy(this->bytes(), static_cast<char*>(larger.data()));
  buffer_ = std::move(larger);
  capacity_ = bytes;
}

void InputList::Add(Input input) {
  if (input.precision() > precision_ && input.LeastPrecision() > precision_) {
    InputList wider(kind_);
    wider.precision_ = input.LeastPrecision();
    wider.Reserve(capacity_);
    for (size_t i = 0; i < size(); ++i) wider.Append((*this)[i]);
    *this = std::move(wider);
  }
  Append(input);
  if (input.encoding().empty()) return;
  encoding_ends_.resize(size() - 1, encodings_.size());
  encodings_.insert(encodings_.end(), input.encoding().begin(), input.encoding().end());
  encoding_ends_.push_back(encodings_.size());
}

void InputList::Append(Input input) {
  const bool is_alike = input.precision() == precision_;
  const size_t used = bytes().size();
  const size_t needed =
      used + (is_alike ? input.bytes().size() : input.columns() * BytesPerValue(precision_));
  if (needed > capacity_) Reserve(std::max(needed, 2 * capacity_));
  ends_.push_back(needed);
  char* end = data() + used;
  if (is_alike) {
    std::ranges::copy(input.bytes(), end);
    return;
  }
  const auto put = [&](auto value) {
    std::memcpy(end, &value, sizeof(value));
    end += sizeof(value);
  };
  for (size_t col = 0; col < input.columns(); ++col) {
    const double value = input.At(col);
    precision_ == Precision::kSingle ? put(static_cast<float>(value)) : put(value);
    if (precision_ == Precision::kDoublePair) put(input.At(col, value));
  }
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
      return size > 0 && size == ends_[0] && size % BytesPerValue(precision_) == 0 &&
             !input.FindOutOfRange();
    case InputKind::kSparse:
      return size % sizeof(SparseEntry) == 0 && lowdim::IsWellFormed(input.sparse());
    case InputKind::kText:
      return IsUtf8(input.bytes());
    case InputKind::kTable: {
      const auto is_sound = [](const Cell& cell) {
        const auto* word = std::get_if<std::string_view>(&cell);
        return word == nullptr || IsUtf8(*word);
      };
      const std::optional<std::vector<Cell>> cells = ReadCells(input.bytes());
      return cells && std::ranges::all_of(*cells, is_sound);
    }
    case InputKind::kImage:
      break;  // The decoder checks it.
  }
  return true;
}

}  // namespace lowdim
