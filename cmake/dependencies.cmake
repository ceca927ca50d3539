# Everything comes from the system. `./run` installs the Debian packages.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)  # Module mode, and before gRPC: Debian ships no config file.
find_package(gRPC CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(Eigen3 3.4 CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(openblas REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(lapacke REQUIRED IMPORTED_TARGET lapacke)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# Makes a target for a library that ships neither CMake nor pkg-config files.
function(lowdim_import target header)
  string(MAKE_C_IDENTIFIER ${target} name)
  add_library(${target} INTERFACE IMPORTED)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  target_include_directories(${target} INTERFACE ${${name}_INCLUDE_DIR})
  if(ARGN)
    find_library(${name}_LIBRARY ${ARGN} REQUIRED)
    target_link_libraries(${target} INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

lowdim_import(hnswlib::headers hnswlib/hnswlib.h)
lowdim_import(METIS::METIS metis.h metis)
lowdim_import(csv::csv csv.h csv)

# Every file that includes Eigen must see the same definitions.
add_library(lowdim::algebra INTERFACE IMPORTED)
target_link_libraries(lowdim::algebra INTERFACE Eigen3::Eigen PkgConfig::openblas PkgConfig::lapacke)
target_compile_definitions(lowdim::algebra INTERFACE EIGEN_USE_BLAS EIGEN_MPL2_ONLY)
