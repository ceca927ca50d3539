#include "client/cli/input/table/date_column.h"

#include <algorithm>
#include <vector>

#include "client/cli/failure.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

DateOrder OrderShownBy(const std::string& name, std::span<const std::string_view> cells) {
  std::vector<std::string_view> local(cells.begin(), cells.end());
  std::erase_if(local, [](std::string_view cell) {
    return cell.empty() || tables::ParseIsoTime(cell).has_value();
  });
  // Where the first cells are all in ISO's spelling, no other can be trusted further down.
  constexpr size_t kEnoughToTell = 100;
  const auto first = std::span(local).first(std::min(local.size(), kEnoughToTell));
  const auto example = std::ranges::find_if(first, tables::IsLocalDate);
  if (example == first.end()) return DateOrder::kNone;
  if (const std::optional<DateOrder> order = tables::FindDateOrder(local)) return *order;
  throw Failure(
      "the dates in column {}, such as {}, are ambiguous; pass --dates day-first, month-first or "
      "year-first, or none to keep them as strings",
      Quoted(name), Quoted(*example));
}

}  // namespace

DateColumn::DateColumn(const std::string& name, std::span<const std::string_view> first_cells,
                       std::optional<DateOrder> order)
    : reader_(order ? *order : OrderShownBy(name, first_cells)) {}

std::optional<std::string> DateColumn::Read(std::string_view cell) {
  std::optional<std::string> iso = reader_.Read(cell);
  if (!iso) return tables::ParseIsoTime(cell) ? std::optional(std::string(cell)) : std::nullopt;
  CheckCentury(cell, *iso);
  return iso;
}

void CheckCentury(std::string_view cell, std::string_view iso) {
  if (!tables::HasUnsureCentury(cell, iso)) return;
  throw Failure("the year of {} could be 19{} or {}; write all four of its digits", Quoted(cell),
                iso.substr(2, 2), iso.substr(0, 4));
}

}  // namespace lowdim::cli
