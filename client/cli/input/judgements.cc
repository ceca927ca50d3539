#include "client/cli/input/judgements.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <optional>
#include <span>

#include "client/cli/failure.h"
#include "client/cli/input/table/numbers.h"
#include "client/cli/input/table/table_rows.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

constexpr size_t kHeadLines = 40;

struct Layout {
  char separator = ' ';
  size_t first_line = 0;
  size_t width = 0;
  size_t query = 0;
  size_t document = 1;
  std::optional<size_t> grade = std::nullopt;
  bool is_trec = false;
};

// "Query ID", "query-id" and "query" are one name.
std::vector<size_t> ColumnsCalled(const TableRow& row, std::initializer_list<std::string> names) {
  std::vector<size_t> with_id;
  std::vector<size_t> bare;
  for (size_t i = 0; i < row.cells.size(); ++i) {
    std::string cell = absl::AsciiStrToLower(row.cells[i]);
    std::erase_if(cell, [](char one) { return one == ' ' || one == '_' || one == '-'; });
    for (const std::string& name : names) {
      if (cell == name + "id" || cell == name + "no") with_id.push_back(i);
      if (cell == name) bare.push_back(i);
    }
  }
  return with_id.empty() ? bare : with_id;  // Beside "query_id", "query" is its text.
}

std::optional<Layout> AsHeader(const TableRow& row, char separator) {
  const std::vector query = ColumnsCalled(row, {"query", "q", "topic"});
  const std::vector document = ColumnsCalled(row, {"document", "doc", "d", "corpus", "passage"});
  if (query.empty() || document.empty()) return std::nullopt;
  const std::vector grade =
      ColumnsCalled(row, {"grade", "score", "relevance", "relevant", "rel", "label", "judgement"});
  if (grade.empty() && row.FilledSize() > 2)
    throw Failure("line {} names no column grade, score or relevance", row.line);
  for (const std::vector<size_t>& found : {query, document, grade}) {
    if (found.size() > 1) {
      throw Failure("line {}: the columns {} and {} may mean the same; rename the other one",
                    row.line, Quoted(row.cells[found[0]]), Quoted(row.cells[found[1]]));
    }
  }
  Layout layout{separator, row.line + 1, row.FilledSize(), query[0], document[0]};
  if (!grade.empty()) layout.grade = grade[0];
  return layout;
}

// A header decides the layout. Without one, the first separator that gives every row the same two
// to four cells does.
Layout FindLayout(std::span<const Line> head) {
  std::optional<Layout> plain;
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    const std::vector<TableRow> rows = SplitLines(head, separator);
    for (const TableRow& row : rows) {
      if (const std::optional layout = AsHeader(row, separator)) return *layout;
    }
    const size_t width = rows.empty() ? 0 : rows[0].FilledSize();
    if (plain || width < 2 || width > 4 ||
        std::ranges::any_of(rows, [&](const TableRow& row) { return row.FilledSize() != width; })) {
      continue;
    }
    plain = Layout{.separator = separator,
                   .width = width,
                   .document = width == 4 ? 2U : 1U,
                   .is_trec = width == 4};
    if (width > 2) plain->grade = width - 1;
  }
  if (plain) return *plain;
  throw Failure(
      "every row needs a query, a document and perhaps a grade; below a title, add a header with "
      "those names");
}

v1::Judgement JudgementIn(const TableRow& row, const Layout& layout, NumberReader& numbers) {
  const size_t last = std::max({layout.query, layout.document, layout.grade.value_or(0)});
  if (row.FilledSize() <= last || row.FilledSize() > layout.width)
    throw Failure("it has {}, not {}", Counted(row.FilledSize(), "cell"), layout.width);
  if (!std::ranges::all_of(row.cells, IsUtf8)) throw Failure("it {}", kNotUtf8);
  if (layout.is_trec && row.cells[1] != "0" && !absl::EqualsIgnoreCase(row.cells[1], "Q0")) {
    throw Failure(
        "of four cells the second must be 0 or Q0, as in TREC's files; or add a header with query, "
        "document and grade");
  }
  v1::Judgement judgement;
  judgement.set_query_id(row.Verbatim(layout.query));
  judgement.set_document_id(row.Verbatim(layout.document));
  judgement.set_grade(layout.grade ? numbers.ReadDouble(row.cells[*layout.grade]) : 1);
  return judgement;
}

std::vector<v1::Judgement> Read(ByteStream& stream) {
  std::vector<Line> head;
  for (Line line; head.size() < kHeadLines && stream.ReadNonBlankLine(line);) head.push_back(line);
  if (head.empty()) throw Failure("there are no rows");
  const Layout layout = FindLayout(head);
  RowSource rows(stream, head, layout.separator, layout.first_line);
  NumberReader numbers(std::nullopt, layout.separator);
  std::vector<v1::Judgement> judgements;
  while (const std::optional<TableRow> row = rows.Next()) {
    const TableRow& cells = *row;
    judgements.push_back(WithErrorPrefix(fmt::format("line {}", cells.line),
                                         [&] { return JudgementIn(cells, layout, numbers); }));
  }
  if (judgements.empty()) throw Failure("there are no rows below the header");
  return judgements;
}

}  // namespace

std::vector<v1::Judgement> ReadJudgements(const std::string& path, const std::string& encoding) {
  return WithErrorPrefix(path, [&] {
    ByteStream stream(path);
    stream.DecodeFrom(encoding);
    return Read(stream);
  });
}

}  // namespace lowdim::cli
