#include "core/io/section_writer.h"

#include <array>
#include <string>

#include "core/io/format.h"

namespace lowdim {

SectionWriter::SectionWriter(ByteSink& sink, std::string_view kind) : sink_(sink) {
  format::FileHeader header{.kind = format::ToName(kind)};
  header.header_checksum = format::HeaderChecksum(header, offset_);
  Append(std::as_bytes(std::span(&header, 1)));
}

void SectionWriter::WriteString(std::string_view name, std::string_view text) {
  WriteMatrix(name, MatrixView<char>(text.data(), text.size(), 1));
}

void SectionWriter::WriteStrings(std::string_view name, std::span<const std::string_view> strings) {
  std::vector<uint64_t> lengths;
  lengths.reserve(strings.size());
  std::string joined;
  for (const std::string_view text : strings) {
    lengths.push_back(text.size());
    joined += text;
  }
  WriteList(name, lengths);
  WriteString(name, joined);
}

Status SectionWriter::Finish() {
  WriteString(format::kEndSection, "");
  return status_;
}

void SectionWriter::WriteSection(std::string_view name, uint64_t rows, uint64_t row_bytes,
                                 std::span<const std::byte> payload) {
  static constexpr std::array<std::byte, format::kAlignment> kZeros = {};
  format::SectionHeader header{.name = format::ToName(name),
                               .rows = rows,
                               .row_bytes = row_bytes,
                               .payload_checksum = format::Checksum(payload)};
  header.header_checksum = format::HeaderChecksum(header, offset_);
  Append(std::as_bytes(std::span(&header, 1)));
  Append(payload);
  Append(std::span(kZeros).first(format::PaddingAfter(payload.size())));
}

void SectionWriter::Append(std::span<const std::byte> bytes) {
  if (status_.ok() && !bytes.empty()) status_ = sink_.Append(bytes);
  offset_ += bytes.size();
}

}  // namespace lowdim
