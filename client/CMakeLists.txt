add_library(lowdim_client)
lowdim_sources(lowdim_client FOLDERS cpp)
lowdim_optimize_lightly(lowdim_client)
target_include_directories(lowdim_client PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(lowdim_client PUBLIC lowdim_proto lowdim_schema absl::statusor PRIVATE absl::strings)

# The server shares the readers of files, but not those that unpack or seek.
add_library(lowdim_readers)
lowdim_sources(lowdim_readers FOLDERS cli/input EXCEPT
  cli/input/arrow/arrow_cells.cc cli/input/arrow/arrow_file.cc cli/input/arrow/arrow_reader.cc
  cli/input/formats.cc cli/input/zip_archive.cc cli/input/matrix/hdf5_node.cc
  cli/input/matrix/hdf5_reader.cc cli/input/matrix/npz_reader.cc cli/input/table/sheet_reader.cc
  cli/input/table/workbook.cc cli/input/table/xml_stream.cc)
target_sources(lowdim_readers PRIVATE cli/text.cc)
lowdim_optimize_lightly(lowdim_readers)
target_link_libraries(lowdim_readers
  PUBLIC lowdim_client fmt::fmt csv::csv
  PRIVATE absl::strings absl::time ICU::uc nlohmann_json::nlohmann_json ZLIB::ZLIB)

add_library(lowdim_cli)
get_target_property(reader_sources lowdim_readers SOURCES)
lowdim_sources(lowdim_cli FOLDERS cli EXCEPT cli/main.cc ${reader_sources})
lowdim_optimize_lightly(lowdim_cli)
target_link_libraries(lowdim_cli
  PUBLIC lowdim_readers
  PRIVATE absl::strings absl::time CLI11::CLI11 ICU::uc nlohmann_json::nlohmann_json zip::zip
    EXPAT::EXPAT PkgConfig::hdf5 arrow::parquet)
set_property(SOURCE cli/input/formats.cc cli/input/zip_archive.cc cli/input/matrix/hdf5_node.cc
  cli/input/matrix/hdf5_reader.cc cli/input/matrix/npz_reader.cc
  PROPERTY UNITY_GROUP lowdim_cli_cli_input_table)
# Arrow's headers are heavy, so the files that include them are compiled together.
set_property(SOURCE cli/output/parquet_writer.cc PROPERTY UNITY_GROUP lowdim_cli_cli_input_arrow)
set_source_files_properties(cli/arguments/arguments.cc PROPERTIES
  COMPILE_DEFINITIONS LOWDIM_VERSION="${PROJECT_VERSION}")

add_executable(lowdim cli/main.cc)
target_link_libraries(lowdim PRIVATE lowdim_cli)
