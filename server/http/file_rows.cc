#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <stdexcept>

#include "client/cli/failure.h"
#include "client/cli/input/expected_input.h"
#include "client/cli/input/input.h"
#include "client/cli/input/stream_formats.h"
#include "client/cli/text.h"
#include "client/cpp/wire.h"
#include "proto/schema/options.h"
#include "server/api/gate.h"
#include "server/errors.h"
#include "server/http/error_reply.h"
#include "server/http/row_source.h"
#include "server/memory/share.h"

namespace lowdim::server {
namespace {

std::vector<std::string> ColumnsIn(const google::protobuf::RepeatedPtrField<std::string>& lists) {
  std::vector<std::string> columns;
  for (const std::string& list : lists) {
    for (const absl::string_view name : absl::StrSplit(list, ',')) columns.emplace_back(name);
  }
  return columns;
}

// The readers tell some formats by a file's name, which the type of the body can stand in for.
std::string NameFor(const std::string& media_type) {
  static const std::map<std::string, std::string> names = {
      {"text/csv", "body.csv"},
      {"application/csv", "body.csv"},
      {"application/vnd.ms-excel", "body.csv"},  // Windows gives this type to a .csv file.
      {"text/tab-separated-values", "body.tsv"},
      {"text/html", "body.html"},
      {"text/markdown", "body.md"},
      {kNpyType, "body.npy"}};
  return names.contains(media_type) ? names.at(media_type) : "-";
}

cli::InputOptions InputOptionsOf(const v1::FileOptions& given, const Body& body) {
  using enum tables::DateOrder;
  cli::InputOptions options{
      .path = given.file_name().empty() ? NameFor(body.media_type()) : given.file_name(),
      .encoding = given.encoding().empty() ? body.charset() : given.encoding(),
      .lines = given.lines(),
      .table = {.label_column = given.label_column(),
                .id_column = given.id_column(),
                .text_column = given.text_column(),
                .ignored_columns = ColumnsIn(given.ignore_columns()),
                .metadata_columns = ColumnsIn(given.metadata_columns()),
                .feature_columns = ColumnsIn(given.feature_columns()),
                .category_columns = ColumnsIn(given.category_columns()),
                .by_position = given.by_position()},
      .is_named = !given.file_name().empty(),
      .only_streamed = true};
  cli::TableOptions& table = options.table;
  if (given.has_header()) table.has_header = given.header();
  // These lists are in the order of the enums' values.
  if (given.separator() != 0)
    table.separator = std::string_view(",;\t |").at(given.separator() - 1);
  if (given.decimal() != 0) table.decimal_mark = std::string_view(".,").at(given.decimal() - 1);
  if (given.dates() != 0)
    table.date_order = std::array{kDayFirst, kMonthFirst, kYearFirst, kNone}.at(given.dates() - 1);
  return options;
}

// The readers name the command line's flags, and this user writes parameters.
std::string WithParameters(const std::string& message) {
  std::vector<std::pair<std::string, std::string>> names = {
      {"--no-header", "header=false"},
      {"--header", "header=true"},
      {"with --encoding", "in the parameter encoding, such as windows-1252"}};
  for (const schema::Field* field : schema::FieldsOf(*v1::FileOptions::descriptor())) {
    if (field->name() == "header") continue;
    const std::string flag = "--" + absl::StrReplaceAll(field->name(), {{"_", "-"}});
    names.emplace_back(flag, field->json_name());
  }
  return absl::StrReplaceAll(message, names);
}

class FileRows final : public RowSource {
 public:
  FileRows(Body& body, const FileUse& use, const Limits& limits, Reservation& memory)
      : body_(body), use_(use), limits_(limits), memory_(memory) {}

  Status Open(const cli::InputOptions& options) {
    name_ = options.is_named ? cli::Printable(options.path) : "the body";
    cli::ExpectedInput expected{.takes_vectors_of_texts = !use_.has_encoder};
    if (use_.model != nullptr)
      expected = cli::ExpectedBy(*use_.model,
                                 use_.are_documents ? cli::Use::kDocuments : cli::Use::kQueries);
    const auto open = [this](const auto& given, const auto& wanted, auto& stream) {
      stream = std::make_unique<cli::ByteStream>([this](auto bytes) { return Supply(bytes); });
      return cli::MakeStreamReader(*stream, given, wanted);
    };
    return Guarded([&] { input_ = std::make_unique<cli::Input>(options, expected, open); });
  }

  StatusOr<bool> Next(v1::FitBatch& batch) override {
    cli::InputBatch read;
    bool has_rows = false;
    LOWDIM_RETURN_IF_ERROR(Guarded([&] { has_rows = input_->Read(rows_at_once_, read); }));
    if (!has_rows) return false;
    const bool is_upsert = use_.model != nullptr && use_.are_documents;
    if (is_upsert && std::ranges::count(read.records, "", &v1::Record::id) > 0) {
      return InvalidArgument(
          "each document needs an ID; name a table's column with idColumn, or a whole text or "
          "image "
          "with fileName");
    }
    // Each record repeats the names of its columns, so the records can far outgrow their bytes.
    for (const v1::Record& record : read.records) held_ += 3 * record.ByteSizeLong();
    LOWDIM_RETURN_IF_ERROR(memory_.GrowTo(held_));
    client::Fill(use_.model == nullptr ? read.all()
                 : use_.are_documents  ? read.AsDocumentsOf(*use_.model)
                                       : read.inputs(),
                 batch);
    const size_t bytes = batch.ByteSizeLong();
    LOWDIM_RETURN_IF_ERROR(limits_.message_bytes.Check(bytes, "the size of some rows in bytes"));
    constexpr size_t kMostRows = 4096;
    const size_t wanted = std::min<size_t>(1 << 20, limits_.message_bytes.value / 8);
    rows_at_once_ = std::clamp<size_t>(read.records.size() * wanted / (bytes + 1), 1,
                                       std::min(kMostRows, 4 * rows_at_once_));
    held_ = 0;
    return true;
  }

  void Describe(v1::FitHeader& header) const override {
    const auto named = header.column_names();
    cli::NameColumns(input_->columns(), header);
    if (header.column_names().empty()) *header.mutable_column_names() = named;
  }

  std::string Summary() const override { return WithParameters(input_->Summary()); }

 private:
  // The readers throw, so an error of the connection or of the account is thrown through them.
  struct Interrupted : std::exception {};

  template <typename Work>
  Status Guarded(const Work& work) {
    try {
      work();
      return OkStatus();
    } catch (const Interrupted&) {
      return status_;
    } catch (const cli::Failure& failure) {
      return InvalidArgument(
          "{}: {}", kAboutFile,
          WithParameters(std::string(absl::StripPrefix(failure.what(), name_ + ": "))));
    }
  }

  // What the readers hold grows with the bytes and the cells that they took since the last batch.
  size_t Supply(std::span<char> bytes) {
    constexpr size_t kBytesPerByte = 16;
    const StatusOr<size_t> got = body_.Read(bytes);
    status_ = got.status();
    if (got.ok()) {
      const auto ends_cell = [](char c) {
        return std::string_view(",;| \t\r\n").find(c) != std::string_view::npos;
      };
      held_ += kBytesPerByte * *got +
               kBytesPerPart * std::ranges::count_if(bytes.first(*got), ends_cell);
      status_ = memory_.GrowTo(held_);
    }
    if (!status_.ok()) throw Interrupted();
    return *got;
  }

  Body& body_;
  const FileUse use_;
  const Limits& limits_;
  Share memory_;
  std::string name_;
  std::unique_ptr<cli::Input> input_;
  size_t rows_at_once_ = 1;
  uint64_t held_ = 0;
  Status status_;
};

}  // namespace

StatusOr<std::unique_ptr<RowSource>> ReadFile(Body& body, const v1::FileOptions& options,
                                              const FileUse& use, const Limits& limits,
                                              Reservation& memory) {
  auto rows = std::make_unique<FileRows>(body, use, limits, memory);
  LOWDIM_RETURN_IF_ERROR(rows->Open(InputOptionsOf(options, body)));
  return rows;
}

}  // namespace lowdim::server
