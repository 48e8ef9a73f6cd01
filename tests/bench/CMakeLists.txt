add_executable(axismap_bench
  cases.c conversions.c indexers.c library.c main.c random.c sides.c small.c timing.c)
axismap_posix_code(axismap_bench)
target_include_directories(axismap_bench PRIVATE ..)
target_compile_definitions(axismap_bench PRIVATE _DEFAULT_SOURCE
  BENCH_TABLES="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(axismap_bench PRIVATE axismap::axismap_static m ${CMAKE_DL_LIBS})
set_target_properties(axismap_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(axismap_graph_bench graphs/scaling.c)
axismap_posix_code(axismap_graph_bench)
target_link_libraries(axismap_graph_bench PRIVATE axismap::core_static)
set_target_properties(axismap_graph_bench PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
