#include "client/cli/input/table/xml_stream.h"

#include <expat.h>

#include <utility>

namespace lowdim::cli {
namespace {

std::string_view LocalName(std::string_view name) { return name.substr(name.find(':') + 1); }

}  // namespace

std::string_view XmlStream::Attributes::operator[](std::string_view name) const {
  for (const char* const* pair = pairs_; *pair != nullptr; pair += 2) {
    if (LocalName(pair[0]) == name) return pair[1];
  }
  return {};
}

template <typename Work>
void XmlStream::Guarded(void* self, const Work& work) {
  auto& stream = *static_cast<XmlStream*>(self);
  try {
    if (stream.error_ == nullptr) work(stream);
  } catch (...) {
    stream.error_ = std::current_exception();
    XML_StopParser(stream.parser_.get(), XML_FALSE);
  }
}

XmlStream::XmlStream(std::unique_ptr<ByteStream> bytes, Handlers handlers)
    : bytes_(std::move(bytes)),
      handlers_(std::move(handlers)),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(
      parser_.get(),
      [](void* self, const char* name, const char** pairs) {
        Guarded(self, [&](XmlStream& stream) {
          constexpr size_t kDeepest = 64;
          if (++stream.depth_ > kDeepest) throw Failure("its XML is nested too deeply");
          stream.text_.clear();
          stream.bytes_since_tag_ = 0;
          stream.handlers_.on_start(LocalName(name), Attributes(pairs));
        });
      },
      [](void* self, const char* name) {
        Guarded(self, [&](XmlStream& stream) {
          --stream.depth_;
          if (stream.handlers_.on_end) stream.handlers_.on_end(LocalName(name), stream.text_);
          stream.text_.clear();
        });
      });
  XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
    Guarded(self, [&](XmlStream& stream) { stream.text_.append(text, size); });
  });
  // Entities could make a small file stand for an endless one, and no spreadsheet declares any.
  XML_SetStartDoctypeDeclHandler(
      parser_.get(), [](void* self, const char*, const char*, const char*, int) {
        Guarded(self, [](XmlStream&) { throw Failure("its XML declares a document type"); });
      });
}

bool XmlStream::ParseMore() {
  constexpr size_t kPieceBytes = 64 << 10;
  // The parser reads an unfinished tag again with each piece, which would take quadratic time.
  constexpr size_t kLongestElement = 4 << 20;
  if (has_ended_) return false;
  const std::string_view piece = bytes_->Read(kPieceBytes);
  has_ended_ = piece.empty();
  bytes_since_tag_ += piece.size();
  if (bytes_since_tag_ > kLongestElement) throw Failure("its XML has an element of over 4 MiB");
  const XML_Status status =
      XML_Parse(parser_.get(), piece.data(), static_cast<int>(piece.size()), has_ended_ ? 1 : 0);
  if (error_ != nullptr) std::rethrow_exception(error_);
  if (status != XML_STATUS_OK)
    throw Failure("its XML is damaged: {}", XML_ErrorString(XML_GetErrorCode(parser_.get())));
  return true;
}

}  // namespace lowdim::cli
