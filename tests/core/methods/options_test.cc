// The declarations of the options agree with themselves and with the core.
#include "core/neighbors/weights.h"
#include "proto/schema/specs.h"
#include "tests/support/methods.h"

namespace lowdim::test {
namespace {

TEST(DeclaredOptions, EachHasOneDefaultWithinItsRange) {
  for (const schema::SpecOption& option : schema::SpecOptions()) {
    SCOPED_TRACE(option.Path());
    const v1::OptionInfo& info = schema::InfoOf(*option.field);
    EXPECT_TRUE(info.help().ends_with('.'));
    EXPECT_NE(info.default_value().empty(), info.default_rule().empty());
    if (info.default_value().empty()) continue;
    v1::Spec spec;
    EXPECT_TRUE(option.Set(info.default_value(), spec));
    EXPECT_EQ(schema::TextOf(option.OwnerIn(spec), *option.field), info.default_value());
    EXPECT_EQ(schema::CheckOptions(spec, "spec"), OkStatus());
  }
}

TEST(DeclaredOptions, AValuePastEitherEndOfARangeIsRefusedByName) {
  for (const schema::SpecOption& option : schema::SpecOptions()) {
    const v1::OptionInfo& info = schema::InfoOf(*option.field);
    std::vector<double> wrong;
    if (info.has_min() && (info.min() >= 1 || option.field->type() == schema::Field::TYPE_DOUBLE))
      wrong.push_back(info.min() - 1);
    if (info.has_max()) wrong.push_back(std::max(info.max() + 1, info.max() * (1 + 1e-12)));
    for (const double value : wrong) {
      v1::Spec spec;
      ASSERT_TRUE(option.Set(fmt::format("{}", value), spec)) << option.Path();
      EXPECT_THAT(schema::CheckOptions(spec, "spec"), IsInvalid(option.Path()));
    }
  }
}

TEST(DeclaredOptions, AFitResolvesToThem) {
  const ModelSpec spec = Must(FitModel(Numbered(Texts(RandomTexts(50, 1))), {}, {})).report.spec;
  EXPECT_EQ(SpecToProto(spec).text().vocabulary_size(), 10000);
  EXPECT_EQ(SpecToProto(spec).codes().method(), v1::CODE_METHOD_ITQ);
}

TEST(DeclaredOptions, EveryRegularizationThatIsAllowedCanBeLoaded) {
  const v1::OptionInfo& info =
      schema::InfoOf(*v1::LleOptions::descriptor()->FindFieldByName("regularization"));
  EXPECT_EQ(info.min(), kMinRegularization);
  EXPECT_EQ(info.max(), kMaxRegularization);
}

TEST(DeclaredOptions, AMergeDropsWhatNoLongerAppliesAndReplacesLists) {
  const auto kept = Options<v1::Spec>(R"(method: METHOD_AUTOENCODER dim: 3 autoencoder {
      layers {values: [8, 4]} supervised: true supervised_epochs: 2 epochs: 5})");
  const auto changes =
      Options<v1::Spec>("tuning {dim: true} autoencoder {layers {values: 6} supervised: false}");
  const auto expected = Options<v1::Spec>(R"(method: METHOD_AUTOENCODER tuning {dim: true}
      autoencoder {layers {values: 6} supervised: false epochs: 5})");
  EXPECT_EQ(schema::MergeSpec(kept, changes).DebugString(), expected.DebugString());
}

}  // namespace
}  // namespace lowdim::test
