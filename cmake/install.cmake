# `cmake --install`: the programs, the static libraries with their headers, and the .proto files.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_property(TARGET lowdim PROPERTY INSTALL_RPATH $ORIGIN/../lib/lowdim)
install(TARGETS lowdim-server lowdim COMPONENT programs)
install(FILES ${arrow_libraries} DESTINATION lib/lowdim COMPONENT programs)
install(FILES ${arrow_notices} DESTINATION ${CMAKE_INSTALL_DOCDIR}/arrow COMPONENT programs)
if(TARGET lowdim-onnx)
  install(TARGETS lowdim-onnx DESTINATION lib/lowdim COMPONENT programs)
  install(FILES ${openvino_libraries} DESTINATION lib/lowdim COMPONENT programs)
  foreach(notice IN LISTS openvino_notices)
    if(IS_DIRECTORY ${notice})
      install(DIRECTORY ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/openvino COMPONENT programs)
    else()
      install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/openvino COMPONENT programs)
    endif()
  endforeach()
endif()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright COMPONENT programs)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT programs)

# Users write <lowdim/client/cpp/client.h>, and our headers name each other from inside that folder.
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/lowdim)
set(config ${CMAKE_INSTALL_LIBDIR}/cmake/lowdim)
set(messages_libraries lowdim_messages lowdim_schema)
set(client_libraries lowdim_client lowdim_proto)
set(core_libraries lowdim_core)
foreach(name client core messages proto schema)
  set_target_properties(lowdim_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(lowdim_${name} INTERFACE cxx_std_20)
  add_library(lowdim::${name} ALIAS lowdim_${name})
endforeach()
foreach(part messages client core)
  install(TARGETS ${${part}_libraries} EXPORT lowdim-${part} COMPONENT dev
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${headers})
  install(EXPORT lowdim-${part} NAMESPACE lowdim:: DESTINATION ${config} COMPONENT dev)
endforeach()
install(FILES cmake/client_dependencies.cmake cmake/core_dependencies.cmake
  DESTINATION ${config} COMPONENT dev)

install(FILES client/cpp/batch.h client/cpp/client.h client/cpp/fit_stream.h
  DESTINATION ${headers}/client/cpp COMPONENT dev)
install(FILES proto/schema/errors.h DESTINATION ${headers}/proto/schema COMPONENT dev)
install(DIRECTORY core ${PROJECT_BINARY_DIR}/generated/lowdim/v1 proto/lowdim/v1
  DESTINATION ${headers} COMPONENT dev FILES_MATCHING PATTERN *.h PATTERN *.proto)

write_basic_package_version_file(lowdim-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/lowdim-config.cmake ${PROJECT_BINARY_DIR}/lowdim-config-version.cmake
  DESTINATION ${config} COMPONENT dev)
