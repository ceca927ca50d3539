find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_library(lowdim_test_support support/samples.cc)
target_link_libraries(lowdim_test_support PUBLIC lowdim_core GTest::gmock_main)

# Every source in the folder `part` goes into the program `part`_tests.
function(lowdim_tests part)
  set(name ${part}_tests)
  add_executable(${name})
  lowdim_sources(${name} FOLDERS ${part})
  target_link_libraries(${name} PRIVATE lowdim_test_support ${ARGN})
  target_compile_options(${name} PRIVATE -O1)  # Tests take longer to compile than to run.
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER -Postgres.*
    PROPERTIES TIMEOUT 600)
endfunction()

lowdim_proto_library(toy_proto ${CMAKE_CURRENT_SOURCE_DIR} MESSAGES core/methods/toy.proto)
add_dependencies(toy_proto_sources lowdim_messages_sources)
target_link_libraries(toy_proto PUBLIC lowdim_messages)
lowdim_tests(core toy_proto lowdim::algebra hwy::hwy)

set_property(SOURCE core/base/kernels_test.cc PROPERTY COMPILE_DEFINITIONS HWY_WANT_AVX3_DL)

lowdim_tests(server lowdim_server lowdim_client)
lowdim_tests(client lowdim_cli)

add_library(fault_seam MODULE faults/seam.cc)
add_library(network_folder MODULE faults/network_folder.cc)
foreach(preloaded fault_seam network_folder)
  target_compile_options(${preloaded} PRIVATE -fno-sanitize=all)
  target_link_options(${preloaded} PRIVATE -fno-sanitize=all)
  set_target_properties(${preloaded} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()

add_subdirectory(fuzz)

# So that the linter knows how to compile them.
add_library(examples OBJECT EXCLUDE_FROM_ALL
  ../client/examples/cpp/arc.cc ../client/examples/cpp/arc_in_process.cc)
target_link_libraries(examples PRIVATE lowdim::client lowdim::core)

add_executable(lowdim-load
  bench/load/main.cc bench/load/over_http.cc bench/load/queries.cc bench/load/upserts.cc)
set_property(TARGET lowdim-load PROPERTY UNITY_BUILD ${LOWDIM_UNITY_BUILD})
lowdim_optimize_lightly(lowdim-load)
target_link_libraries(lowdim-load PRIVATE lowdim_cli CURL::libcurl GTest::gmock)
