find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(axismap_test_support STATIC support/guarded.c)
axismap_posix_code(axismap_test_support)
target_include_directories(axismap_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(axismap_test_support PUBLIC PkgConfig::CMOCKA)

# In tests/core/, axismap_test(layout LIBRARIES axismap::core_static) builds test_layout.c, with
# any further SOURCES, and runs it as the test "core.layout". Exit status 77 means skipped.
function(axismap_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(target test_${folder}_${name})
  add_executable(${target} test_${name}.c ${test_SOURCES})
  axismap_posix_code(${target})
  target_link_libraries(${target} PRIVATE ${test_LIBRARIES} axismap_test_support)
  add_test(NAME ${folder}.${name} COMMAND ${target})
  set_tests_properties(${folder}.${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_subdirectory(support)
add_subdirectory(kernels)
add_subdirectory(fuzz)
if(NOT AXISMAP_CORE_ONLY)
  add_subdirectory(arrow)
  add_subdirectory(arrow_ipc)
  add_subdirectory(cli)
endif()
