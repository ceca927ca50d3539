# Generates and compiles the messages of .proto files that are named relative to `root`. The ones
# listed after SERVICES also get gRPC stubs.
function(lowdim_proto_library target root)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "MESSAGES;SERVICES")
  set(out ${PROJECT_BINARY_DIR}/generated)
  set(protos ${arg_MESSAGES} ${arg_SERVICES})
  list(TRANSFORM protos PREPEND ${root}/ OUTPUT_VARIABLE paths)
  set(generated)
  foreach(extension h cc)
    list(TRANSFORM protos REPLACE "\\.proto$" ".pb.${extension}" OUTPUT_VARIABLE messages)
    list(TRANSFORM arg_SERVICES REPLACE "\\.proto$" ".grpc.pb.${extension}" OUTPUT_VARIABLE stubs)
    list(APPEND generated ${messages} ${stubs})
  endforeach()
  list(TRANSFORM generated PREPEND ${out}/)
  file(MAKE_DIRECTORY ${out})
  set(protoc protobuf::protoc -I ${root} -I ${PROJECT_SOURCE_DIR}/proto)
  set(commands COMMAND ${protoc} --cpp_out=${out} ${protos})
  if(arg_SERVICES)
    list(APPEND commands COMMAND ${protoc} --grpc_out=${out}
      --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${arg_SERVICES})
  endif()
  add_custom_command(OUTPUT ${generated} ${commands} DEPENDS ${paths} VERBATIM)
  add_custom_target(${target}_sources DEPENDS ${generated})
  add_library(${target} ${generated})
  add_dependencies(${target} ${target}_sources)
  # Every generated file has two tables with these names, so in one unit each needs its own.
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${LOWDIM_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_UNIQUE_ID FILE_ID
    UNITY_BUILD_CODE_BEFORE_INCLUDE [[
#include <google/protobuf/generated_message_reflection.h>
#define LOWDIM_PASTE(a, b) a##b
#define LOWDIM_JOIN(a, b) LOWDIM_PASTE(a, b)
#define schemas LOWDIM_JOIN(schemas_, FILE_ID)
#define file_default_instances LOWDIM_JOIN(instances_, FILE_ID)]])
  lowdim_optimize_lightly(${target})
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf)
endfunction()

# The core reads the messages, but knows nothing of gRPC, so the service is a library of its own.
file(GLOB messages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} lowdim/v1/*.proto)
list(REMOVE_ITEM messages lowdim/v1/service.proto)
lowdim_proto_library(lowdim_messages ${CMAKE_CURRENT_SOURCE_DIR} MESSAGES ${messages})
lowdim_proto_library(lowdim_proto ${CMAKE_CURRENT_SOURCE_DIR} SERVICES lowdim/v1/service.proto)
add_dependencies(lowdim_proto_sources lowdim_messages_sources)
target_link_libraries(lowdim_proto PUBLIC lowdim_messages gRPC::grpc++)

add_library(lowdim_schema)
lowdim_sources(lowdim_schema FOLDERS schema tables)
lowdim_optimize_lightly(lowdim_schema)
target_include_directories(lowdim_schema PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(lowdim_schema PUBLIC lowdim_messages absl::status 
  PRIVATE absl::flat_hash_set absl::str_format absl::strings absl::time)

lowdim_proto_library(lowdim_grpc_proto ${PROJECT_SOURCE_DIR}/server/grpc/standard
  MESSAGES grpc/health/v1/health.proto grpc/reflection/v1/reflection.proto)
