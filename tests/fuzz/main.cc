// lowdim-fuzz --target=NAME [--models=FOLDER] [libFuzzer's flags]. See __main__.py.
#include <algorithm>
#include <map>
#include <span>

#include "tests/fuzz/targets.h"

namespace lowdim::fuzz {
namespace {

void (*target)(std::string_view) = nullptr;

std::string_view AsText(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer declares it so.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::map<std::string_view, decltype(target)> targets = {
      {"table", Table},     {"npy", Npy},       {"idx", Idx},         {"mtx", MatrixMarket},
      {"image", Image},     {"xlsx", Xlsx},     {"npz", Npz},         {"filter", FilterText},
      {"model", ModelFile}, {"markup", Markup}, {"request", Request}, {"json", Json}};
  for (const std::string_view flag : std::span(*argv, *argc)) {
    const std::string_view value = flag.substr(flag.find('=') + 1);
    if (flag.starts_with("--target=")) target = targets.at(value);
    if (flag.starts_with("--models=")) StartServer(std::string(value));
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  target(AsText(data, size));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  // A model's sections must keep their places, so most changes to one keep its size.
  if (target == ModelFile && size > 64 && seed % 8 != 0) {
    LLVMFuzzerMutate(data + seed / 8 % (size - 16), 16, 16);
    return size;
  }
  if (target != Request || seed % 8 == 0) return LLVMFuzzerMutate(data, size, max_size);
  const std::string mutated = MutateRequest(AsText(data, size), seed);
  if (mutated.size() > max_size) return size;
  std::ranges::copy(mutated, data);
  return mutated.size();
}

}  // namespace lowdim::fuzz
