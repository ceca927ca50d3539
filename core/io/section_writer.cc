#include "core/io/section_writer.h"

#include <algorithm>
#include <array>
#include <string>

#include "core/io/format.h"
#include "core/io/row_file.h"

namespace lowdim {

SectionWriter::SectionWriter(ByteSink& sink, std::string_view kind) : sink_(&sink) {
  format::FileHeader header{.kind = format::ToName(kind)};
  header.header_checksum = format::HeaderChecksum(header, offset_);
  Append(std::as_bytes(std::span(&header, 1)));
}

void SectionWriter::WriteRowsOfFile(std::string_view name, const FullRows& full) {
  const size_t rows = full.rows.rows();
  const size_t row_bytes = full.rows.cols() * sizeof(float);
  if (visit_) {
    visit_({.name = name, .rows = rows, .row_bytes = row_bytes, .is_in_file = true});
    return;
  }
  const size_t step = 1 + (1 << 18) / row_bytes;
  std::vector<float> scratch;
  WritePieces(name, row_bytes, (rows + step - 1) / step, [&](size_t piece) {
    return std::as_bytes(full.Read(piece * step, std::min(step, rows - piece * step), scratch));
  });
}

void SectionWriter::WriteString(std::string_view name, std::string_view text) {
  WriteMatrix(name, MatrixView<char>(text.data(), text.size(), 1));
}

void SectionWriter::WriteStrings(std::string_view name, std::span<const std::string_view> strings) {
  std::vector<uint64_t> lengths;
  lengths.reserve(strings.size());
  for (const std::string_view text : strings) lengths.push_back(text.size());
  WriteList(name, lengths);
  WriteJoined(name, strings);
}

Status SectionWriter::Finish() {
  WriteString(format::kEndSection, "");
  return status_;
}

void SectionWriter::WriteSection(std::string_view name, uint64_t rows, uint64_t row_bytes,
                                 std::span<const std::byte> payload) {
  if (visit_) {
    visit_({name, rows, row_bytes, payload.size() == 1 && payload[0] != std::byte()});
    return;
  }
  BeginSection(name, rows, row_bytes, format::Checksum(payload));
  Append(payload);
  EndSection();
}

void SectionWriter::WritePieces(std::string_view name, uint64_t row_bytes, size_t count,
                                const std::function<std::span<const std::byte>(size_t)>& piece) {
  constexpr size_t kBufferBytes = 1 << 18;
  uint64_t bytes = 0;
  for (size_t i = 0; i < count; ++i) bytes += piece(i).size();
  if (visit_) {
    visit_({name, bytes / row_bytes, row_bytes});
    return;
  }
  format::RunningChecksum checksum;
  for (size_t i = 0; i < count; ++i) checksum.Add(piece(i));
  BeginSection(name, bytes / row_bytes, row_bytes, checksum.value());
  std::vector<std::byte> buffer;  // Most pieces are too small for a write of their own.
  for (size_t i = 0; i < count; ++i) {
    const std::span<const std::byte> next = piece(i);
    buffer.insert(buffer.end(), next.begin(), next.end());
    if (buffer.size() < kBufferBytes && i + 1 < count) continue;
    Append(buffer);
    buffer.clear();
  }
  EndSection();
}

void SectionWriter::BeginSection(std::string_view name, uint64_t rows, uint64_t row_bytes,
                                 uint64_t checksum) {
  format::SectionHeader header{.name = format::ToName(name),
                               .rows = rows,
                               .row_bytes = row_bytes,
                               .payload_checksum = checksum};
  header.header_checksum = format::HeaderChecksum(header, offset_);
  Append(std::as_bytes(std::span(&header, 1)));
}

void SectionWriter::EndSection() {
  static constexpr std::array<std::byte, format::kAlignment> kZeros = {};
  Append(std::span(kZeros).first(format::PaddingAfter(offset_)));
}

void SectionWriter::Append(std::span<const std::byte> bytes) {
  if (status_.ok() && !bytes.empty()) status_ = sink_->Append(bytes);
  offset_ += bytes.size();
}

}  // namespace lowdim
