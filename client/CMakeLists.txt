add_library(lowdim_client)
lowdim_sources(lowdim_client FOLDERS cpp)
lowdim_optimize_lightly(lowdim_client)
target_include_directories(lowdim_client PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(lowdim_client PUBLIC lowdim_proto lowdim_schema absl::statusor PRIVATE absl::strings)

add_library(lowdim_cli)
lowdim_sources(lowdim_cli FOLDERS cli EXCEPT cli/main.cc)
lowdim_optimize_lightly(lowdim_cli)
target_link_libraries(lowdim_cli
  PUBLIC lowdim_client fmt::fmt csv::csv
  PRIVATE absl::strings absl::time CLI11::CLI11 ICU::uc nlohmann_json::nlohmann_json ZLIB::ZLIB
    zip::zip EXPAT::EXPAT PkgConfig::hdf5 arrow::parquet)
# Arrow's headers are heavy, so the files that include them are compiled together.
set_property(SOURCE cli/output/parquet_writer.cc PROPERTY UNITY_GROUP lowdim_cli_cli_input_arrow)
set_source_files_properties(cli/arguments/arguments.cc PROPERTIES
  COMPILE_DEFINITIONS LOWDIM_VERSION="${PROJECT_VERSION}")

add_executable(lowdim cli/main.cc)
target_link_libraries(lowdim PRIVATE lowdim_cli)
