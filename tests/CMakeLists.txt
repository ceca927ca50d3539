find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_library(lowdim_test_support support/samples.cc)
target_link_libraries(lowdim_test_support PUBLIC lowdim_core GTest::gmock_main)

function(lowdim_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE lowdim_test_support ${arg_LIBRARIES})
  target_compile_options(${name} PRIVATE -O1)  # Tests take longer to compile than to run.
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER -Postgres.*
    PROPERTIES TIMEOUT 600)
endfunction()

lowdim_tests(core_tests
  SOURCES
    core/base/components_test.cc
    core/base/context_test.cc
    core/base/kernels_test.cc
    core/eigen/eigen_test.cc
    core/features/features_test.cc
    core/features/text_test.cc
    core/io/sections_test.cc
    core/model/awkward_data_test.cc
    core/model/coarse_test.cc
    core/model/fit_test.cc
    core/model/methods_test.cc
    core/model/model_file_test.cc
    core/model/sparse_test.cc
    core/neighbors/search_test.cc
    core/quality/measures_test.cc
    core/quality/trustworthiness_test.cc
    core/reducers/autoencoder_test.cc
    core/reducers/linear_test.cc
    core/reducers/lle_parts_test.cc
    core/retrieval/classifier_test.cc
    core/retrieval/codes_test.cc
    core/retrieval/coordinate_space_test.cc
    core/retrieval/corpus_test.cc
    core/retrieval/filter_test.cc
    core/retrieval/ranking_test.cc
    core/selection/selection_test.cc
    core/simd_environment.cc
  LIBRARIES lowdim::algebra hwy::hwy)

set_property(SOURCE core/base/kernels_test.cc PROPERTY COMPILE_DEFINITIONS HWY_WANT_AVX3_DL)

lowdim_tests(server_tests
  SOURCES
    server/address_test.cc
    server/api/documents_test.cc
    server/api/fit_test.cc
    server/api/history_test.cc
    server/api/inputs_test.cc
    server/api/limits_test.cc
    server/api/methods_test.cc
    server/api/query_test.cc
    server/api/studies_test.cc
    server/api/versions_test.cc
    server/memory_test.cc
    server/store/blob_store_test.cc
    server/store/catalog_test.cc
    server/store/postgres_test.cc
    server/store/store_test.cc
  LIBRARIES lowdim_server lowdim_client)

lowdim_tests(client_tests
  SOURCES
    client/filter_parser_test.cc
    client/judgements_test.cc
    client/table_test.cc
    client/text_table_test.cc
  LIBRARIES lowdim_cli)

add_library(fault_seam MODULE faults/seam.cc)
target_compile_options(fault_seam PRIVATE -fno-sanitize=all)
target_link_options(fault_seam PRIVATE -fno-sanitize=all)
set_target_properties(fault_seam PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_subdirectory(fuzz)

# So that the linter knows how to compile them.
add_library(examples OBJECT EXCLUDE_FROM_ALL
  ../client/examples/cpp/arc.cc ../client/examples/cpp/arc_in_process.cc)
target_link_libraries(examples PRIVATE lowdim::client lowdim::core)

add_executable(lowdim-load bench/load/main.cc bench/load/queries.cc bench/load/upserts.cc)
target_link_libraries(lowdim-load PRIVATE lowdim_cli GTest::gmock)
