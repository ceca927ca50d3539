# The linter and the other builds compile these too, but only Clang with AddressSanitizer links them.
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL
  main.cc files.cc json.cc model.cc mutate.cc request.cc)
set_property(TARGET fuzz_targets PROPERTY UNITY_BUILD ${LOWDIM_UNITY_BUILD})
target_link_libraries(fuzz_targets PUBLIC lowdim_server lowdim_cli GTest::gmock zip::zip)

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND LOWDIM_SANITIZE MATCHES address)
  add_executable(lowdim-fuzz)
  target_link_libraries(lowdim-fuzz PRIVATE fuzz_targets)
  target_link_options(lowdim-fuzz PRIVATE -fsanitize=fuzzer)

  # Coverage guides the fuzzer through what reads input. It would slow the numerical loops.
  foreach(target lowdim_schema lowdim_core lowdim_server lowdim_readers lowdim_cli)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link
      -fsanitize-coverage-allowlist=${CMAKE_CURRENT_SOURCE_DIR}/covered.txt)
  endforeach()
  set(loaders neighbors/hnsw_graph.cc neighbors/hnsw_index.cc graph/graph_map.cc
    linear/linear_map.cc methods/autoencoder/layer.cc methods/autoencoder/network.cc)
  list(TRANSFORM loaders PREPEND ${PROJECT_SOURCE_DIR}/core/)
  set_property(SOURCE ${loaders} TARGET_DIRECTORY lowdim_core PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endif()
