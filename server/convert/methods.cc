#include "server/convert/methods.h"

#include <absl/strings/ascii.h>

#include <array>
#include <string>
#include <vector>

#include "server/convert/spec.h"

namespace lowdim::server {
namespace {

using google::protobuf::FieldDescriptor;

// The API counts these in the same order as the core, from 1. Activations share their numbers.
static_assert(static_cast<int>(LleVariant::kHessian) + 1 == v1::LLE_VARIANT_HESSIAN);
static_assert(static_cast<int>(PcaSolver::kRandomized) + 1 == v1::PCA_SOLVER_RANDOMIZED);
static_assert(static_cast<int>(MmdaSolver::kSoftMin) + 1 == v1::MMDA_SOLVER_SOFT_MIN);
static_assert(static_cast<int>(Loss::kSoftmax) + 1 == v1::LOSS_SOFTMAX);
static_assert(static_cast<int>(Activation::kLogistic) == v1::ACTIVATION_LOGISTIC);

template <typename To, typename From>
To Shifted(From value, int by) {
  return static_cast<To>(static_cast<int>(value) + by);
}

constexpr std::array kMethods = {v1::METHOD_LLE,  v1::METHOD_PCA,          v1::METHOD_LDA,
                                 v1::METHOD_MMDA, v1::METHOD_SMOOTHED_PCA, v1::METHOD_AUTOENCODER};

// The options of METHOD_X are in spec.x. Null for METHOD_AUTO, and for an unknown method.
const FieldDescriptor* OptionsField(v1::Method method) {
  return v1::Spec::descriptor()->FindFieldByName(NameOf(method));
}

const FieldDescriptor* NeighborsField(v1::Method method) {
  const FieldDescriptor* options = OptionsField(method);
  return options == nullptr ? nullptr : options->message_type()->FindFieldByName("neighbors");
}

// Whether each option that is set belongs to the chosen method, and holds a known value.
Status CheckOptions(const v1::Spec& proto) {
  const FieldDescriptor* chosen = OptionsField(proto.method());
  for (const v1::Method method : kMethods) {
    const FieldDescriptor* owner = OptionsField(method);
    const auto& options = v1::Spec::GetReflection()->GetMessage(proto, owner);
    std::vector<const FieldDescriptor*> fields;
    options.GetReflection()->ListFields(options, &fields);
    for (const FieldDescriptor* field : fields) {
      const std::string name = fmt::format("spec.{}.{}", owner->name(), field->name());
      if (owner != chosen)
        return InvalidArgument("{} does not apply to the method {}", name, NameOf(proto.method()));
      if (field->enum_type() == nullptr) continue;
      const int value = options.GetReflection()->GetEnumValue(options, field);
      if (field->enum_type()->FindValueByNumber(value) == nullptr) return UnknownEnum(name, value);
    }
  }
  return OkStatus();
}

// Protobuf's accessors are named after the field, which only a macro can spell.
#define LOWDIM_TAKE(field) \
  if (proto.has_##field()) options.field = proto.field()
#define LOWDIM_GIVE(field) \
  if (const std::optional value = options.field) proto.set_##field(*value)

LleOptions FromProto(const v1::LleOptions& proto) {
  LleOptions options;
  LOWDIM_TAKE(neighbors);
  LOWDIM_TAKE(regularization);
  if (proto.variant() != 0) options.variant = Shifted<LleVariant>(proto.variant(), -1);
  return options;
}

void ToProto(const LleOptions& options, v1::Spec& spec) {
  spec.set_method(v1::METHOD_LLE);
  v1::LleOptions& proto = *spec.mutable_lle();
  LOWDIM_GIVE(neighbors);
  LOWDIM_GIVE(regularization);
  proto.set_variant(Shifted<v1::LleVariant>(options.variant, 1));
}

PcaOptions FromProto(const v1::PcaOptions& proto) {
  if (proto.solver() == 0) return {};
  return {.solver = Shifted<PcaSolver>(proto.solver(), -1)};
}

void ToProto(const PcaOptions& options, v1::Spec& spec) {
  spec.set_method(v1::METHOD_PCA);
  if (options.solver) spec.mutable_pca()->set_solver(Shifted<v1::PcaSolver>(*options.solver, 1));
}

LdaOptions FromProto(const v1::LdaOptions& proto) {
  LdaOptions options;
  LOWDIM_TAKE(shrinkage);
  return options;
}

void ToProto(const LdaOptions& options, v1::Spec& spec) {
  spec.set_method(v1::METHOD_LDA);
  v1::LdaOptions& proto = *spec.mutable_lda();
  LOWDIM_GIVE(shrinkage);
}

MmdaOptions FromProto(const v1::MmdaOptions& proto) {
  MmdaOptions options;
  LOWDIM_TAKE(shrinkage);
  LOWDIM_TAKE(sharpness);
  if (proto.solver() != 0) options.solver = Shifted<MmdaSolver>(proto.solver(), -1);
  return options;
}

void ToProto(const MmdaOptions& options, v1::Spec& spec) {
  spec.set_method(v1::METHOD_MMDA);
  v1::MmdaOptions& proto = *spec.mutable_mmda();
  LOWDIM_GIVE(shrinkage);
  LOWDIM_GIVE(sharpness);
  proto.set_solver(Shifted<v1::MmdaSolver>(options.solver, 1));
}

SmoothedPcaOptions FromProto(const v1::SmoothedPcaOptions& proto) {
  SmoothedPcaOptions options;
  LOWDIM_TAKE(components);
  LOWDIM_TAKE(neighbors);
  LOWDIM_TAKE(smoothing_steps);
  LOWDIM_TAKE(ridge);
  return options;
}

void ToProto(const SmoothedPcaOptions& options, v1::Spec& spec) {
  spec.set_method(v1::METHOD_SMOOTHED_PCA);
  v1::SmoothedPcaOptions& proto = *spec.mutable_smoothed_pca();
  LOWDIM_GIVE(components);
  LOWDIM_GIVE(neighbors);
  LOWDIM_GIVE(smoothing_steps);
  LOWDIM_GIVE(ridge);
}

#define LOWDIM_EACH_PLAIN_AUTOENCODER_OPTION(DO) \
  DO(layer_norm);                                \
  DO(pretraining_epochs);                        \
  DO(epochs);                                    \
  DO(supervised);                                \
  DO(supervised_epochs);                         \
  DO(batch_size);                                \
  DO(learning_rate);                             \
  DO(weight_decay);                              \
  DO(dropout);                                   \
  DO(validation_share);                          \
  DO(patience);                                  \
  DO(smoothing_steps);                           \
  DO(neighbors)

AutoencoderOptions FromProto(const v1::AutoencoderOptions& proto) {
  AutoencoderOptions options;
  LOWDIM_EACH_PLAIN_AUTOENCODER_OPTION(LOWDIM_TAKE);
  if (proto.has_layers())
    options.layers.emplace(proto.layers().values().begin(), proto.layers().values().end());
  if (proto.activation() != 0) options.activation = static_cast<Activation>(proto.activation());
  if (proto.loss() != 0) options.loss = Shifted<Loss>(proto.loss(), -1);
  return options;
}

void ToProto(const AutoencoderOptions& options, v1::Spec& spec) {
  spec.set_method(v1::METHOD_AUTOENCODER);
  v1::AutoencoderOptions& proto = *spec.mutable_autoencoder();
  LOWDIM_EACH_PLAIN_AUTOENCODER_OPTION(LOWDIM_GIVE);
  if (options.layers)
    proto.mutable_layers()->mutable_values()->Assign(options.layers->begin(),
                                                     options.layers->end());
  proto.set_activation(static_cast<v1::Activation>(options.activation));
  if (options.loss) proto.set_loss(Shifted<v1::Loss>(*options.loss, 1));
}

}  // namespace

std::string NameOf(v1::Method method) {
  const std::string& name =
      v1::Method_Name(method == v1::METHOD_UNSPECIFIED ? v1::METHOD_LLE : method);
  return absl::AsciiStrToLower(name.substr(name.find('_') + 1));
}

StatusOr<MethodOptions> MethodFromProto(const v1::Spec& proto) {
  if (!v1::Method_IsValid(proto.method())) return UnknownEnum("spec.method", proto.method());
  LOWDIM_RETURN_IF_ERROR(CheckOptions(proto));
  switch (proto.method()) {
    case v1::METHOD_PCA:
      return FromProto(proto.pca());
    case v1::METHOD_LDA:
      return FromProto(proto.lda());
    case v1::METHOD_MMDA:
      return FromProto(proto.mmda());
    case v1::METHOD_SMOOTHED_PCA:
      return FromProto(proto.smoothed_pca());
    case v1::METHOD_AUTOENCODER:
      return FromProto(proto.autoencoder());
    default:
      return FromProto(proto.lle());
  }
}

void MethodToProto(const MethodOptions& options, v1::Spec& proto) {
  std::visit([&](const auto& one) { ToProto(one, proto); }, options);
}

void DropOtherMethods(v1::Spec& proto) {
  if (!v1::Method_IsValid(proto.method())) return;
  for (const v1::Method method : kMethods) {
    const FieldDescriptor* field = OptionsField(method);
    if (field != OptionsField(proto.method())) v1::Spec::GetReflection()->ClearField(&proto, field);
  }
}

bool TakesNeighbors(v1::Method method) { return NeighborsField(method) != nullptr; }

std::optional<uint32_t> NeighborsIn(const v1::Spec& proto) {
  if (proto.lle().has_neighbors()) return proto.lle().neighbors();
  if (proto.smoothed_pca().has_neighbors()) return proto.smoothed_pca().neighbors();
  if (proto.autoencoder().has_neighbors()) return proto.autoencoder().neighbors();
  return std::nullopt;
}

void SetNeighbors(std::optional<uint32_t> count, v1::Spec& proto) {
  const FieldDescriptor* field = NeighborsField(proto.method());
  if (field == nullptr) return;
  auto* options = v1::Spec::GetReflection()->MutableMessage(&proto, OptionsField(proto.method()));
  if (count) {
    options->GetReflection()->SetUInt32(options, field, *count);
  } else {
    options->GetReflection()->ClearField(options, field);
  }
}

}  // namespace lowdim::server
