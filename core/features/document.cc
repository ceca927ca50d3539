#include "core/features/document.h"

#include <bit>
#include <cmath>
#include <utility>

#include "core/io/section_reader.h"
#include "core/io/section_writer.h"

namespace lowdim {
namespace {

enum class ValueType : uint8_t { kString, kInteger, kDouble, kBool, kStringList };

// Documents are flattened into one stream of strings and one of 64-bit numbers.
struct Flattener {
  std::vector<std::string_view> strings;
  std::vector<uint64_t> numbers;

  void operator()(const std::string& text) { strings.push_back(text); }
  void operator()(int64_t value) { numbers.push_back(std::bit_cast<uint64_t>(value)); }
  void operator()(double value) { numbers.push_back(std::bit_cast<uint64_t>(value)); }
  void operator()(bool value) { numbers.push_back(value ? 1 : 0); }
  void operator()(const std::vector<std::string>& list) {
    numbers.push_back(list.size());
    strings.insert(strings.end(), list.begin(), list.end());
  }
};

// Reading past the end of either stream gives empty values and clears ok().
class Unflattener {
 public:
  Unflattener(std::span<std::string> strings, std::span<const uint64_t> numbers)
      : strings_(strings), numbers_(numbers) {}

  bool ok() const { return ok_; }
  bool at_end() const { return strings_.empty() && numbers_.empty(); }

  Document NextDocument() {
    Document document{.id = Next(strings_), .label = Next(strings_)};
    for (uint64_t fields = Next(numbers_); fields > 0 && ok_; --fields) {
      std::string key = Next(strings_);
      document.metadata.emplace(std::move(key), NextValue());
    }
    return document;
  }

 private:
  template <typename T>
  std::remove_const_t<T> Next(std::span<T>& stream) {
    ok_ = ok_ && !stream.empty();
    if (!ok_) return {};
    return std::move(std::exchange(stream, stream.subspan(1)).front());
  }

  double NextDouble() {
    const auto value = std::bit_cast<double>(Next(numbers_));
    ok_ = ok_ && std::isfinite(value);
    return value;
  }

  MetadataValue NextValue() {
    const uint64_t type = Next(numbers_);
    ok_ = ok_ && type < std::variant_size_v<MetadataValue>;
    switch (static_cast<ValueType>(type)) {
      case ValueType::kString:
        return Next(strings_);
      case ValueType::kInteger:
        return std::bit_cast<int64_t>(Next(numbers_));
      case ValueType::kDouble:
        return NextDouble();
      case ValueType::kBool:
        return Next(numbers_) != 0;
      case ValueType::kStringList:
        break;
    }
    std::vector<std::string> list;
    for (uint64_t left = Next(numbers_); left > 0 && ok_; --left) list.push_back(Next(strings_));
    return list;
  }

  std::span<std::string> strings_;
  std::span<const uint64_t> numbers_;
  bool ok_ = true;
};

}  // namespace

void SaveDocuments(std::span<const Document> documents, SectionWriter& writer) {
  Flattener flat;
  for (const Document& document : documents) {
    flat(document.id);
    flat(document.label);
    flat.numbers.push_back(document.metadata.size());
    for (const auto& [key, value] : document.metadata) {
      flat(key);
      flat.numbers.push_back(value.index());
      std::visit(flat, value);
    }
  }
  writer.WriteStrings("documents.strings", flat.strings);
  writer.WriteList("documents.numbers", flat.numbers);
}

StatusOr<std::vector<Document>> LoadDocuments(SectionReader& reader) {
  LOWDIM_ASSIGN_OR_RETURN(auto strings, reader.ReadStrings("documents.strings"));
  LOWDIM_ASSIGN_OR_RETURN(const auto numbers, reader.ReadList<uint64_t>("documents.numbers"));
  Unflattener flat(strings, numbers);
  std::vector<Document> documents;
  while (flat.ok() && !flat.at_end()) documents.push_back(flat.NextDocument());
  if (!flat.ok()) return reader.Damaged("does not describe whole documents");
  return documents;
}

}  // namespace lowdim
