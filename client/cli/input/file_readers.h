// Readers for which a whole file, a line or an argument is one text or image.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/input/byte_stream.h"
#include "client/cli/input/reader.h"

namespace lowdim::cli {

// Whether a file that begins so is a PNG, JPEG, PGM or PPM image.
bool BeginsAsImage(std::string_view start);

// Sets the record's image or text to the rest of the stream.
void ReadWholeFile(ByteStream& stream, bool is_image, v1::Record& record);

// The stream must outlive the reader.
std::unique_ptr<Reader> MakeWholeFileReader(ByteStream& stream, bool is_image, std::string id);
// Blank lines are passed over.
std::unique_ptr<Reader> MakeLinesReader(ByteStream& stream);

std::unique_ptr<Reader> MakeArgumentsReader(std::vector<std::string> texts);

}  // namespace lowdim::cli
