add_library(lowdim_server)
lowdim_sources(lowdim_server FOLDERS . EXCEPT main.cc encoders/onnx/module.cc)
lowdim_join_folders(store store admin)
lowdim_join_folders(models models records jobs)
lowdim_join_folders(api api grpc)
lowdim_join_folders(running memory monitoring security)
lowdim_optimize_lightly(lowdim_server)
# stb defines global names.
set_property(SOURCE encoders/image_encoder.cc PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

target_link_libraries(lowdim_server
  PUBLIC lowdim_core lowdim_proto spdlog::spdlog
  PRIVATE absl::flat_hash_map absl::time lowdim_health_proto gRPC::grpc++_reflection CLI11::CLI11 SQLite::SQLite3 PkgConfig::xxhash
    nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::microhttpd PkgConfig::prometheus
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

foreach(kind css html js)
  file(READ pictures/page.${kind} page_${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pictures/page.${kind})
endforeach()
configure_file(pictures/page_assets.h.in
  ${PROJECT_BINARY_DIR}/generated/server/pictures/page_assets.h @ONLY)

set_source_files_properties(options.cc PROPERTIES
  COMPILE_DEFINITIONS LOWDIM_VERSION="${PROJECT_VERSION}")

add_executable(lowdim-server main.cc)
target_link_libraries(lowdim-server PRIVATE lowdim_server)
if(TARGET lowdim-onnx)
  add_dependencies(lowdim-server lowdim-onnx)
endif()
