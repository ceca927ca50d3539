// Each takes any bytes, and aborts on a fault. An orderly refusal is none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace google::protobuf {
class Message;
}

namespace lowdim::fuzz {

void Table(std::string_view bytes);
void Npy(std::string_view bytes);
void Idx(std::string_view bytes);
void MatrixMarket(std::string_view bytes);
void Image(std::string_view file);
// These take the entries of a zip archive, each as its name, a line break, its bytes, and a line
// "--". Random bytes would seldom pass an archive's checksums.
void Xlsx(std::string_view bytes);
void Npz(std::string_view bytes);
// A text, which it reads as HTML and as Markdown, and splits into passages.
void Markup(std::string_view bytes);
void FilterText(std::string_view bytes);
// A byte for the RPC, the query of a URL, a line break, and a body.
void Json(std::string_view bytes);
// An export, whose checksums it first makes right.
void ModelFile(std::string_view bytes);
// A byte for the RPC, and its request. `models` is a folder of exports, which it serves.
void StartServer(const std::string& models);
void Request(std::string_view bytes);

// Random bytes seldom stay a message. This changes one field, and returns the new input.
std::string MutateRequest(std::string_view bytes, unsigned seed);
void MutateMessage(google::protobuf::Message& message, unsigned seed);

}  // namespace lowdim::fuzz

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);
