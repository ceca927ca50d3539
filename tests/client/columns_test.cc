#include "proto/tables/columns.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <numeric>
#include <string>
#include <vector>

namespace lowdim::tables {
namespace {

// Returns `count` cells that differ by their numbers, and then `others` this many times.
std::vector<std::string> Cells(const std::string& pattern, int count, const std::string& others,
                               int times) {
  std::vector<std::string> cells;
  cells.reserve(count);
  for (int i = 0; i < count; ++i) cells.push_back(fmt::format(fmt::runtime(pattern), i + 1));
  for (int i = 0; i < times; ++i) {
    for (const auto other : absl::StrSplit(others, '|')) cells.emplace_back(other);
  }
  return cells;
}

std::vector<std::string_view> Views(const std::vector<std::string>& cells) {
  return {cells.begin(), cells.end()};
}

TEST(Columns, StrayWordsDoNotTurnNumbersIntoWordsHoweverManyTheyAre) {
  for (const int strays : {1, 20, 300})
    EXPECT_EQ(ContentOf(Views(Cells("{}.5", 100, "unknown", strays))), Content::kNumbers) << strays;
  EXPECT_EQ(ContentOf(Views(Cells("x", 2, "0|1|2", 50))), Content::kNumbers);
}

TEST(Columns, CodesAndShortScalesAreWordsThoughSomeLookLikeNumbers) {
  EXPECT_EQ(ContentOf(Views(Cells("", 0, "2|3|4|5more", 20))), Content::kWords);
  std::vector<std::string> tickets = Cells("1760{}", 75, "", 0);
  for (const std::string& code : Cells("A/5 {}", 25, "", 0)) tickets.push_back(code);
  EXPECT_EQ(ContentOf(Views(tickets)), Content::kWords);
}

TEST(Columns, GapsSayNothingOfAColumn) {
  EXPECT_EQ(ContentOf(Views(Cells("", 0, "|NA|?", 9))), Content::kNothing);
  EXPECT_EQ(ContentOf(Views(Cells("${}", 2, "|NA|?", 9))), Content::kNumbers);
  EXPECT_EQ(ContentOf(Views(Cells("{} Jan 2024", 2, "|NA|?", 9))), Content::kDates);
  EXPECT_EQ(ContentOf(Views(Cells("", 0, "TRUE|false|NA", 9))), Content::kBooleans);
}

TEST(Columns, NamesAndRemarksAreNoCategories) {
  EXPECT_EQ(SortOfWords("k", Views(Cells("", 0, "red|green|", 9))), Words::kCategories);
  EXPECT_EQ(SortOfWords("k", Views(Cells("", 0, "I agree in part|I do not agree", 9))),
            Words::kCategories);
  EXPECT_EQ(SortOfWords("k", Views(Cells("", 0, "Ex|Gd||||||", 9))), Words::kCategories);
  EXPECT_EQ(SortOfWords("k", Views(Cells("N{}", 30, "N1|N2", 5))), Words::kNames);
  EXPECT_EQ(SortOfWords("k", Views(Cells("seen on day {}", 30, "", 0))), Words::kRemarks);
  EXPECT_EQ(SortOfWords("k", Views(Cells("", 0, "nest not found||||", 20))), Words::kRemarks);
  EXPECT_EQ(SortOfWords("k", Views(Cells("check", 3, "", 50))), Words::kRemarks);
  EXPECT_EQ(SortOfWords("Field notes", Views(Cells("", 0, "ok|wet", 20))), Words::kRemarks);
}

TEST(Columns, ACounterThatStartsAgainOrIsShuffledIsKnownOnlyByItsName) {
  const auto counts = [](const std::string& name, const std::vector<double>& numbers) {
    return IsRowCounter(0, numbers, {&name, 1});
  };
  std::vector<double> numbers(200);
  std::iota(numbers.begin(), numbers.end(), 1);
  std::vector<double> serials(100);
  std::iota(serials.begin(), serials.end(), 1001);
  EXPECT_TRUE(counts("Invoice", serials));
  std::iota(serials.begin(), serials.end(), 1901);
  EXPECT_FALSE(counts("Jahr", serials));
  numbers.erase(numbers.begin() + 50);
  EXPECT_TRUE(counts("x", numbers));
  std::iota(numbers.begin() + 120, numbers.end(), 1);
  EXPECT_FALSE(counts("x", numbers));
  EXPECT_TRUE(counts("Sample No.", numbers));
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(i * 7919 % 1009);
  for (const char* name : {"customer_id", "Customer ID", "customerId"})
    EXPECT_TRUE(counts(name, numbers)) << name;
  for (const char* name : {"lipid", "LIPID", "Sample No."}) EXPECT_FALSE(counts(name, numbers));
}

}  // namespace
}  // namespace lowdim::tables
