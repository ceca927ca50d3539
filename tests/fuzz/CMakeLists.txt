# The linter and the other builds compile these too, but only Clang with AddressSanitizer links them.
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL main.cc files.cc model.cc mutate.cc request.cc)
target_link_libraries(fuzz_targets PUBLIC lowdim_server lowdim_cli GTest::gmock)

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND LOWDIM_SANITIZE MATCHES address)
  add_executable(lowdim-fuzz)
  target_link_libraries(lowdim-fuzz PRIVATE fuzz_targets)
  target_link_options(lowdim-fuzz PRIVATE -fsanitize=fuzzer)

  # Coverage guides the fuzzer through what reads input. It would slow the numerical loops.
  set(parsers "^(io|features|model|retrieval|api|convert|records|cli/input)/|filter_parser")
  string(APPEND parsers "|hnsw_(graph|index)|lle_map|linear_map|autoencoder/(layer|network)\\.")
  foreach(target lowdim_core lowdim_server lowdim_cli)
    get_target_property(folder ${target} SOURCE_DIR)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX ${parsers})
    list(TRANSFORM sources PREPEND ${folder}/)
    set_property(SOURCE ${sources} TARGET_DIRECTORY ${target}
      APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  endforeach()
endif()
