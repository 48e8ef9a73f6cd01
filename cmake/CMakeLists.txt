# What `cmake --install` leaves: headers, libraries, the command, and the files that find them.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/axismap)

# pkg-config files name their folders from where they lie, so that the tree can be moved.
set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_includedir ${pc_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# Installs the two libraries that axismap_library() made, and <pc_name>.pc.
function(axismap_install_library file_name pc_name pc_description)
  install(TARGETS ${file_name} ${file_name}_static EXPORT axismap)
  list(JOIN ARGN " " pc_private)
  configure_file(library.pc.in ${pc_name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${pc_name}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

axismap_install_library(axismap_core axismap-core "${PROJECT_DESCRIPTION}, without dependencies")

if(NOT AXISMAP_CORE_ONLY)
  # The system's libraries that a program needs beside the static axismap.
  get_target_property(linked axismap_objects LINK_LIBRARIES)
  string(TOLOWER "${linked}" linked)
  string(REGEX MATCHALL "cjson|lz4|zstd" system_libraries "${linked}")
  list(REMOVE_DUPLICATES system_libraries)
  list(TRANSFORM system_libraries PREPEND -l OUTPUT_VARIABLE system_flags)
  axismap_install_library(axismap axismap "${PROJECT_DESCRIPTION}" ${system_flags} -lm -pthread)
endif()

if(AXISMAP_CUDA)
  axismap_install_library(axismap_cuda axismap-cuda "Runs axismap's plans on NVIDIA GPUs"
    -laxismap_core -lcudart_static -ldl -lrt -pthread)
endif()

if(TARGET axismap_cli)
  install(TARGETS axismap_cli)
  install(FILES ${PROJECT_SOURCE_DIR}/docs/axismap.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/axismap TYPE INCLUDE)
install(EXPORT axismap NAMESPACE axismap:: FILE axismap-targets.cmake DESTINATION ${package_folder})
configure_file(axismap-config.cmake.in axismap-config.cmake @ONLY)
write_basic_package_version_file(axismap-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES
  ${CMAKE_CURRENT_BINARY_DIR}/axismap-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/axismap-config-version.cmake
  DESTINATION ${package_folder})
