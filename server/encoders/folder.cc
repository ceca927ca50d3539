#include "server/encoders/folder.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

#include "core/io/format.h"

namespace lowdim::server {

EncoderFolder::EncoderFolder(std::filesystem::path path) : path_(std::move(path)) {
  for (const char* file :
       {kNetwork, "onnx/model.onnx_data", "onnx/model.onnx.data", "tokenizer.json", "config.json",
        "preprocessor_config.json", "modules.json", "sentence_bert_config.json",
        "config_sentence_transformers.json", "1_Pooling/config.json"}) {
    struct stat found = {};
    if (stat((path_ / file).c_str(), &found) != 0 || !S_ISREG(found.st_mode)) continue;
    files_.emplace_back(file);
    bytes_ += found.st_size;
    stamp_ += fmt::format("{} {} {} {}.{};", file, found.st_ino, found.st_size,
                          found.st_ctim.tv_sec, found.st_ctim.tv_nsec);
  }
}

bool EncoderFolder::Has(const std::string& file) const {
  return std::ranges::count(files_, file) > 0;
}

nlohmann::json EncoderFolder::Read(const std::string& file) const {
  if (!Has(file)) return nlohmann::json::object();
  nlohmann::json parsed = nlohmann::json::parse(std::ifstream(path_ / file), nullptr, false);
  if (parsed.is_discarded()) throw std::runtime_error(file + " cannot be read as JSON");
  return parsed;
}

uint64_t EncoderFolder::Checksum() const {
  format::RunningChecksum checksum;
  std::vector<char> buffer(1 << 20);
  for (const std::string& file : files_) {
    checksum.Add(std::as_bytes(std::span(file)));
    std::ifstream stream(path_ / file, std::ios::binary);
    while (stream.read(buffer.data(), std::ssize(buffer)).gcount() > 0)
      checksum.Add(std::as_bytes(std::span(buffer).first(stream.gcount())));
    if (!stream.eof()) throw std::runtime_error(file + " cannot be read");
  }
  return checksum.value();
}

}  // namespace lowdim::server
