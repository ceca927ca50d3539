#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "client/cli/failure.h"
#include "client/cli/input/input.h"
#include "tests/support/temp_folder.h"

namespace lowdim::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// Rows as "id:label:text", joined by " / ", or else the failure's message.
std::string ReadTexts(const std::string& text,
                      InputOptions options = {.table = {.text_column = "text"}}) {
  const test::TempFolder folder;
  options.path = folder.path() / "table";
  std::ofstream(options.path) << text;
  try {
    Input input(options);
    std::string rows;
    for (InputBatch batch; input.Read(1, batch);) {
      const v1::Record& record = batch.records[0];
      rows += fmt::format("{}{}:{}:{}", rows.empty() ? "" : " / ", record.id(), record.label(),
                          record.text());
      if (record.metadata().contains("n"))
        rows += " " + record.metadata().at("n").ShortDebugString();
    }
    return rows;
  } catch (const Failure& failure) {
    return failure.what();
  }
}

TEST(TextTable, GivesTheSameRowsHoweverItWasSaved) {
  for (const char* text : {
           "id,text,label\n1,\"Yes, \"\"sir\"\"\",a\n2,café,b\n",
           "\uFEFFID;Text;LABEL\r\n1;\"Yes, \"\"sir\"\"\";a\r\n\r\n;;\r\n2;café;b",
           "label\tid\ttext\na\t1\tYes, \"sir\"\nb\t2\tcafé\n",
           "Reviews, all of them\n\nid|text|label\n1|Yes, \"sir\"|a\n2|café|b\n",
           "Reviews,,\nid, text, label\n1, \"Yes, \"\"sir\"\"\", a\n2, café, b\n",
           R"({"id": 1, "label": "a", "text": "Yes, \"sir\""}
              {"id": "2", "label": "b", "text": "caf\u00e9"})",
       }) {
    EXPECT_EQ(ReadTexts(text), "1:a:Yes, \"sir\" / 2:b:café") << text;
  }
}

TEST(TextTable, AQuotedTextMaySpanLinesAndATabbedOneMayOpenAQuote) {
  EXPECT_EQ(ReadTexts("id,text\n1,\"one\n\ntwo\"\n2,x\n"), "1::one\n\ntwo / 2::x");
  EXPECT_EQ(ReadTexts("text,\"two\nlines\"\na,b\n"), "::a");
  EXPECT_EQ(ReadTexts("id\ttext\n1\t\"Never, he said\n2\tx\n"), "1::\"Never, he said / 2::x");
}

TEST(TextTable, AColumnOfMetadataHasOneTypeHoweverItsNumbersAreSpelt) {
  for (const char* text : {"text,n\na,1200\nb,2.5\nc,\n", "text;n\na;1.200\nb;2,5\nc;NA\n",
                           "text,n\na,\"1,200\"\nb,2.5\nc,\n", "text\tn\na\t1 200\nb\t2,5\nc\t\n",
                           "text;metadata\na;{\"n\": 1200}\nb;{\"n\": 2.5}\nc;\n"}) {
    EXPECT_EQ(ReadTexts(text), "::a int_value: 1200 / ::b double_value: 2.5 / ::c") << text;
  }
  EXPECT_EQ(ReadTexts("text,n\na,12345\nb,01234\n"),
            R"(::a string_value: "12345" / ::b string_value: "01234")");
  EXPECT_EQ(ReadTexts("text,n\na,12E3\n"), R"(::a string_value: "12E3")");
  EXPECT_THAT(ReadTexts("text\tn\na\t1,200\n"), HasSubstr("--decimal"));
  std::string late_word = "text,n\n";
  for (int row = 0; row < 10'000; ++row) late_word += "a,1\n";
  EXPECT_THAT(ReadTexts(late_word + "b,many\n"), HasSubstr("line 10002, column 2"));
}

TEST(TextTable, AmountsAndFullWidthDigitsAreNumbers) {
  for (const char* text : {"text,n\na,\"$1,200\"\nb,-$2.5\n", "text;n\na;1.200 €\nb;-2,5\u00A0€\n",
                           "text,n\na,１２００\nb,－２．５\n", "text,n\na,£1200\nb,-2.5\n"}) {
    EXPECT_EQ(ReadTexts(text), "::a int_value: 1200 / ::b double_value: -2.5") << text;
  }
  EXPECT_EQ(ReadTexts("text,n\na,$1\nb,£2\n").substr(0, 22), R"(::a string_value: "$1")");
}

TEST(TextTable, DatesAreStoredAsIsoSpellsThem) {
  for (const char* cells :
       {"31/01/2024\nb;01/02/2024", "1/31/2024\nb;2/1/2024", "31.01.2024\nb;1.2.2024",
        "31 Jan 2024\nb;1 FEBRUARY 2024", "Jan 31, 2024\nb;Feb 1, 2024", "31-Jan-24\nb;01-Feb-24",
        "2024/01/31\nb;2024/2/1", "1/31/24\nb;2/1/24"}) {
    EXPECT_EQ(ReadTexts(std::string("text;n\na;") + cells + "\nc;NA\n"),
              R"(::a string_value: "2024-01-31" / ::b string_value: "2024-02-01" / ::c)")
        << cells;
  }
  for (const std::string cell : {"31/01/2024 22:05", "1/31/2024 10:05:00 PM"})
    EXPECT_EQ(ReadTexts("text,n\na," + cell), R"(::a string_value: "2024-01-31T22:05:00")");
  for (const std::string cell : {"1.2.10", "12-34-5678", "2024-01-31 22:05"})
    EXPECT_EQ(ReadTexts("text,n\na," + cell), "::a string_value: \"" + cell + '"');
}

TEST(TextTable, DatesThatCouldBeOtherDaysAreRefusedUntilAFlagSettlesIt) {
  const auto read = [](const std::string& cells,
                       std::optional<tables::DateOrder> order = std::nullopt) {
    return ReadTexts("text,n\na," + cells, {.table = {.text_column = "text", .date_order = order}});
  };
  EXPECT_THAT(read("01/02/2024"), HasSubstr("--dates day-first"));
  EXPECT_THAT(read("24/01/31"), HasSubstr("--dates day-first"));
  EXPECT_THAT(read("13/03/24\nb,14/03/24\nc,31/04/24"), HasSubstr("--dates day-first"));
  EXPECT_THAT(read("13.01.24"), HasSubstr("--dates day-first"));
  EXPECT_THAT(read("13.01.24", tables::DateOrder::kDayFirst), HasSubstr("2024-01-13"));
  EXPECT_THAT(read("1/13/50"), HasSubstr("could be 1950 or 2050"));
  EXPECT_THAT(read("1/13/85\nb,1/13/2050"), AllOf(HasSubstr("1985-01-13"), HasSubstr("2050-01")));
  EXPECT_THAT(read("31/01/2024\nb,01/31/2024"), HasSubstr("line 3, column 2"));
  EXPECT_THAT(read("01/02/2024", tables::DateOrder::kDayFirst), HasSubstr("2024-02-01"));
  EXPECT_THAT(read("01/02/2024", tables::DateOrder::kMonthFirst), HasSubstr("2024-01-02"));
  EXPECT_THAT(read("24/01/31", tables::DateOrder::kYearFirst), HasSubstr("2024-01-31"));
  EXPECT_EQ(read("01/02/2024", tables::DateOrder::kNone), R"(::a string_value: "01/02/2024")");
  EXPECT_THAT(read("31/01/2024\nb,30/01/2024\nc,30/02/2024"), HasSubstr("line 4, column 2"));
}

TEST(TextTable, ARowOfTotalsIsNoDocument) {
  const std::string rows = "text,n\na,1\nb,2.5\nc,\nd,4\n";
  EXPECT_THAT(ReadTexts(rows + ",7.5"), HasSubstr("line 6 holds the totals"));
  EXPECT_THAT(ReadTexts(rows + "e,7.5"), HasSubstr("::e double_value: 7.5"));
  EXPECT_THAT(ReadTexts(rows + ",8.5"), HasSubstr(":: double_value: 8.5"));
}

TEST(TextTable, QuotesKeepSpacesAndLineEndings) {
  EXPECT_EQ(ReadTexts("id,text\r\n\"a\",\"x\r\ny\"\r\n\"a \", \" z\ry\" \r\n"),
            "a::x\r\ny / a :: z\ry");
  EXPECT_EQ(ReadTexts("id\ttext\n\"a \"\t\" z\"\n b \t y \n"), "a :: z / b::y");
}

TEST(JsonLines, OtherKeysAreMetadataAndBeirsAreUnderstood) {
  EXPECT_EQ(ReadTexts(R"({"id": "a", "text": "x", "n": 7, "deep": {"b": 1}})"),
            "a::x int_value: 7");
  EXPECT_EQ(ReadTexts(R"({"text": "x", "n": 7, "metadata": {"n": 8}})"), "::x int_value: 8");
  EXPECT_EQ(ReadTexts(R"({"text": "x", "n": 7})", {.table = {.ignored_columns = {"N"}}}), "::x");
  EXPECT_EQ(ReadTexts(R"({"_id": 4, "title": "T", "text": "x"})"), "4::T\nx");
  EXPECT_EQ(ReadTexts(R"({"text": "x", "metadata": {"_id": 4, "title": "T"}})").substr(0, 3),
            "::x");
  EXPECT_EQ(ReadTexts(R"({"_id": 4, "title": "T", "text": "x"})",
                      {.table = {.ignored_columns = {"_id"}}}),
            "::x");
  EXPECT_EQ(ReadTexts(R"({"_id": {"$oid": "f0"}, "id": "a", "title": "T", "text": "x"})"), "a::x");
}

TEST(TextTable, NamesWhatItCannotRead) {
  EXPECT_THAT(ReadTexts("id,text\n1,fine\n2,one, two\n"),
              HasSubstr("line 3, column 3: the row has 3 columns"));
  EXPECT_THAT(ReadTexts("id,text,\n1,one, two\n"), HasSubstr("column 3: it has no name"));
  EXPECT_THAT(ReadTexts("id,body\n1,fine\n"), HasSubstr("body"));
  EXPECT_THAT(ReadTexts("id,text\n1,caf\xE9\n"), HasSubstr("--encoding"));
  EXPECT_THAT(ReadTexts("review,kind\nfine,a\n", {.table = {.text_column = "1"}}),
              HasSubstr("--header"));
}

TEST(Encoding, IsOneNameAndNeverAGuess) {
  EXPECT_EQ(ReadTexts("caf\xE9\n\nx\n", {.encoding = "latin1", .lines = true}), "::café / ::x");
  EXPECT_EQ(ReadTexts({"\xFF\xFE"
                       "a\0\n\0\x17\x53",
                       8},
                      {.encoding = "UTF-16", .lines = true}),
            "::a / ::北");
  EXPECT_THAT(ReadTexts("a\xFF\n", {.encoding = "gb18030", .lines = true}), HasSubstr("gb18030"));
  EXPECT_THAT(ReadTexts("\uFEFFcafé", {.encoding = "latin1", .lines = true}),
              HasSubstr("byte-order mark"));
  EXPECT_THAT(ReadTexts("a\n", {.encoding = "klingon", .lines = true}), HasSubstr("klingon"));
}

}  // namespace
}  // namespace lowdim::cli
