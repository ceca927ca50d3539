#pragma once

#include <memory>

#include "client/cli/input/byte_stream.h"
#include "client/cli/input/reader.h"

namespace lowdim::cli {

// One object a line, with an input and optionally `id`, `label` and `metadata`, in any letter case.
// The input is the text under `text_key` or, if that is empty, the first of `vector`, `sparse` and
// `text` that the first line has. The stream must outlive the reader.
std::unique_ptr<Reader> MakeJsonlReader(ByteStream& stream, const std::string& text_key);

// Adds the entries of a JSON object to the record's metadata.
void ReadMetadataJson(const std::string& text, v1::Record& record);

}  // namespace lowdim::cli
