#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <map>

#include "client/cli/failure.h"
#include "client/cli/input/input.h"
#include "tests/support/temp_folder.h"

namespace lowdim::cli {
namespace {

using testing::HasSubstr;

// Rows as "id:label:numbers name=word", joined by " / ", or else the failure's message.
std::string Read(const std::string& text, const TableOptions& options = {},
                 const std::vector<std::string>& model_names = {}) {
  const test::TempFolder folder;
  std::ofstream(folder.path() / "table") << text;
  try {
    Input input({.path = folder.path() / "table", .table = options},
                {.kind = model_names.empty() ? v1::INPUT_KIND_UNSPECIFIED : v1::INPUT_KIND_VECTOR,
                 .column_names = model_names,
                 .columns = model_names.size()});
    std::string rows;
    for (InputBatch batch; input.Read(1, batch);) {
      rows += fmt::format("{}{}:{}:", rows.empty() ? "" : " / ", batch.records[0].id(),
                          batch.records[0].label());
      for (size_t i = 0; i < batch.values.size(); ++i)
        rows += fmt::format(" {}", static_cast<float>(batch.values[i]));
      const auto& fields = batch.records[0].row().fields();
      for (const auto& [name, cell] :
           std::map<std::string, google::protobuf::Value>(fields.begin(), fields.end()))
        rows += fmt::format(" {}={}", name, cell.string_value());
    }
    return rows;
  } catch (const Failure& failure) {
    return failure.what();
  }
}

TEST(Table, GivesTheSameRowsHoweverItWasSaved) {
  for (const char* text : {
           "1.5,-2,30,a b\n0.25,1000,6,c\n",
           "1.5, -2, 3e1, a b\r\n.25, +1000, 6., c",
           "1.5,-2,30,a b\r0.25,1000,6,c\r",
           "\uFEFF1.5,-2,30,a b\n0.25,1000,6,c\n",
           "1,5;-2;30;a b\n0,25;1000;6;c\n",
           "sep=;\n1,5;\u22122;30;a b\n0,25;1.000,00;6;c\n",
           "1.5\t-2\t30\ta b\n0.25\t1,000\t6\tc\n",
           "1.5|-2|30|a b\n0.25|1000|6|c\n",
           "  1.5   -2 30 \"a b\"\n 0.25\t1000  6 c \n",
           "\"1,5\",\"-2\",\"30\",\"a b\"\n\"0,25\",\"1000\",\"6\",\"c\"\n",
           "\n\n1.5,-2,30,a b\n,,,\n  \n0.25,1000,6,c\n\n",
           "1.5,-2,30,a b,\n0.25,1000,6,c,\n",
           ",1.5,-2,30,a b\n,0.25,1000,6,c\n",
           "x,Na,z,kind\n1.5,-2,30,a b\n0.25,1000,6,c\n",
           "My table\n\nx,y,z,kind\n1.5,-2,30,a b\n0.25,1000,6,c\n",
           "My table,,,\nExported,2024,,\n,,,\nx,y,z,kind\n1.5,-2,30,a b\n0.25,1000,6,c\n",
           "Table 3, from 1988\n1.5,-2,30,a b\n0.25,1000,6,c\n",
           "2024\nx;y;z;kind\n1,5;-2;30;a b\n0,25;1000;6;c\n",
           "\"two\nlines\",y,z,\n1.5,-2,30,a b\n0.25,1000,6,c\n",
           "# 1 2 3\n# x,y,z,kind\n1.5,-2,30,a b\n# a note\n0.25,1000,6,c\n",
       }) {
    EXPECT_EQ(Read(text, {.label_column = "last"}), ":a b: 1.5 -2 30 / :c: 0.25 1000 6") << text;
  }
}

TEST(Table, FindsLabelsAndIdsByFlagOrByConvention) {
  const std::string table = "Key,x,Note,Kind,y\nk1,1,n,a,2\nk2,3,n,b,4\n";
  const std::string expected = "k1:a: 1 2 / k2:b: 3 4";
  EXPECT_EQ(Read(table, {.label_column = "KIND", .id_column = "key", .ignored_columns = {"note"}}),
            expected);
  EXPECT_EQ(Read(table, {.label_column = "4", .id_column = "first", .ignored_columns = {"3"}}),
            expected);
  EXPECT_EQ(Read("ID,x,Label,y\nk1,1,a,2\nk2,3,b,4\n"), expected);
  EXPECT_EQ(Read(",x,label,y\nk1,1,a,2\nk2,3,b,4\n"), expected);
  EXPECT_EQ(Read("label,x\n007,1\n,2\n"), ":007: 1 / :: 2");
  EXPECT_EQ(Read("#f00,1,2\n#0f0,3,4\n", {.label_column = "first"}), ":#f00: 1 2 / :#0f0: 3 4");
}

TEST(Table, AHeaderOneNameShortMarksLabels) {
  EXPECT_EQ(Read("x,y\na,1,2\nb,3,4\n"), ":a: 1 2 / :b: 3 4");
  EXPECT_EQ(Read("x,y,\na,1,2\nb,3,4\n"), ":a: 1 2 / :b: 3 4");
  EXPECT_EQ(Read("x,y,z\n7,1,2,0\n8,3,4,0\n"), ":7: 1 2 0 / :8: 3 4 0");
  EXPECT_EQ(Read("Swiss roll\n0.5 1 2\n1.5 3 4\n"), ":: 0.5 1 2 / :: 1.5 3 4");
}

TEST(Table, WhatIsAmbiguousIsRefusedUntilAFlagSettlesIt) {
  const std::string counting = "0,1,2\n0.5,1.5,2.5\n3.5,4,5\n";
  EXPECT_THAT(Read(counting), HasSubstr("line 1 is ambiguous"));
  EXPECT_EQ(Read(counting, {.has_header = true}), ":: 0.5 1.5 2.5 / :: 3.5 4 5");
  EXPECT_THAT(Read(counting, {.has_header = false}), testing::StartsWith(":: 0 1 2 /"));
  EXPECT_EQ(Read("400,410\n1,2\n", {.has_header = true}), ":: 1 2");
  EXPECT_EQ(Read("kind,400,410\na,1,2\n", {.label_column = "kind"}), ":a: 1 2");

  const std::string titled = "Swiss roll\n7 1 2\n8 3 4\n";
  EXPECT_THAT(Read(titled), HasSubstr("line 1 is ambiguous"));
  EXPECT_EQ(Read(titled, {.has_header = true}), ":7: 1 2 / :8: 3 4");
  EXPECT_EQ(Read(titled, {.has_header = false}), ":: 7 1 2 / :: 8 3 4");

  const std::string grouped = "1,234\t5\n2,500\t6\n";
  EXPECT_THAT(Read(grouped), HasSubstr("line 1, column 1: \"1,234\" is ambiguous"));
  EXPECT_EQ(Read(grouped, {.decimal_mark = ','}), ":: 1.234 5 / :: 2.5 6");
  EXPECT_EQ(Read(grouped, {.decimal_mark = '.'}), ":: 1234 5 / :: 2500 6");
}

TEST(Table, AFaultIsRefusedWithItsPlaceEvenInTheFirstRow) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"1,2,3\n4,5,6\n\n7,8\n", "line 4, column 3: the row has 2 columns, and the others have 3"},
      {"1,2,3\n4,5,6\n7,8,9,1\n", "line 3, column 4: the row has 4 columns"},
      {"7,8\n1,2,3\n4,5,6\n", "line 1, column 3: the row has 2 columns"},
      {"x,y,z\n7,8\n1,2,3\n4,5,6\n", "line 2, column 3"},
      {"x,y\n1,2\n3,abc\n5,6\n", R"(line 3, column 2 ("y"): "abc" is not a number)"},
      {"1,abc,3\n4,5,6\n7,8,9\n", "line 1, column 2: \"abc\" is not a number"},
      {"1,2\n3,inf\n", "line 2, column 2: \"inf\" is not a finite number"},
      {"a,b\n1,5%\n2,7%\n3,15\n", "\"15\" does not fit the first rows, which are in %"},
      {"a,b\n1,$5\n2,€7\n", "\"€7\" does not fit the first rows, which are in $"},
      {"a,b\n1,true\n2,false\n3,maybe\n", "\"maybe\" is not a number"},
      {"a,b\n1,2024-01-31\n2,2024-02-01\n3,soon\n",
       "line 4, column 2 (\"b\"): \"soon\" is not a date"},
      {"a,b\n1,01/02/2024\n2,03/02/2024\n", "--dates"},
      {"id,text,year\n1,a b,2020\n2,c d,2021\n", "--text-column"},
      {"1,2\n3,1e39\n", "line 2, column 2: \"1e39\" is beyond"},
      {"1,2\n3,0x10\n5,6\n", "line 2, column 2"},
      {"1.5;2.5\n3,5;4\n", "line 2, column 1: \"3,5\" does not fit the decimal points"},
      {"1,2\n\"3,4\n5,6\n", "line 2 opens a quote"},
      {"label,x\ncaf\xE9,1\n", "line 2, column 1 (\"label\"): \"caf\\xe9\" is not UTF-8"},
      {std::string("\xFF\xFE"
                   "1\0,\0",
                   6),
       "UTF-16"},
      {"only words\nhere\n", "no rows of numbers"},
      {"\n\n", "no rows"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(Read(text), HasSubstr(message)) << text;
  EXPECT_THAT(Read("x,y\n1,2\n", {.label_column = "kind"}),
              HasSubstr(R"(no column "kind"; give "x", "y")"));
}

TEST(Table, ReadsWhatPandasNumpyAndRWrite) {
  const std::string numbered = "1:: 1.5 2 / 2:: 3.5 4 / 3:: 5.5 6";
  for (const char* text :
       {",0,1\n1,1.5,2\n2,3.5,4\n3,5.5,6\n", "Unnamed: 0,x,y\n1,1.5,2\n2,3.5,4\n3,5.5,6\n",
        "#,x,y\n1,1.5,2\n2,3.5,4\n3,5.5,6\n", "#id,x,y\n1,1.5,2\n2,3.5,4\n3,5.5,6\n",
        "# id x y\n1 1.5 2\n2 3.5 4\n3 5.5 6\n", "id,400,410\n1,1.5,2\n2,3.5,4\n3,5.5,6\n",
        "id,x,\n1,1.5,2\n2,3.5,4\n3,5.5,6\n",
        "id,x,y\n# units: none, cm, cm\n1,1.5,2\n2,3.5,4\n3,5.5,6\n",
        "\"x\" \"y\"\n\"1\" 1.5 2\n\"2\" 3.5 4\n\"3\" 5.5 6\n"}) {
    EXPECT_EQ(Read(text), numbered) << text;
  }
  EXPECT_EQ(Read("# x y\n1.5 2\n3.5 4\n", {.has_header = true}), ":: 1.5 2 / :: 3.5 4");
  EXPECT_EQ(Read("a;b\n1 234,5;2\u202F345,5\n1;2\n"), ":: 1234.5 2345.5 / :: 1 2");
  EXPECT_EQ(Read("1'234.5;2\n"), ":: 1234.5 2");
  EXPECT_EQ(Read("1,5 200,5\n2,5 300,5\n"), ":: 1.5 200.5 / :: 2.5 300.5");
  EXPECT_EQ(Read("label,a\nroom 1 2 3 4 5 6 ok,1.5\n"), ":room 1 2 3 4 5 6 ok: 1.5");
}

TEST(Table, NoRowIsDroppedAndNoNameIsShiftedSilently) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a,b,c\ncm,kg,-\n1.5,2.5,0\n3.5,4.5,1\n",
       "line 2, column 1 (\"a\"): \"cm\" is not a number; if the line holds units"},
      {"1.5,cat\n1.5,2,3\n4.5,5,6\n", "line 1, column 3: the row has 2 columns"},
      {"a,b,c,d\n1,2.5,3\n2,5.5,6\n", "the header has 4 names, and the rows have 3 columns"},
      {"a,b\n1,5,2,5\n3,5,4,5\n", "the header has 2 names, and the rows have 4 columns"},
      {"a,b,c,\n7,2,3,0\n4,5,6,1\n", "line 1 is ambiguous"},
      {"2019,2020,2021\n.1,.2,.3\n.1,.2,.3\n.1,.2,.3\n.1,.2,.3\n.1,.2,.3\n", "line 1 is ambiguous"},
      {"1.234;2\n4;5.678\n", "its point may mark decimals or thousands"},
      {"1,2\n3,4\n5,6\n7,8\n16,20\n", "line 5 holds the totals"},
      {"k,x,y\na,1,2\nb,3,4\nSource: lab,,\n", "line 4 holds only \"Source: lab\""},
      {"k,c,x\na,u,1\nb,u,3\na,v,5\nb,v,7\nTotal,,16\n", "line 6 holds the totals"},
      {"1,2\n3,4\nSource: lab\n", "units or a note"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(Read(text), HasSubstr(message)) << text;
}

TEST(Table, AnyWordForAGapIsOne) {
  for (const std::string gap :
       {"", "NA", "NaN", "n/a", "?", "-", "null", "#N/A", "#DIV/0!", "#NV", ".", "–"}) {
    EXPECT_EQ(Read("x,y\n1.5,2\n" + gap + ",4\n"), ":: 1.5 2 / :: nan 4") << gap;
    EXPECT_EQ(Read(gap + ",2\n1.5,4\n"), ":: nan 2 / :: 1.5 4") << gap;
  }
}

TEST(Table, WordsDatesBooleansAndAmountsGiveTheSameRowsHoweverTheyWereSaved) {
  for (const char* text : {
           "kind,day,ok,price\nred fox,2024-01-31,true,1200.5\n,2024-02-01,false,\n",
           "kind;day;ok;price\r\nred fox;31.01.2024;TRUE;1.200,50 €\r\n;01.02.2024;FALSE;\r\n",
           "kind\tday\tok\tprice\n red fox \t1/31/2024\tTrue\t$1,200.50\n\t2/1/2024\tFalse\tNA\n",
           "Foxes,,,\n,,,\nkind,day,ok,price\nred fox,31 Jan 2024,1,1200.5\n,1 Feb 2024,0,\n",
       }) {
    EXPECT_EQ(Read(text), ":: 1 1200.5 day=2024-01-31 kind=red fox / :: 0 nan day=2024-02-01 kind=")
        << text;
  }
  EXPECT_EQ(Read("x,y\n1,12.5%\n2,0\n"), ":: 1 0.125 / :: 2 0");
}

TEST(Table, AFeatureMayHaveAnyOneUnit) {
  for (const char* cells : {"CHF 1'200.50;CHF -3", "R$ 1.200,50;R$ -3", "1 200,5 kr;-3 kr",
                            "1200.5 USD;-3 USD", "$1,200.50;($3)", "1200.5 kg;(3.0)"}) {
    const std::vector<std::string> two = absl::StrSplit(cells, ';');
    EXPECT_EQ(Read(fmt::format("n;x\n1;{}\n2;{}\n", two[0], two[1])), ":: 1 1200.5 / :: 2 -3")
        << cells;
  }
  EXPECT_EQ(Read("n;x\n1,5;09:30\n2;1 days 00:00:01.5\n"), ":: 1.5 34200 / :: 2 86401.5");
  EXPECT_EQ(Read("n,x\n1,1 day\n2,2 weeks\n3,1 year\n"),
            ":: 1 x=1 day / :: 2 x=2 weeks / :: 3 x=1 year");
  for (const std::string day :
       {"2023年2月5日", "2023. 02. 05.", "05Feb2023", "Sunday, February 5, 2023"})
    EXPECT_EQ(Read("n;x\n1;" + day + "\n"), ":: 1 x=2023-02-05") << day;
}

TEST(Table, ARowThatBeginsWithAHashSignIsNoCommentInAColumnOfWords) {
  EXPECT_EQ(Read("k,x,c\n#11,1.5,u\n#12,,u\n#note,,\n#13,,\n#1 seed,2,v\n"),
            ":: 1.5 c=u k=#11 / :: nan c=u k=#12 / :: nan c= k=#13 / :: 2 c=v k=#1 seed");
}

TEST(Table, AHeaderStandsAboveShuffledRowNames) {
  const std::string rows = "7,a,u\n3,b,u\n9,a,v\n4,b,v\n";
  EXPECT_THAT(Read(",k,c\n" + rows), testing::StartsWith("7:: c=u k=a / 3::"));
  EXPECT_THAT(Read(",0.5,1.5\n7,1,2\n3,2,2\n9,4,1\n"), HasSubstr("line 1 is ambiguous"));
}

TEST(Table, TheFewNumbersAmongWordsDoNotChooseAWrongSeparator) {
  EXPECT_EQ(Read("a;b;x\nred;small;1,5\nblue;large;2,5\n"),
            ":: 1.5 a=red b=small / :: 2.5 a=blue b=large");
  EXPECT_EQ(Read("red;small;1,5\nblue;large;2,5\n"),
            ":: 1.5 column 1=red column 2=small / :: 2.5 column 1=blue column 2=large");
  EXPECT_EQ(
      Read("road,kind\nRoute 66,a\nMain Street West,b\nRoute 9,a\n", {.label_column = "kind"}),
      ":a: road=Route 66 / :b: road=Main Street West / :a: road=Route 9");
}

TEST(Table, AHeaderAboveWordsIsToldFromARowOfThem) {
  std::string rows;
  for (int i = 0; i < 4; ++i) rows += "a,u\nb,v\na,v\n";
  EXPECT_THAT(Read(rows), testing::StartsWith(":: column 1=a column 2=u / :: column 1=b"));
  for (const std::string head : {"k,c\n", "My table\nk,c\n"})
    EXPECT_THAT(Read(head + rows), testing::StartsWith(":: c=u k=a / :: c=v k=b")) << head;
  EXPECT_THAT(Read("k,c\n" + rows + "k,c\n" + rows, {.has_header = true}),
              HasSubstr("line 14 repeats the header"));
  EXPECT_THAT(Read("p,q\nr,s\nt,u\n"), HasSubstr("line 1 is ambiguous"));
}

TEST(Table, FirstRowsWithGapsAreNeitherTitlesNorHeaders) {
  const std::string rows = "a,u,\nb,v,\na,v,1.5\nb,u,2.5\n";
  EXPECT_THAT(Read("k,c,x\n" + rows), testing::StartsWith(":: nan c=u k=a / :: nan c=v k=b /"));
  EXPECT_THAT(Read(rows), testing::StartsWith(":: nan column 1=a column 2=u / :: nan column 1=b"));
}

TEST(Table, ColumnsAreMatchedToTheModelsByName) {
  const std::vector<std::string> model = {"x", "y"};
  EXPECT_EQ(Read("Y,note,x\n1,n,2\n", {}, model), ":: 2 1");
  EXPECT_THAT(Read("a,b\n1,2\n", {}, model), HasSubstr("--by-position"));
  EXPECT_EQ(Read("a,b\n1,2\n", {.by_position = true}, model), ":: 1 2");
  EXPECT_EQ(Read("y,x\n1,2\n", {.by_position = true}, model), ":: 1 2");
  EXPECT_EQ(Read("a,b\n1,2\n", {}, {"0", "1"}), ":: 1 2");
  EXPECT_EQ(Read("X,x\n1,2\n", {}, {"x", "X"}), ":: 2 1");
  EXPECT_THAT(Read("x,y,x\n1,2,3\n", {}, model), HasSubstr("two columns are named \"x\""));
  EXPECT_EQ(Read("1,2\n", {}, model), ":: 1 2");
  EXPECT_THAT(Read("y,z\n1,2\n", {}, model), HasSubstr("but not \"x\""));
}

TEST(Table, AHeaderWithOneNameTwiceIsRefusedUnlessAModelHasItSo) {
  EXPECT_THAT(Read("x,y,x\n1,2,3\n"), HasSubstr("two columns are named \"x\""));
  EXPECT_EQ(Read("x,y,x\n1,2,3\n", {.ignored_columns = {"3"}}), ":: 1 2");
  EXPECT_EQ(Read("x,y,x\n1,2,3\n", {}, {"x", "y", "x"}), ":: 1 2 3");
}

// Returns ten rows under a header. A row is a number of this sequence, and then 0.5 and 7.
std::string WithFirstColumn(const std::string& header, double first, double step) {
  std::string table = header;
  for (int row = 0; row < 10; ++row) table += fmt::format("{},0.5,7\n", first + step * row);
  return table;
}

TEST(Table, ARowCounterIsNoFeature) {
  using testing::StartsWith;
  for (const char* header : {"", "index,a,b\n", "X,a,b\n", "No,a,b\n"}) {
    for (const int first : {0, 1})
      EXPECT_THAT(Read(WithFirstColumn(header, first, 1)), StartsWith(":: 0.5 7 /")) << header;
  }
  for (const char* header : {"index,a,b\n", "X,a,b\n", "level_0,a,b\n"})
    EXPECT_THAT(Read(WithFirstColumn(header, 90, -3)), StartsWith(":: 0.5 7 /")) << header;
  for (const char* header : {"...1,a,b\n", "rownames,a,b\n"})
    EXPECT_THAT(Read(WithFirstColumn(header, 90, -3)), StartsWith("90:: 0.5 7 /")) << header;
  EXPECT_THAT(Read(WithFirstColumn("No,a,b\n# A comment\n", 1, 1)), StartsWith(":: 0.5 7 /"));
}

TEST(Table, WhatOnlyResemblesARowCounterStaysAFeature) {
  using testing::StartsWith;
  EXPECT_THAT(Read(WithFirstColumn("index,a,b\n", 1, 0.5)), StartsWith(":: 1 0.5 7 /"));
  EXPECT_THAT(Read(WithFirstColumn("row,a,b\n", 1, 0)), StartsWith(":: 1 0.5 7 /"));
  EXPECT_THAT(Read(WithFirstColumn("X,Y,Z\n", 1, 3)), StartsWith(":: 1 0.5 7 /"));
  EXPECT_THAT(Read(WithFirstColumn("year,a,b\n", 2001, 1)), StartsWith(":: 2001 0.5 7 /"));
  EXPECT_THAT(Read(WithFirstColumn("", 1, 1), {.feature_columns = {"1"}}),
              StartsWith(":: 1 0.5 7 /"));
  for (const char* header : {"", "rownames,a,b\n"}) {
    EXPECT_THAT(Read(WithFirstColumn(header, 1, 1), {}, {"rownames", "a", "b"}),
                StartsWith(":: 1 0.5 7 /"));
  }
}

TEST(Table, AWordForAGapIsNoLabel) {
  for (const std::string word : {"NA", "?", "NaN", "#N/A", "<NA>"})
    EXPECT_EQ(Read("x,label\n1,a\n2," + word + "\n"), ":a: 1 / :: 2") << word;
  EXPECT_EQ(Read("x,label\n1,Na\n2,-\n3,None\n"), ":Na: 1 / :-: 2 / :None: 3");
}

TEST(Table, HoldsRowsFarBelowTheHeadToTheSameRules) {
  std::string many;
  for (int row = 0; row < 3000; ++row) many += "7;8\n";
  EXPECT_THAT(Read(many + "1,5;2\n"), testing::EndsWith(":: 1.5 2"));
  EXPECT_THAT(Read(many + "1,5;2.5\n"), HasSubstr("line 3001, column 1"));
  EXPECT_THAT(Read(many + "1\n"), HasSubstr("line 3001, column 2"));
}

}  // namespace
}  // namespace lowdim::cli
