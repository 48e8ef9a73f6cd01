# The extension and the command, for a wheel. pip comes here through pyproject.toml.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule)

python_add_library(_core MODULE USE_SABI 3.11 WITH_SOABI
  access.c
  arrow_array.c arrow_column.c arrow_type.c binding.c checkpoint.c codec.c compare.c emit.c
  graph.c layout.c module.c operand.c plan.c plan_spec.c remap.c)
axismap_own_code(_core)
target_link_libraries(_core PRIVATE axismap::axismap_static)
if(AXISMAP_CUDA)
  target_compile_definitions(_core PRIVATE AXM_WITH_CUDA)
  target_link_libraries(_core PRIVATE axismap::cuda_static)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # The process may hold another release of the library too.
  target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
endif()

install(TARGETS _core DESTINATION axismap)
install(TARGETS axismap_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
