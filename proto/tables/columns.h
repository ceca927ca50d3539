// Judges a column of a table by its first cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace lowdim::tables {

// Returns how many rows of a table this wide are its head, by which its columns are judged.
size_t RowsOfHead(size_t columns);

enum class Content : uint8_t { kNothing, kNumbers, kBooleans, kDates, kWords };

// A few stray words do not turn numbers or dates into words, so that the reader can refuse them.
// Numbers count as words only among codes such as "A/5 21171", or in a short scale such as 2, 3, 4
// and "5more".
Content ContentOf(std::span<const std::string_view> cells);

// Returns whether pandas, R or people give this name to a first column of row names.
bool IsNameOfRowNames(std::string_view name);

// Returns whether a column only numbers the rows. As a feature it would drown the others, or give
// away the labels of a table that is sorted by them.
//
// A counter counts up in steps of 1, perhaps with a few rows left out. One that was shuffled, or
// that starts again in each group, is known by a name such as "index", "customer_id" or "Sample
// No". `names` is empty if the table has no header.
bool IsRowCounter(size_t col, std::span<const double> numbers, std::span<const std::string> names);

// A column of words that is no feature holds names, which seldom repeat, or remarks, which are
// phrases and are either rare or all different.
enum class Words : uint8_t { kCategories, kNames, kRemarks };
Words SortOfWords(std::string_view name, std::span<const std::string_view> cells);

}  // namespace lowdim::tables
