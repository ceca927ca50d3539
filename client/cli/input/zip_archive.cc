#include "client/cli/input/zip_archive.h"

#include <zip.h>

#include <filesystem>

#include "client/cli/text.h"

namespace lowdim::cli {

ZipArchive::ZipArchive(const std::string& path, const UnpackLimit& limit)
    : archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard),
      limit_(limit),
      size_(std::filesystem::file_size(path)) {
  if (archive_ == nullptr) throw Failure("the zip archive is damaged or cut short");
  double unpacked = 0;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    zip_stat_t entry;
    if (zip_stat_index(archive_.get(), i, 0, &entry) != 0)
      throw Failure("the zip archive is damaged: {}", zip_strerror(archive_.get()));
    names_.emplace_back(entry.name);
    unpacked += static_cast<double>(entry.size);
  }
  CheckUnpacked(unpacked);
}

bool ZipArchive::Has(const std::string& name) const {
  return zip_name_locate(archive_.get(), name.c_str(), 0) >= 0;
}

std::unique_ptr<ByteStream> ZipArchive::Open(const std::string& name) const {
  zip_stat_t entry;
  zip_file_t* opened = zip_stat(archive_.get(), name.c_str(), 0, &entry) == 0
                           ? zip_fopen_index(archive_.get(), entry.index, 0)
                           : nullptr;
  if (opened == nullptr)
    throw Failure("{} cannot be read: {}", Quoted(name), zip_strerror(archive_.get()));
  const std::shared_ptr<zip_file_t> file(
      opened, [archive = archive_](zip_file_t* one) { zip_fclose(one); });
  // The limit was checked on the sizes that the archive claims, so an entry is held to its own.
  return std::make_unique<ByteStream>(
      [file, name, left = entry.size](std::span<char> bytes) mutable {
        const zip_int64_t got = zip_fread(file.get(), bytes.data(), bytes.size());
        if (got < 0 || static_cast<uint64_t>(got) > left)
          throw Failure("{} is damaged in the zip archive", Quoted(name));
        left -= got;
        return static_cast<size_t>(got);
      });
}

}  // namespace lowdim::cli
