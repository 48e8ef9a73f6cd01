# Each example checks its own result, and runs as the test "examples.<name>".
function(axismap_example name)
  add_executable(example_${name} ${name}.c)
  axismap_own_code(example_${name})
  target_link_libraries(example_${name} PRIVATE axismap::core_static ${ARGN})
  add_test(NAME examples.${name} COMMAND example_${name})
endfunction()

axismap_example(convolution)
axismap_example(layout_pass)

# TSan cannot see how these two libraries synchronise, and would report races that are none.
if(CMAKE_CROSSCOMPILING OR CMAKE_C_FLAGS MATCHES "sanitize=thread")
  return()
endif()

find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  axismap_example(parallel_openmp OpenMP::OpenMP_C)
endif()

find_library(PTHREADPOOL_LIBRARY pthreadpool)
if(PTHREADPOOL_LIBRARY)
  axismap_example(parallel_pthreadpool ${PTHREADPOOL_LIBRARY})
else()
  message(WARNING "pthreadpool is not installed, so its example is left out")
endif()
