#include "client/cli/output/json.h"

#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "client/cli/failure.h"
#include "client/cli/output/describe.h"
#include "proto/schema/options.h"

namespace lowdim::cli {
namespace {

using Json = nlohmann::ordered_json;

Json Rounded(double value) { return std::strtod(SevenDigits(value).c_str(), nullptr); }

// Keeps the fewest digits that give the same float back.
Json Exact(float value) { return std::strtod(fmt::format("{}", value).c_str(), nullptr); }

Json LabelOrNull(const std::string& label) { return label.empty() ? Json() : Json(label); }

Json ToJson(const v1::Value& value) {
  if (value.has_string_value()) return value.string_value();
  if (value.has_int_value()) return value.int_value();
  if (value.has_double_value()) return value.double_value();
  if (value.has_bool_value()) return value.bool_value();
  return std::vector(value.string_list().values().begin(), value.string_list().values().end());
}

Json ToJson(const google::protobuf::Map<std::string, v1::Value>& metadata) {
  Json json;
  const std::map<std::string, v1::Value> sorted(metadata.begin(), metadata.end());
  for (const auto& [key, value] : sorted) json[key] = ToJson(value);
  return json;
}

template <typename Document>
void AddContent(const Document& document, Json& json) {
  if (!document.metadata().empty()) json["metadata"] = ToJson(document.metadata());
  if (!document.text().empty()) json["text"] = document.text();
}

Json ToJson(const v1::Hit& hit) {
  Json json = {{"id", hit.id()},
               {"label", LabelOrNull(hit.label())},
               {"distance", Rounded(hit.distance())},
               {"score", Rounded(hit.score())}};
  if (hit.has_weight()) json["weight"] = Rounded(hit.weight());
  AddContent(hit, json);
  if (!hit.has_snippet()) return json;
  Json matches = Json::array();
  for (const v1::Match& match : hit.snippet().matches())
    matches.push_back({match.start(), match.end()});
  json["snippet"] = {
      {"text", hit.snippet().text()}, {"offset", hit.snippet().offset()}, {"matches", matches}};
  return json;
}

}  // namespace

std::string SevenDigits(double value) { return fmt::format("{:.7g}", value); }

std::string JsonLine(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string text;
  const auto status = google::protobuf::util::MessageToJsonString(message, &text, options);
  if (!status.ok()) throw Failure("cannot print the reply: {}", status.ToString());
  return text + '\n';
}

std::string EmbeddingLine(const Embedding& embedding) {
  Json json = {{"id", embedding.id}};
  if (!embedding.label.empty()) json["label"] = embedding.label;
  for (const float value : embedding.coordinates) json["coordinates"].push_back(Exact(value));
  if (embedding.novelty) json["novelty"] = Exact(*embedding.novelty);
  if (!embedding.code.empty()) json["code"] = embedding.code;
  return json.dump() + '\n';
}

std::string VectorLine(const std::string& id, std::span<const float> vector) {
  Json json = {{"id", id}};
  for (const float value : vector) json["vector"].push_back(Exact(value));
  return json.dump() + '\n';
}

std::string DocumentLine(const v1::Document& document) {
  Json json = {{"id", document.id()}, {"label", LabelOrNull(document.label())}};
  AddContent(document, json);
  for (const float value : document.vector()) json["vector"].push_back(Exact(value));
  json["coordinates"] = nullptr;
  for (const float value : document.coordinates()) json["coordinates"].push_back(Exact(value));
  return json.dump() + '\n';
}

std::string MetadataCell(const v1::Document& document) {
  return document.metadata().empty() ? "" : ToJson(document.metadata()).dump();
}

std::string ClassificationLine(const std::string& id, const v1::ClassifyResponse& reply, int row) {
  const v1::Classification& result = reply.results(row);
  Json scores = Json::array();
  for (const v1::ClassScore& one : result.scores()) {
    scores.push_back({{"label", one.label()}, {"score", Rounded(one.score())}});
  }
  const Json json = {{"id", id},
                     {"label", LabelOrNull(result.label())},
                     {"scores", scores},
                     {"nearest", result.has_nearest() ? ToJson(result.nearest()) : Json()},
                     {"classifier", schema::WordOf(reply.classifier())},
                     {"mode", schema::WordOf(reply.mode())}};
  return json.dump() + '\n';
}

std::string SearchLine(const std::string& id, const v1::SearchResponse& reply, int row) {
  Json hits = Json::array();
  for (const v1::Hit& hit : reply.results(row).hits()) hits.push_back(ToJson(hit));
  const std::string mode = schema::WordOf(reply.mode());
  return Json{{"id", id}, {"hits", hits}, {"mode", mode}}.dump() + '\n';
}

std::string NoAnswerLine(const std::string& id, const std::string& field,
                         const v1::RowError& error) {
  return Json{{"id", id}, {field, nullptr}, {"error", error.message()}}.dump() + '\n';
}

}  // namespace lowdim::cli
