#pragma once

#include <string_view>

#include "core/io/bytes.h"

namespace lowdim {

// Checks every byte of a file of any kind against its checksums, and holds little of it at a time.
// Errors are as a SectionReader's.
Status VerifyChecksums(const ByteSource& file);

// How many bytes come before the first section of this name, or before a damaged header.
uint64_t BytesBefore(const ByteSource& file, std::string_view section);

}  // namespace lowdim
