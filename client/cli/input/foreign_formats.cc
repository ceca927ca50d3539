#include "client/cli/input/foreign_formats.h"

#include <algorithm>
#include <array>

#include "client/cli/failure.h"

namespace lowdim::cli {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view signature;
  std::string_view name;
  std::string_view advice;
  size_t offset = 0;
};

constexpr std::string_view kSaveAsTable =
    "save it as CSV, Parquet or .npy, or pass it to the Python client";
constexpr std::string_view kUnpack = "unpack it, or compress it with gzip";
constexpr std::string_view kSaveAsImage = "save it as PNG";

// Each signature is long enough, or has a byte odd enough, that no table begins with it.
constexpr auto kForeignFormats = std::to_array<ForeignFormat>({
    {"\xD0\xCF\x11\xE0", "an Office file, such as .xls, or an .xlsx file with a password",
     "save it as CSV or plain .xlsx"},
    {"MATLAB 5.0 MAT-file", "a MATLAB file", kSaveAsTable},
    {"MATLAB 7.3 MAT-file", "a MATLAB file", kSaveAsTable},
    {"\x80\x04\x95", "a Python pickle", kSaveAsTable},
    {"\x80\x05\x95", "a Python pickle", kSaveAsTable},
    {"FEA1\0"sv, "a Feather file of version 1", kSaveAsTable},
    {"Obj\x01", "an Avro file", kSaveAsTable},
    {"ORC\x11", "an ORC file", kSaveAsTable},
    {"PARE\x15", "an encrypted Parquet file", "decrypt it"},
    {"CDF\x01", "a NetCDF file", kSaveAsTable},
    {"CDF\x02", "a NetCDF file", kSaveAsTable},
    {"<stata_dta>", "a Stata file", "save it as CSV"},
    {"$FL2@(#)", "an SPSS file", "save it as CSV"},
    {"\xC2\xEA\x81\x60", "a SAS file", "save it as CSV", 12},
    {"RDX3\nX\n", "an R data file", "save it as CSV"},
    {"DUCK\x40", "a DuckDB database", "export a table as Parquet", 8},
    {"7z\xBC\xAF", "a 7-Zip archive", "unpack it"},
    {"Rar!\x1A", "a RAR archive", "unpack it"},
    {"ftypheic", "a HEIC image", kSaveAsImage, 4},
    {"ftypavif", "an AVIF image", kSaveAsImage, 4},
    {"DICM\x02", "a DICOM image", kSaveAsImage, 128},
    {"X\n\0\0\0"sv, "an R data file", "save it as CSV"},
    {"SQLite format 3\0"sv, "a SQLite database", "export a table as CSV"},
    {"%PDF-", "a PDF file", "save its text as .txt"},
    {"ustar\0"sv, "a tar archive", "unpack it", 257},
    {"ustar  \0"sv, "a tar archive", "unpack it", 257},
    {"1AY&SY", "compressed with bzip2", kUnpack, 4},
    {"7zXZ\0"sv, "compressed with xz", kUnpack, 1},
    {"\x28\xB5\x2F\xFD", "compressed with Zstandard", kUnpack},
    {"GIF87a", "a GIF image", kSaveAsImage},
    {"GIF89a", "a GIF image", kSaveAsImage},
});

}  // namespace

void RefuseForeignFormat(std::string_view start) {
  for (const ForeignFormat& format : kForeignFormats) {
    if (format.offset < start.size() && start.substr(format.offset).starts_with(format.signature))
      throw Failure("this is {}; {}", format.name, format.advice);
  }
}

void RefuseForeignArchive(const std::vector<std::string>& entries) {
  const auto has = [&](std::string_view end) {
    return std::ranges::any_of(entries, [&](const auto& name) { return name.ends_with(end); });
  };
  if (has("content.xml")) throw Failure("this is an OpenDocument file; save it as CSV or .xlsx");
  if (has("workbook.bin")) throw Failure("this is an .xlsb file; save it as CSV or .xlsx");
  if (has("word/document.xml")) throw Failure("this is a Word file; save its text as .txt");
  if (has("/data.pkl")) throw Failure("this is a PyTorch file; {}", kSaveAsTable);
  throw Failure("this is a zip archive, but neither .xlsx nor .npz; unpack it");
}

}  // namespace lowdim::cli
