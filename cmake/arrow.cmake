# No Debian has Arrow, so its headers and libraries come from its makers' wheel, which `./run` unpacks.
# Only the command line links it, and an installed one keeps its own copy of the libraries.
set(LOWDIM_ARROW_DIR ${PROJECT_SOURCE_DIR}/build/arrow CACHE PATH "Where pip has put pyarrow")

file(GLOB arrow_libraries ${LOWDIM_ARROW_DIR}/pyarrow/libparquet.so.*
  ${LOWDIM_ARROW_DIR}/pyarrow/libarrow.so.*)
file(GLOB arrow_notices ${LOWDIM_ARROW_DIR}/pyarrow-*.dist-info/licenses/*)
if(NOT arrow_libraries)
  message(FATAL_ERROR "Arrow is not in ${LOWDIM_ARROW_DIR}. `./run setup` puts it there.")
endif()

add_library(arrow::parquet INTERFACE IMPORTED)
target_include_directories(arrow::parquet INTERFACE ${LOWDIM_ARROW_DIR}/pyarrow/include)
# They export an OpenSSL of their own. Unless the system's is loaded before them, gRPC's TLS runs on
# a mix of the two, which crashes. Arrow needs its copy only for encrypted files, which we do not read.
target_link_libraries(arrow::parquet INTERFACE
  -Wl,--push-state,--no-as-needed,-lssl,-lcrypto,--pop-state ${arrow_libraries})
