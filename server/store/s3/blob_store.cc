#include "server/store/s3/blob_store.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>
#include <utility>

#include "server/store/file_source.h"
#include "server/store/s3/client.h"

namespace lowdim::server {
namespace {

// S3 takes up to 10,000 parts, and each but the last must have 5 MiB or more.
constexpr uint64_t kLeastPartBytes = 8 << 20;
constexpr uint64_t kMostParts = 10'000;

StatusOr<pugi::xml_document> Ask(S3Client& client, const S3Client::Request& request,
                                 const char* root) {
  LOWDIM_ASSIGN_OR_RETURN(const S3Client::Reply reply, client.Send(request));
  pugi::xml_document document;
  if (document.load_buffer(reply.body.data(), reply.body.size()) && !document.child(root).empty())
    return document;
  return Error(StatusCode::kUnavailable, "the bucket's reply has no {}", root);
}

Status UnlessMissing(const Status& status) {
  return absl::IsNotFound(status) ? OkStatus() : status;
}

class ObjectWriter final : public BlobWriter {
 public:
  ObjectWriter(S3Client& client, std::string key, File file)
      : client_(client), key_(std::move(key)), file_(std::move(file)) {}

  Status Append(std::span<const std::byte> bytes) override {
    return file_.WriteAt(std::exchange(size_, size_ + bytes.size()), bytes);
  }

  // An upload that is left unfinished goes when the blob is deleted.
  Status Commit() override {
    if (size_ <= kLeastPartBytes) return Put(0, size_, {}).status();
    LOWDIM_ASSIGN_OR_RETURN(const auto begun, Ask(client_, {"POST", key_, {{"uploads", ""}}},
                                                  "InitiateMultipartUploadResult"));
    const std::string id = begun.document_element().child_value("UploadId");
    Status status = SendParts(id);
    // Another server may have aborted it, or a first try may have completed it.
    if (!absl::IsNotFound(status)) return status;
    return Error(StatusCode::kUnavailable, "the upload of {} has gone", key_);
  }

 private:
  // Returns the ETag.
  StatusOr<std::string> Put(uint64_t offset, size_t size,
                            std::map<std::string, std::string> query) {
    const Buffer buffer(size);
    const std::span bytes(static_cast<std::byte*>(buffer.data()), size);
    LOWDIM_RETURN_IF_ERROR(file_.ReadAt(offset, bytes));
    LOWDIM_ASSIGN_OR_RETURN(S3Client::Reply reply,
                            client_.Send({"PUT", key_, std::move(query), bytes}));
    return std::move(reply.etag);
  }

  Status SendParts(const std::string& id) {
    const uint64_t part_bytes = std::max(kLeastPartBytes, size_ / kMostParts + 1);
    pugi::xml_document document;
    pugi::xml_node parts = document.append_child("CompleteMultipartUpload");
    for (uint64_t offset = 0; offset < size_; offset += part_bytes) {
      const std::string number = std::to_string(offset / part_bytes + 1);
      LOWDIM_ASSIGN_OR_RETURN(const std::string etag,
                              Put(offset, std::min(part_bytes, size_ - offset),
                                  {{"partNumber", number}, {"uploadId", id}}));
      pugi::xml_node part = parts.append_child("Part");
      part.append_child("ETag").text() = etag.c_str();
      part.append_child("PartNumber").text() = number.c_str();
    }
    std::ostringstream text;
    document.save(text, "", pugi::format_raw);
    const std::string body = std::move(text).str();
    return Ask(client_, {"POST", key_, {{"uploadId", id}}, std::as_bytes(std::span(body))},
               "CompleteMultipartUploadResult")
        .status();
  }

  S3Client& client_;
  const std::string key_;
  const File file_;
  uint64_t size_ = 0;
};

class S3BlobStore final : public BlobStore {
 public:
  S3BlobStore(const S3Options& options, std::filesystem::path scratch)
      : client_(options), prefix_(options.prefix), scratch_(std::move(scratch)) {}

  StatusOr<std::unique_ptr<BlobWriter>> Create(const std::string& name) override {
    LOWDIM_ASSIGN_OR_RETURN(File file, File::Nameless(scratch_));
    return std::make_unique<ObjectWriter>(client_, prefix_ + name, std::move(file));
  }

  StatusOr<std::unique_ptr<ByteSource>> Open(const std::string& name) override {
    LOWDIM_ASSIGN_OR_RETURN(File file, File::Nameless(scratch_));
    const Status status =
        client_.Send({.method = "GET", .key = prefix_ + name, .download = &file}).status();
    if (!status.ok()) return Error(status.code(), "cannot read {}: {}", name, Message(status));
    return FileSource::Of(std::move(file));
  }

  Status Delete(const std::string& name) override {
    LOWDIM_RETURN_IF_ERROR(AbortUploads(prefix_ + name));
    return UnlessMissing(client_.Send({"DELETE", prefix_ + name}).status());
  }

 private:
  // Their parts take room, though no listing of objects shows them. Those that are aborted leave
  // the list, so its first page is always the next one.
  Status AbortUploads(const std::string& key) {
    for (bool more = true; more;) {
      LOWDIM_ASSIGN_OR_RETURN(
          const auto list,
          Ask(client_, {"GET", "", {{"max-uploads", "100"}, {"prefix", key}, {"uploads", ""}}},
              "ListMultipartUploadsResult"));
      more = false;
      for (const pugi::xml_node upload : list.document_element().children("Upload")) {
        if (upload.child_value("Key") != key) continue;
        const Status status =
            client_.Send({"DELETE", key, {{"uploadId", upload.child_value("UploadId")}}}).status();
        LOWDIM_RETURN_IF_ERROR(UnlessMissing(status));
        more |= status.ok() && list.document_element().child("IsTruncated").text().as_bool();
      }
    }
    return OkStatus();
  }

  S3Client client_;
  const std::string prefix_;
  const std::filesystem::path scratch_;
};

Status CheckOptions(const S3Options& options) {
  const std::string& url = options.bucket;
  if (!(url.starts_with("https://") || url.starts_with("http://")) ||
      url.find_first_of("?#@") != std::string::npos) {
    return InvalidArgument(
        "--s3-bucket must be a bucket's URL, such as https://BUCKET.s3.REGION.amazonaws.com or "
        "http://HOST:PORT/BUCKET");
  }
  const auto is_plain = [](char one) {
    return absl::ascii_isalnum(one) || one == '-' || one == '_' || one == '/';
  };
  if (!std::ranges::all_of(options.prefix, is_plain) ||
      ('/' + options.prefix).find("//") != std::string::npos) {
    return InvalidArgument("--s3-prefix is {}; it must be like a/b/, with letters, digits, - and _",
                           Quoted(options.prefix));
  }
  if (options.key_id.empty() || options.secret.empty())
    return InvalidArgument("--s3-bucket needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  return OkStatus();
}

}  // namespace

StatusOr<std::unique_ptr<BlobStore>> OpenS3BlobStore(const S3Options& options,
                                                     const std::filesystem::path& scratch) {
  LOWDIM_RETURN_IF_ERROR(CheckOptions(options));
  LOWDIM_RETURN_IF_ERROR(MakeFolder(scratch));
  return std::make_unique<S3BlobStore>(options, scratch);
}

}  // namespace lowdim::server
