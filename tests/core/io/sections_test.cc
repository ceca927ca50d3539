#include <cstring>
#include <limits>

#include "core/io/format.h"
#include "core/io/section_reader.h"
#include "core/io/section_writer.h"
#include "tests/support/memory_file.h"
#include "tests/support/status.h"

namespace lowdim::test {
namespace {

MemoryFile Example(float value = 1.5F) {
  MemoryFile file;
  SectionWriter writer(file, "example");
  writer.WriteList("floats", std::vector<float>{value, 2, 3});
  writer.WriteStrings("strings", std::vector<std::string_view>{"one", "", {"t\0o", 3}});
  Must(writer.Finish());
  return file;
}

Status ReadExample(const MemoryFile& file) {
  LOWDIM_ASSIGN_OR_RETURN(SectionReader reader, SectionReader::Open(file, "example"));
  LOWDIM_ASSIGN_OR_RETURN(const auto floats, reader.ReadList<float>("floats"));
  EXPECT_THAT(floats, testing::ElementsAre(1.5, 2, 3));
  LOWDIM_ASSIGN_OR_RETURN(const auto strings, reader.ReadStrings("strings"));
  EXPECT_THAT(strings, testing::ElementsAre("one", "", std::string("t\0o", 3)));
  return reader.Finish();
}

template <typename Header, typename Edit>
void EditHeader(MemoryFile& file, size_t offset, const Edit& edit) {
  Header header;
  std::memcpy(&header, &file.bytes[offset], sizeof(header));
  edit(header);
  header.header_checksum = format::HeaderChecksum(header, offset);
  std::memcpy(&file.bytes[offset], &header, sizeof(header));
}

TEST(Sections, ComeBackAsWritten) { EXPECT_EQ(ReadExample(Example()), OkStatus()); }

TEST(Sections, EveryChangedByteAndEveryOtherLengthIsDataLoss) {
  const MemoryFile whole = Example();
  for (size_t at = 0; at < whole.size(); ++at) {
    MemoryFile file = whole;
    file.bytes[at] ^= std::byte{0x10};
    EXPECT_EQ(ReadExample(file).code(), StatusCode::kDataLoss) << "changed byte " << at;
    file.bytes.resize(at);
    EXPECT_EQ(ReadExample(file).code(), StatusCode::kDataLoss) << "cut at " << at;
  }
  MemoryFile longer = whole;
  longer.bytes.emplace_back();
  EXPECT_THAT(ReadExample(longer), FailsWith(StatusCode::kDataLoss, "more bytes"));
}

TEST(Sections, ALengthIsNotBelievedEvenWithAGoodChecksum) {
  MemoryFile file = Example();
  EditHeader<format::SectionHeader>(file, 64,
                                    [](auto& header) { header.rows = uint64_t{1} << 62; });
  EXPECT_THAT(ReadExample(file), FailsWith(StatusCode::kDataLoss, "floats is cut short"));
}

TEST(Sections, FloatsMustBeFinite) {
  EXPECT_THAT(ReadExample(Example(std::numeric_limits<float>::quiet_NaN())),
              FailsWith(StatusCode::kDataLoss, "not finite"));
}

TEST(Sections, ANewerFormatAsksForAnUpgrade) {
  MemoryFile file = Example();
  EditHeader<format::FileHeader>(file, 0, [](auto& header) { ++header.version; });
  EXPECT_THAT(ReadExample(file), FailsWith(StatusCode::kFailedPrecondition, "upgrade"));
}

TEST(Sections, AnotherKindOfFileIsRefused) {
  EXPECT_THAT(SectionReader::Open(Example(), "model"), FailsWith(StatusCode::kDataLoss, "model"));
}

}  // namespace
}  // namespace lowdim::test
