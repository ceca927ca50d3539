#include <absl/strings/ascii.h>

#include <array>

#include "server/http/json_reader.h"
#include "server/http/row_source.h"

namespace lowdim::server {
namespace {

class JsonLines final : public RowSource {
 public:
  JsonLines(Body& body, const Limits& limits, Reservation& memory)
      : body_(body), limits_(limits), of_text_(memory), of_batch_(memory) {}

  StatusOr<bool> Next(v1::FitBatch& batch) override {
    constexpr size_t kBatchBytes = 1 << 20;
    // A part of a message takes at least two bytes, so a batch of short lines is within the limit.
    const size_t most_bytes = std::min(kBatchBytes, limits_.message_parts.value / 2);
    of_batch_.Release();
    RequestBuilder builder(limits_, of_batch_);
    for (size_t bytes = 0; bytes <= most_bytes && !(has_ended_ && start_ == text_.size());) {
      LOWDIM_ASSIGN_OR_RETURN(const std::string_view line, NextLine());
      if (std::ranges::all_of(line, absl::ascii_isspace)) continue;
      bytes += line.size();
      const std::array<google::protobuf::Message*, 1> record = {batch.add_records()};
      LOWDIM_RETURN_IF_ERROR(builder.ReadObject(line, record, fmt::format("records[{}]", rows_++)));
    }
    return !batch.records().empty();
  }

 private:
  // The view lasts until the next call.
  StatusOr<std::string_view> NextLine() {
    constexpr size_t kReadBytes = 64 << 10;
    size_t end = text_.find('\n', start_);
    while (end == std::string::npos && !has_ended_) {
      text_.erase(0, std::exchange(start_, 0));
      const size_t kept = text_.size();
      LOWDIM_RETURN_IF_ERROR(limits_.message_bytes.Check(kept, "a line's size in bytes so far"));
      LOWDIM_RETURN_IF_ERROR(of_text_.GrowTo(2 * (kept + kReadBytes)));
      text_.resize(kept + kReadBytes);
      LOWDIM_ASSIGN_OR_RETURN(const size_t got, body_.Read(std::span(text_).subspan(kept)));
      text_.resize(kept + got);
      has_ended_ = got == 0;
      end = text_.find('\n', kept);
    }
    const std::string_view line = std::string_view(text_).substr(start_, end - start_);
    start_ = std::min(text_.size(), start_ + line.size() + 1);
    return line;
  }

  Body& body_;
  const Limits& limits_;
  Share of_text_;
  Share of_batch_;
  std::string text_;
  size_t start_ = 0;
  size_t rows_ = 0;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<RowSource> ReadJsonLines(Body& body, const Limits& limits, Reservation& memory) {
  return std::make_unique<JsonLines>(body, limits, memory);
}

}  // namespace lowdim::server
