add_library(lowdim_server)
lowdim_sources(lowdim_server FOLDERS . EXCEPT main.cc encoders/onnx/module.cc)
lowdim_join_folders(store store admin)
lowdim_join_folders(models models records jobs)
lowdim_join_folders(api api grpc)
lowdim_join_folders(running memory monitoring security)
lowdim_optimize_lightly(lowdim_server)
# stb defines global names, and Boost's headers are heavy.
set_property(SOURCE encoders/image_encoder.cc http/exchange.cc PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

target_link_libraries(lowdim_server
  PUBLIC lowdim_core lowdim_proto spdlog::spdlog
  PRIVATE absl::flat_hash_map absl::time lowdim_grpc_proto lowdim_readers gRPC::grpc++_reflection CLI11::CLI11 SQLite::SQLite3 PkgConfig::xxhash
    nlohmann_json::nlohmann_json OpenSSL::SSL Boost::headers PkgConfig::prometheus
    PkgConfig::cairo ICU::uc PNG::PNG PkgConfig::pq CURL::libcurl pugixml::pugixml
    LibXml2::LibXml2 PkgConfig::md4c stb::headers ${CMAKE_DL_LIBS})

# The server finds this beside itself, and runs without it.
if(TARGET openvino::runtime)
  add_library(lowdim-onnx MODULE encoders/onnx/module.cc)
  target_include_directories(lowdim-onnx PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(lowdim-onnx PRIVATE openvino::runtime)
  lowdim_optimize_lightly(lowdim-onnx)
  set_target_properties(lowdim-onnx PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/lowdim INSTALL_RPATH $ORIGIN)
endif()

# The pages, and the API with its comments, are built into the server.
file(GLOB protos RELATIVE ${PROJECT_SOURCE_DIR}/proto ${PROJECT_SOURCE_DIR}/proto/lowdim/v1/*.proto)
list(TRANSFORM protos PREPEND ${PROJECT_SOURCE_DIR}/proto/ OUTPUT_VARIABLE proto_paths)
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  console/* pictures/page.css pictures/page.html pictures/page.js)
list(TRANSFORM pages REPLACE ".+" "\\0=${CMAKE_CURRENT_SOURCE_DIR}/\\0" OUTPUT_VARIABLE named_pages)
string(JOIN "|" embedded api.binpb=api.binpb ${named_pages})
add_custom_command(OUTPUT embedded_files.cc
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto --include_imports --include_source_info
    --descriptor_set_out=api.binpb ${protos}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=embedded_files.cc -DFILES=${embedded}
    -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${pages} ${proto_paths} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake VERBATIM)
target_sources(lowdim_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cc)

set_source_files_properties(options.cc http/openapi.cc PROPERTIES
  COMPILE_DEFINITIONS LOWDIM_VERSION="${PROJECT_VERSION}")

add_executable(lowdim-server main.cc)
target_link_libraries(lowdim-server PRIVATE lowdim_server)
if(TARGET lowdim-onnx)
  add_dependencies(lowdim-server lowdim-onnx)
endif()
