# Encoders are run by OpenVINO, whose headers and libraries come from its makers' wheel, which
# `./run` unpacks. Without it the server is built all the same, and refuses to load an encoder.
set(LOWDIM_OPENVINO_DIR ${PROJECT_SOURCE_DIR}/build/openvino CACHE PATH
  "Where pip has put openvino")

set(openvino_folder ${LOWDIM_OPENVINO_DIR}/openvino/libs)
file(GLOB openvino_core CONFIGURE_DEPENDS ${openvino_folder}/libopenvino.so.*)
if(NOT openvino_core)
  message(STATUS "OpenVINO is not in ${LOWDIM_OPENVINO_DIR}, so encoders will not run")
  return()
endif()

# Of all its devices and formats, an installation gets only the CPU and ONNX.
file(GLOB openvino_libraries ${openvino_core} ${openvino_folder}/libopenvino_intel_cpu_plugin.so
  ${openvino_folder}/libopenvino_onnx_frontend.so.* ${openvino_folder}/libtbb.so.*)
file(GLOB openvino_notices ${LOWDIM_OPENVINO_DIR}/openvino-*.dist-info/licenses/*)

add_library(openvino::runtime INTERFACE IMPORTED)
target_include_directories(openvino::runtime INTERFACE ${LOWDIM_OPENVINO_DIR}/openvino/include)
target_link_libraries(openvino::runtime INTERFACE ${openvino_core})
