# Two Debian packages: lowdim, with the programs and the service, and lowdim-dev.
install(FILES lowdim.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES lowdim.default DESTINATION /etc/default RENAME lowdim
  COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The lowdim project")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME lowdim)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The server, its systemd service and the command line.")
set(CPACK_DEBIAN_MAIN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_MAIN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${LOWDIM_ARROW_DIR}/pyarrow
  ${LOWDIM_OPENVINO_DIR}/openvino/libs)
# The serial build of OpenBLAS is not safe to call from several threads.
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "ca-certificates, fonts-dejavu-core, libopenblas0-pthread, passwd")
set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)

set(CPACK_DEBIAN_DEV_DESCRIPTION "The client and core libraries for C++, and the .proto files.")
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
string(JOIN ", " CPACK_DEBIAN_DEV_PACKAGE_DEPENDS
  libabsl-dev libgrpc++-dev libprotobuf-dev libssl-dev protobuf-compiler-grpc pkgconf
  libeigen3-dev libexif-dev libfmt-dev libhwy-dev libicu-dev libjpeg-dev liblapacke-dev libmetis-dev
  libopenblas-pthread-dev libpng-dev libstemmer-dev libtiff-dev libwebp-dev libxxhash-dev)

set(CPACK_COMPONENTS_ALL programs service dev)
set(CPACK_COMPONENT_PROGRAMS_GROUP main)
set(CPACK_COMPONENT_SERVICE_GROUP main)
include(CPack)
