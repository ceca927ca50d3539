// What a row of a table looks like, beside the columns that most rows have.
#pragma once

#include <cstddef>
#include <span>

#include "client/cli/input/table_shape.h"

namespace lowdim::cli {

// Begins with '#', and is neither a spreadsheet's error value nor a row whose label begins so.
bool IsComment(const TextRow& row, std::span<const ColumnKind> columns);

// Full width, with numbers in most of the numeric columns.
bool IsMostlyData(const TextRow& row, std::span<const ColumnKind> columns);

// Full width, with words and no numbers in the numeric columns.
bool IsRowOfNames(const TextRow& row, std::span<const ColumnKind> columns);

// Safe to skip above the table. A ragged or faulty row of data is not.
bool IsTitle(const TextRow& row, std::span<const ColumnKind> columns);

// Whether the first of these rows holds numbers that look like names of columns: 0, 1, 2, 3, 4, or
// rising integers such as years above fractions.
bool BeginsWithNumericNames(std::span<const TextRow> rows, std::span<const ColumnKind> columns);

// Whether the first cells number the rows, from 0 or from 1.
bool AreNumbered(std::span<const TextRow> rows);

}  // namespace lowdim::cli
