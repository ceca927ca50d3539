add_library(lowdim_client
  cpp/connection.cc
  cpp/documents.cc
  cpp/fit_stream.cc
  cpp/jobs.cc
  cpp/models.cc
  cpp/wire.cc)
target_include_directories(lowdim_client PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(lowdim_client PUBLIC lowdim_proto absl::statusor PRIVATE absl::strings)

add_library(lowdim_cli
  cli/text.cc
  cli/arguments/arguments.cc
  cli/arguments/connection_flags.cc
  cli/arguments/filter_parser.cc
  cli/arguments/input_flags.cc
  cli/arguments/method_flags.cc
  cli/arguments/spec_flags.cc
  cli/arguments/study_flags.cc
  cli/commands/classify.cc
  cli/commands/documents.cc
  cli/commands/embed.cc
  cli/commands/fit.cc
  cli/commands/jobs.cc
  cli/commands/model_input.cc
  cli/commands/models.cc
  cli/commands/query_run.cc
  cli/commands/reconstruct.cc
  cli/commands/search.cc
  cli/commands/session.cc
  cli/commands/spec_files.cc
  cli/commands/studies.cc
  cli/commands/transfer.cc
  cli/commands/upsert.cc
  cli/commands/versions.cc
  cli/input/array_header.cc
  cli/input/binary_readers.cc
  cli/input/byte_stream.cc
  cli/input/decoder.cc
  cli/input/element_type.cc
  cli/input/file_readers.cc
  cli/input/folder_reader.cc
  cli/input/formats.cc
  cli/input/input.cc
  cli/input/jsonl_reader.cc
  cli/input/judgements.cc
  cli/input/label_file.cc
  cli/input/metadata_column.cc
  cli/input/numbers.cc
  cli/input/row_kinds.cc
  cli/input/row_splitter.cc
  cli/input/table_columns.cc
  cli/input/table_header.cc
  cli/input/table_reader.cc
  cli/input/table_shape.cc
  cli/input/text_table_layout.cc
  cli/input/text_table_reader.cc
  cli/input/totals.cc
  cli/input/typed_value.cc
  cli/output/describe.cc
  cli/output/describe_method.cc
  cli/output/destination.cc
  cli/output/findings.cc
  cli/output/grid.cc
  cli/output/json.cc
  cli/output/messages.cc
  cli/output/npy.cc)
target_link_libraries(lowdim_cli
  PUBLIC lowdim_client fmt::fmt csv::csv
  PRIVATE absl::strings CLI11::CLI11 ICU::uc nlohmann_json::nlohmann_json ZLIB::ZLIB)
set_source_files_properties(cli/arguments/arguments.cc PROPERTIES
  COMPILE_DEFINITIONS LOWDIM_VERSION="${PROJECT_VERSION}")

add_executable(lowdim cli/main.cc)
target_link_libraries(lowdim PRIVATE lowdim_cli)
