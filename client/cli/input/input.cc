#include "client/cli/input/input.h"

#include <absl/strings/ascii.h>

#include <utility>

#include "client/cli/failure.h"
#include "client/cli/input/binary_readers.h"
#include "client/cli/input/jsonl_reader.h"
#include "client/cli/input/table_reader.h"
#include "client/cli/text.h"

namespace lowdim::cli {
namespace {

constexpr size_t kBatchValues = 2 << 20;

std::string NameOf(const std::string& path) {
  return path == "-" ? "standard input" : Printable(path);
}

template <typename Work>
auto Reading(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const Failure& failure) {
    throw Failure("{}: {}", NameOf(path), failure.what());
  }
}

bool HasExtension(const std::string& path, const std::string& extension) {
  const std::string lower = absl::AsciiStrToLower(path);
  return lower.ends_with(extension) || lower.ends_with(extension + ".gz");
}

std::string FirstVisibleBytes(ByteStream& stream) {
  constexpr std::string_view kSpaceOrByteOrderMark = "\xEF\xBB\xBF \t\r\n";
  std::string start(stream.Peek(1024));
  std::erase_if(start,
                [&](char c) { return kSpaceOrByteOrderMark.find(c) != std::string_view::npos; });
  return start;
}

// Null for a table. Only .fvecs has no mark of its own, and goes by its name.
std::unique_ptr<Reader> MakeNonTableReader(const std::string& path, ByteStream& stream) {
  if (HasExtension(path, ".fvecs")) return MakeFvecsReader(stream);
  if (const auto header = ReadArrayHeader(stream)) return MakeArrayReader(stream, *header);
  const std::string start = FirstVisibleBytes(stream);
  if (HasExtension(path, ".jsonl") || start.starts_with("{\"")) return MakeJsonlReader(stream);
  if (start.starts_with("[[") || start.starts_with("[{")) {
    throw Failure(
        "this is one JSON array; write JSON Lines, with {{\"vector\": [...]}} on each line");
  }
  if (start.starts_with("PK\x03\x04")) {
    throw Failure("this is a zip archive, such as .npz or .xlsx; save it with np.save, or as CSV");
  }
  return nullptr;
}

}  // namespace

std::string InputBatch::IdOf(size_t index) const {
  return records[index].id().empty() ? std::to_string(first_row + index) : records[index].id();
}

Input::Input(InputOptions options, const std::vector<std::string>& model_names)
    : options_(std::move(options)) {
  Reading(options_.path, [&] {
    stream_ = std::make_unique<ByteStream>(options_.path);
    reader_ = MakeNonTableReader(options_.path, *stream_);
    if (reader_ == nullptr) {
      reader_ = MakeTableReader(*stream_, options_.table, model_names);
    } else if (options_.table != TableOptions()) {
      throw Failure(
          "flags about columns, headers and separators apply only to tables, not to this {} file",
          reader_->Describe());
    }
  });
  if (options_.labels_path.empty()) return;
  labels_ = Reading(options_.labels_path,
                    [&] { return std::make_unique<LabelFile>(options_.labels_path); });
}

bool Input::Read(size_t max_rows, InputBatch& batch) {
  batch.first_row = rows_;
  batch.values.clear();
  batch.records.clear();
  while (batch.records.size() < max_rows && batch.values.size() < kBatchValues && ReadRow(batch)) {
  }
  if (rows_ == 0) throw Failure("{}: there are no rows", NameOf(options_.path));
  batch.columns = columns_;
  return !batch.records.empty();
}

bool Input::ReadRow(InputBatch& batch) {
  v1::Record record;
  const bool found = Reading(options_.path, [&] { return reader_->Next(batch.values, record); });
  if (labels_ != nullptr) ApplyLabel(*labels_, found ? &record : nullptr);
  if (!found) return false;
  if (rows_++ == 0) columns_ = batch.values.size();
  if (!record.label().empty()) ++labelled_;
  batch.records.push_back(std::move(record));
  return true;
}

// `record` is null at the end of the rows, where the labels must end too.
void Input::ApplyLabel(LabelFile& labels, v1::Record* record) {
  Reading(options_.labels_path, [&] {
    const std::optional<std::string> label = labels.Next();
    if (record != nullptr) {
      if (!label)
        throw Failure("it has {}, and the input has more rows", Counted(labels.count(), "label"));
      record->set_label(*label);
    } else if (label) {
      while (labels.Next()) {
      }
      throw Failure(
          "it has {} for {}{}", Counted(labels.count(), "label"), Counted(rows_, "row"),
          labels.count() == rows_ + 1 ? "; if the first line is a header, remove it" : "");
    }
  });
}

std::string Input::Summary() const {
  std::string labels = "no labels";
  if (labelled_ > 0)
    labels = labelled_ == rows_ ? "all labelled" : fmt::format("{} labelled", labelled_);
  return fmt::format("Read {} of {} from {}: {}; {}.", Counted(rows_, "row"),
                     Counted(columns_, "column"), NameOf(options_.path), reader_->Describe(),
                     labels);
}

}  // namespace lowdim::cli
