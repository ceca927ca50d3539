#include "server/http/openapi.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <google/protobuf/descriptor.pb.h>

#include <nlohmann/json.hpp>
#include <set>

#include "lowdim/v1/errors.pb.h"
#include "lowdim/v1/files.pb.h"
#include "proto/schema/options.h"
#include "server/embedded_files.h"
#include "server/http/error_reply.h"
#include "server/http/routes.h"

namespace lowdim::server {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;
using Json = nlohmann::ordered_json;

Json Content(const std::string& media_type, const Json& schema) {
  return {{media_type, {{"schema", schema}}}};
}

Json FileSchema() { return {{"type", "string"}, {"format", "binary"}}; }

class OpenApi {
 public:
  // The compiled descriptors have no comments, so those come from a copy that the build embeds.
  OpenApi() {
    pb::FileDescriptorSet files;
    files.ParseFromString(std::string(EmbeddedFile("api.binpb")));
    for (const pb::FileDescriptorProto& file : files.file()) commented_.BuildFile(file);
  }

  Json Document() {
    Json paths;
    std::set<const Rpc*> named;
    for (const Route& route : AllRoutes()) {
      Json operation = Operation(route);
      // A further route of an RPC needs a name of its own.
      if (!named.insert(route.rpc).second) {
        operation["operationId"] =
            route.rpc->method->name() + (route.has_body() ? "ByPost" : "OfJob");
      }
      paths[route.pattern][absl::AsciiStrToLower(route.method)] = operation;
    }
    const std::string service = AllRpcs().front().method->service()->full_name();
    return {{"openapi", "3.1.0"},
            {"info",
             {{"title", "lowdim"},
              {"version", LOWDIM_VERSION},
              {"description", CommentOf(commented_.FindServiceByName(service))}}},
            {"security", {Json::object(), {{"token", Json::array()}}}},
            {"paths", paths},
            {"components",
             {{"securitySchemes", {{"token", {{"type", "http"}, {"scheme", "bearer"}}}}},
              {"schemas", schemas_}}}};
  }

 private:
  template <typename Described>
  static std::string CommentOf(const Described* described) {
    pb::SourceLocation place;
    if (described == nullptr || !described->GetSourceLocation(&place)) return "";
    return std::string(
        absl::StripAsciiWhitespace(absl::StrReplaceAll(place.leading_comments, {{"\n ", "\n"}})));
  }

  std::string HelpOf(const Field& field) const {
    return schema::InfoOf(field).help().empty()
               ? CommentOf(commented_.FindFieldByName(field.full_name()))
               : schema::HelpFor(field);
  }

  static Json Described(Json schema, const std::string& description) {
    if (!description.empty()) schema["description"] = description;
    return schema;
  }

  Json Reference(const pb::Descriptor& type) {
    switch (type.well_known_type()) {
      case pb::Descriptor::WELLKNOWNTYPE_TIMESTAMP:
        return {{"type", "string"}, {"format", "date-time"}};
      case pb::Descriptor::WELLKNOWNTYPE_STRUCT:
        return {{"type", "object"}};
      case pb::Descriptor::WELLKNOWNTYPE_ANY:
        return {{"type", "object"}, {"required", {"@type"}}};
      default:
        break;
    }
    // The name is taken first, since a message may hold itself.
    if (schemas_.emplace(type.name(), nullptr).second) {
      const Json object = Described(Object(schema::FieldsOf(type)),
                                    CommentOf(commented_.FindMessageTypeByName(type.full_name())));
      schemas_[type.name()] = object;
    }
    return {{"$ref", "#/components/schemas/" + type.name()}};
  }

  Json Object(const std::vector<const Field*>& fields) {
    Json properties = Json::object();
    for (const Field* field : fields)
      properties[field->json_name()] = Described(SchemaOf(*field), HelpOf(*field));
    return {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
  }

  Json SchemaOf(const Field& field) {
    if (field.is_map()) {
      return {{"type", "object"},
              {"additionalProperties", OneValue(*field.message_type()->map_value())}};
    }
    if (field.is_repeated()) return {{"type", "array"}, {"items", OneValue(field)}};
    return OneValue(field);
  }

  Json OneValue(const Field& field) {
    switch (field.cpp_type()) {
      case Field::CPPTYPE_INT32:
        return {{"type", "integer"}, {"format", "int32"}};
      case Field::CPPTYPE_UINT32:
        return {{"type", "integer"}, {"minimum", 0}, {"maximum", UINT32_MAX}};
      case Field::CPPTYPE_INT64:
        return {{"type", {"string", "integer"}}, {"pattern", "^-?[0-9]+$"}};
      case Field::CPPTYPE_UINT64:
        return {{"type", {"string", "integer"}}, {"pattern", "^[0-9]+$"}, {"minimum", 0}};
      case Field::CPPTYPE_FLOAT:
      case Field::CPPTYPE_DOUBLE:
        return {{"type", {"number", "string"}}, {"pattern", "^(NaN|-?Infinity)$"}};
      case Field::CPPTYPE_BOOL:
        return {{"type", "boolean"}};
      case Field::CPPTYPE_STRING:
        if (field.type() == Field::TYPE_STRING) return {{"type", "string"}};
        return {{"type", "string"}, {"contentEncoding", "base64"}};
      case Field::CPPTYPE_ENUM:
        return Names(*field.enum_type());
      case Field::CPPTYPE_MESSAGE:
        break;
    }
    return Reference(*field.message_type());
  }

  Json Names(const pb::EnumDescriptor& type) {
    Json names = Json::array();
    std::string help = CommentOf(commented_.FindEnumTypeByName(type.full_name()));
    for (int i = 0; i < type.value_count(); ++i) {
      const pb::EnumValueDescriptor& value = *type.value(i);
      names.push_back(value.name());
      const std::string meaning = value.options().GetExtension(v1::summary) +
                                  CommentOf(commented_.FindEnumValueByName(value.full_name()));
      if (!meaning.empty()) help += fmt::format("\n\n{}: {}", value.name(), meaning);
    }
    schemas_[type.name()] = Described({{"type", "string"}, {"enum", names}},
                                      std::string(absl::StripAsciiWhitespace(help)));
    return {{"$ref", "#/components/schemas/" + type.name()}};
  }

  static bool IsInPath(const Field& field, const Route& route) {
    return route.pattern.find("{" + field.name() + "}") != std::string::npos;
  }

  // A URL can set any field that is no message, at any depth. Two levels are listed.
  void AddParameters(const pb::Descriptor& type, const std::string& prefix, const Route& route,
                     Json& parameters) {
    const bool needs_url = !route.has_body() || route.takes_rows() || route.takes_file();
    for (const Field* field : schema::FieldsOf(type)) {
      const bool is_in_path = prefix.empty() && IsInPath(*field, route);
      const std::string name = is_in_path ? field->name() : prefix + field->json_name();
      const auto has_name = [&](const Json& other) { return other["name"] == name; };
      if ((!is_in_path && !needs_url) || std::ranges::any_of(parameters, has_name)) continue;
      if (field->message_type() == nullptr) {
        parameters.push_back(Described({{"name", name},
                                        {"in", is_in_path ? "path" : "query"},
                                        {"required", is_in_path},
                                        {"schema", SchemaOf(*field)}},
                                       HelpOf(*field)));
      } else if (field->name() == "spec") {
        AddParameters(*field->message_type(), "spec.", route, parameters);
      }
    }
  }

  Json BodyOf(const Route& route) {
    if (route.takes_file()) return Content(kBytesType, FileSchema());
    std::vector<const Field*> fields = schema::FieldsOf(route.request_type());
    std::erase_if(fields, [&](const Field* field) { return IsInPath(*field, route); });
    if (const Field* batch = route.rpc->method->input_type()->FindFieldByName("batch"))
      std::ranges::copy(schema::FieldsOf(*batch->message_type()), std::back_inserter(fields));
    Json content = Content(kJsonType, Object(fields));
    if (!route.takes_rows()) return content;
    if (std::ranges::count(fields, "records", &Field::name) > 0)
      content.update(Content(kLinesType, Described(FileSchema(), "Each line is a Record.")));
    for (const char* type : {"text/csv", kNpyType, kBytesType})
      content.update(Content(type, FileSchema()));
    return content;
  }

  Json ReplyOf(const Route& route) {
    const pb::MethodDescriptor& method = *route.rpc->method;
    if (!route.gives_file()) {
      Json content = Content(method.server_streaming() ? kLinesType : kJsonType,
                             Reference(*method.output_type()));
      if (method.output_type()->FindFieldByName("packed") != nullptr)
        content.update(Content(kNpyType, FileSchema()));
      return content;
    }
    Json content = Json::object();
    for (const Field* field : schema::FieldsOf(*method.input_type())) {
      const pb::EnumDescriptor* formats = field->enum_type();
      for (int i = 0; formats != nullptr && i < formats->value_count(); ++i)
        content.update(
            Content(formats->value(i)->options().GetExtension(v1::media_type), FileSchema()));
    }
    return content.empty() ? Content(kBytesType, FileSchema()) : content;
  }

  Json Operation(const Route& route) {
    const pb::MethodDescriptor& method = *route.rpc->method;
    Json parameters = Json::array();
    AddParameters(route.request_type(), "", route, parameters);
    if (route.takes_rows()) AddParameters(*v1::FileOptions::descriptor(), "", route, parameters);
    Json operation = {{"operationId", method.name()},
                      {"description", CommentOf(commented_.FindMethodByName(method.full_name()))},
                      {"parameters", parameters}};
    if (route.has_body()) operation["requestBody"] = {{"content", BodyOf(route)}};
    operation["responses"] = {
        {"200", {{"description", "The reply."}, {"content", ReplyOf(route)}}},
        {"default",
         {{"description", "An error, with its typed details."},
          {"content", Content(kJsonType, Reference(*v1::RpcStatus::descriptor()))}}}};
    return operation;
  }

  pb::DescriptorPool commented_;
  Json schemas_ = Json::object();
};

}  // namespace

std::string OpenApiDocument() { return OpenApi().Document().dump() + '\n'; }

}  // namespace lowdim::server
