#include "core/io/section_reader.h"

#include <algorithm>
#include <array>

#include "core/base/utf8.h"
#include "core/io/format.h"

namespace lowdim {

constexpr uint64_t kStreamBytes = 1 << 18;

StatusOr<std::string> StringStream::Next() {
  std::string text(lengths_[next_++], '\0');
  for (size_t filled = 0; filled < text.size();) {
    if (taken_ == buffer_.size()) {
      buffer_.resize(std::min(kStreamBytes, end_ - offset_));
      LOWDIM_RETURN_IF_ERROR(source_->ReadAt(offset_, std::as_writable_bytes(std::span(buffer_))));
      offset_ += buffer_.size();
      taken_ = 0;
    }
    const size_t copied = buffer_.copy(&text[filled], text.size() - filled, taken_);
    filled += copied;
    taken_ += copied;
  }
  if (!IsUtf8(text)) return DataLoss("the file is damaged: it has text that is not UTF-8");
  return text;
}

StatusOr<SectionReader> SectionReader::Open(const ByteSource& source, std::string_view kind) {
  SectionReader reader(source);
  format::FileHeader header;
  LOWDIM_RETURN_IF_ERROR(reader.ReadBytes(std::as_writable_bytes(std::span(&header, 1))));
  if (header.magic != format::kMagic) return DataLoss("this is not a lowdim file");
  // The checksum comes first, so that a damaged version does not pass for a newer one.
  if (header.header_checksum != format::HeaderChecksum(header, 0)) {
    return reader.Damaged("fails its checksum");
  }
  if (header.version > format::kVersion) {
    return Error(StatusCode::kFailedPrecondition,
                 "the file has format {}, and this release reads up to {}; upgrade lowdim",
                 header.version, format::kVersion);
  }
  if (header.kind != format::ToName(kind)) return DataLoss("this is not a lowdim {} file", kind);
  reader.version_ = header.version;
  return reader;
}

// Whatever is read next reports any damage.
bool SectionReader::IsNext(std::string_view name) const {
  format::SectionHeader header;
  return source_->size() - offset_ >= sizeof(header) &&
         source_->ReadAt(offset_, std::as_writable_bytes(std::span(&header, 1))).ok() &&
         header.name == format::ToName(name);
}

StatusOr<SectionReader::Shape> SectionReader::ReadShape(std::string_view name, size_t value_bytes) {
  if (!name.empty()) section_ = name;
  const uint64_t header_offset = offset_;
  format::SectionHeader header;
  LOWDIM_RETURN_IF_ERROR(ReadBytes(std::as_writable_bytes(std::span(&header, 1))));
  if (header.header_checksum != format::HeaderChecksum(header, header_offset)) {
    return Damaged("has a header that fails its checksum");
  }
  if (!name.empty() && header.name != format::ToName(name)) return Damaged("is missing");
  if (header.row_bytes == 0 || header.row_bytes % value_bytes != 0) {
    return Damaged("has rows of an impossible size");
  }
  if (header.rows > (source_->size() - offset_) / header.row_bytes) return Damaged("is cut short");
  payload_checksum_ = header.payload_checksum;
  return Shape{.rows = header.rows, .cols = header.row_bytes / value_bytes};
}

StatusOr<SectionReader::MappedRows> SectionReader::MapValues(
    Shape shape, const std::function<void(MatrixView<float>)>& inspect) {
  const size_t row_bytes = shape.cols * sizeof(float);
  const size_t bytes = shape.rows * row_bytes;
  const Paging paging = shared_source_ != nullptr ? Paging::kOnDemand : Paging::kAtOnce;
  std::optional<Buffer> mapped =
      bytes < format::kMinMappedBytes ? std::nullopt : source_->Map(offset_, bytes, paging);
  const bool is_mapped = mapped.has_value();
  if (!is_mapped && paging == Paging::kOnDemand && bytes >= format::kMinMappedBytes)
    return Error(StatusCode::kResourceExhausted, "the rows fit no memory, and could not be mapped");
  MappedRows result{.rows = {mapped ? *std::move(mapped) : Buffer(bytes), shape.rows, shape.cols}};
  if (is_mapped && paging == Paging::kOnDemand) result.file.emplace(shared_source_, offset_);

  const size_t piece_rows = std::min(shape.rows, 1 + kStreamBytes / row_bytes);
  std::vector<float> spare(result.file ? piece_rows * shape.cols : 0);
  format::RunningChecksum checksum;
  Status finite;
  for (size_t first = 0; first < shape.rows; first += piece_rows) {
    const size_t rows = std::min(piece_rows, shape.rows - first);
    const std::span piece(result.file ? spare.data() : result.rows[first].data(),
                          rows * shape.cols);
    if (is_mapped && !result.file) {
      offset_ += piece.size_bytes();
    } else {
      LOWDIM_RETURN_IF_ERROR(ReadBytes(std::as_writable_bytes(piece)));
    }
    checksum.Add(std::as_bytes(piece));
    finite.Update(CheckFinite<float>(piece));
    inspect({piece.data(), rows, shape.cols});
  }
  LOWDIM_RETURN_IF_ERROR(EndPayload(checksum.value()));
  LOWDIM_RETURN_IF_ERROR(finite);
  return result;
}

Status SectionReader::SkipTo(std::string_view name) {
  section_ = name;
  while (!IsNext(name)) {
    LOWDIM_ASSIGN_OR_RETURN(const Shape shape, ReadShape({}, 1));
    offset_ += shape.rows * shape.cols;
    offset_ = std::min(source_->size(), offset_ + format::PaddingAfter(offset_));
  }
  return OkStatus();
}

StatusOr<std::string> SectionReader::ReadString(std::string_view name) {
  LOWDIM_ASSIGN_OR_RETURN(const std::vector<char> text, ReadList<char>(name));
  return std::string(text.begin(), text.end());
}

StatusOr<std::vector<std::string>> SectionReader::ReadStrings(std::string_view name) {
  LOWDIM_ASSIGN_OR_RETURN(StringStream stream, StreamStrings(name));
  std::vector<std::string> strings(stream.left());
  for (std::string& text : strings) {
    LOWDIM_ASSIGN_OR_RETURN(text, stream.Next());
  }
  return strings;
}

StatusOr<StringStream> SectionReader::StreamStrings(std::string_view name) {
  StringStream stream;
  LOWDIM_ASSIGN_OR_RETURN(stream.lengths_, ReadList<uint64_t>(name));
  LOWDIM_ASSIGN_OR_RETURN(const Shape shape, ReadShape(name, 1));
  stream.source_ = source_;
  stream.offset_ = offset_;
  stream.end_ = offset_ + shape.rows * shape.cols;
  format::RunningChecksum checksum;
  for (std::vector<std::byte> piece; offset_ < stream.end_;) {
    piece.resize(std::min(kStreamBytes, stream.end_ - offset_));
    LOWDIM_RETURN_IF_ERROR(ReadBytes(piece));
    checksum.Add(piece);
  }
  LOWDIM_RETURN_IF_ERROR(EndPayload(checksum.value()));
  uint64_t rest = stream.end_ - stream.offset_;
  for (const uint64_t length : stream.lengths_) {
    if (length > rest) return Damaged("has a string past its end");
    rest -= length;
  }
  if (rest > 0) return Damaged("has text that belongs to no string");
  return stream;
}

Status SectionReader::Finish() {
  LOWDIM_RETURN_IF_ERROR(ReadString(format::kEndSection).status());
  return offset_ == source_->size() ? OkStatus() : Damaged("is followed by more bytes");
}

Status SectionReader::Damaged(std::string_view problem) const {
  return DataLoss("the file is damaged: section {} {}", section_, problem);
}

Status SectionReader::ReadPayload(std::span<std::byte> payload) {
  LOWDIM_RETURN_IF_ERROR(ReadBytes(payload));
  return EndPayload(format::Checksum(payload));
}

Status SectionReader::EndPayload(uint64_t checksum) {
  std::array<std::byte, format::kAlignment> padding = {};
  LOWDIM_RETURN_IF_ERROR(ReadBytes(std::span(padding).first(format::PaddingAfter(offset_))));
  if (checksum != payload_checksum_ || padding != decltype(padding){}) {
    return Damaged("fails its checksum");
  }
  return OkStatus();
}

Status SectionReader::ReadBytes(std::span<std::byte> bytes) {
  if (bytes.size() > source_->size() - offset_) return Damaged("is cut short");
  if (!bytes.empty()) LOWDIM_RETURN_IF_ERROR(source_->ReadAt(offset_, bytes));
  offset_ += bytes.size();
  return OkStatus();
}

}  // namespace lowdim
