// Runs ONNX models with OpenVINO. Its C++ libraries send no telemetry; its Python tools, which do,
// are not used.
#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <openvino/core/preprocess/pre_post_process.hpp>
#include <openvino/frontend/manager.hpp>
#include <openvino/runtime/core.hpp>
#include <stdexcept>

#include "server/encoders/network.h"

namespace lowdim::server {
namespace {

bool IsNamed(const auto& port, const std::string& name) { return port.get_names().contains(name); }

// Returns the model with only the output that holds the vectors, and the types that Network has.
std::shared_ptr<ov::Model> Prepared(const std::shared_ptr<ov::Model>& whole) {
  std::shared_ptr<ov::op::v0::Result> chosen = whole->get_results().at(0);
  for (const char* name : {"last_hidden_state", "image_embeds", "sentence_embedding"}) {
    for (const auto& result : whole->get_results()) {
      if (IsNamed(result->output(0), name)) chosen = result;
    }
  }
  const ov::Rank rank = chosen->get_output_partial_shape(0).rank();
  if (IsNamed(chosen->output(0), "logits") || (rank != 2 && rank != 3))
    throw std::runtime_error("its output is neither a vector nor a vector for each token");
  ov::preprocess::PrePostProcessor types(
      std::make_shared<ov::Model>(ov::ResultVector{chosen}, whole->get_parameters()));
  for (size_t i = 0; i < whole->inputs().size(); ++i) {
    const ov::Output<ov::Node> input = whole->input(i);
    const bool has_pixels = IsNamed(input, "pixel_values");
    if (!has_pixels && !IsNamed(input, "input_ids") && !IsNamed(input, "attention_mask") &&
        !IsNamed(input, "token_type_ids")) {
      throw std::runtime_error("it has an input " + input.get_any_name() + ", which is unknown");
    }
    types.input(i).tensor().set_element_type(has_pixels ? ov::element::f32 : ov::element::i64);
  }
  types.output().tensor().set_element_type(ov::element::f32);
  return types.build();
}

// Left to itself, the runtime would try a damaged file on the parser of every other format.
std::shared_ptr<ov::Model> ReadOnnx(const std::string& path) {
  // A mapped file would follow later changes, which the checksum has not seen.
  constexpr bool kMapsFiles = false;
  static ov::frontend::FrontEndManager formats;
  const ov::frontend::FrontEnd::Ptr onnx = formats.load_by_framework("onnx");
  return onnx->convert(onnx->load(path, kMapsFiles));
}

class OpenVinoNetwork final : public Network {
 public:
  // On a CPU with 16-bit floats the runtime would choose those, and replicas would then disagree.
  OpenVinoNetwork(const char* path, int threads) {
    model_ = core_.compile_model(Prepared(ReadOnnx(path)), "CPU",
                                 ov::hint::inference_precision(ov::element::f32),
                                 ov::num_streams(threads), ov::inference_num_threads(threads),
                                 ov::hint::enable_cpu_pinning(false));
    for (int i = 0; i < threads; ++i) idle_.push_back(model_.create_infer_request());
  }

  bool takes_images() const override { return IsNamed(model_.input(0), "pixel_values"); }
  bool pools() const override { return model_.output().get_partial_shape().rank() == 2; }

  Output RunOnTokens(std::span<const int64_t> tokens, size_t rows) const override {
    std::vector<ov::Tensor> inputs;
    for (const auto& input : model_.inputs()) {
      auto* values = inputs.emplace_back(ov::element::i64, ov::Shape{rows, tokens.size() / rows})
                         .data<int64_t>();
      if (IsNamed(input, "input_ids")) {
        std::ranges::copy(tokens, values);
      } else {
        std::fill_n(values, tokens.size(), IsNamed(input, "attention_mask") ? 1 : 0);
      }
    }
    return Run(inputs, rows);
  }

  Output RunOnPixels(std::span<const float> planes, size_t width, size_t height) const override {
    ov::Tensor pixels(ov::element::f32, ov::Shape{1, 3, height, width});
    std::ranges::copy(planes, pixels.data<float>());
    return Run({pixels}, 1);
  }

 private:
  Output Run(const std::vector<ov::Tensor>& inputs, size_t rows) const {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [&] { return !idle_.empty(); });
    ov::InferRequest request = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    const auto give_back = [&](ov::InferRequest* used) {
      lock.lock();
      idle_.push_back(std::move(*used));
      returned_.notify_one();
    };
    const std::unique_ptr<ov::InferRequest, decltype(give_back)> loan(&request, give_back);

    for (size_t i = 0; i < inputs.size(); ++i) request.set_input_tensor(i, inputs[i]);
    // A plain infer() would give two callers the same stream by chance, and one would wait.
    request.start_async();
    request.wait();
    ov::Tensor output = request.get_output_tensor();
    const ov::Shape& shape = output.get_shape();
    if (shape[0] != rows || output.get_size() == 0)
      throw std::runtime_error("its output does not have a row for each input");
    const float* values = output.data<float>();
    return {.positions = shape.size() == 3 ? shape[1] : 1,
            .size = shape.back(),
            .values = {values, values + output.get_size()}};
  }

  ov::Core core_;
  ov::CompiledModel model_;
  mutable std::mutex mutex_;  // Guards idle_.
  mutable std::condition_variable returned_;
  mutable std::vector<ov::InferRequest> idle_;
};

}  // namespace

Network* LowdimOpenNetwork(const char* path, size_t threads) {
  return new OpenVinoNetwork(path, static_cast<int>(threads));
}

}  // namespace lowdim::server
