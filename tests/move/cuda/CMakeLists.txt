# A machine with a GPU may lack cmocka and cJSON, so nothing here uses them.
find_package(CUDAToolkit REQUIRED)

add_library(axismap_cuda_cases STATIC fixed_cases.cpp random_cases.cpp ../../support/guarded.c
  ../../support/layout_case.c ../../support/layout_reference.c)
axismap_posix_code(axismap_cuda_cases)
target_include_directories(axismap_cuda_cases PUBLIC ../.. ${PROJECT_SOURCE_DIR}/src)
target_compile_features(axismap_cuda_cases PUBLIC cxx_std_17)
set(options -ffp-contract=off -Wall -Wextra -Wshadow -Wconversion
  $<$<BOOL:${AXISMAP_WERROR}>:-Werror>)
target_compile_options(axismap_cuda_cases PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:${options}>")
target_link_libraries(axismap_cuda_cases PUBLIC axismap::core_static)

add_executable(test_cuda_emulated test_emulated.cpp emulator.cpp)
target_link_libraries(test_cuda_emulated PRIVATE axismap::cuda_static axismap_cuda_cases)

add_executable(test_cuda_refusals test_refusals.c)
axismap_own_code(test_cuda_refusals)
target_link_libraries(test_cuda_refusals PRIVATE axismap::cuda axismap::core)

# In a folder of its own, where no other test can find it in place of the real driver.
add_library(axismap_mock_driver SHARED mock_driver.c)
axismap_own_code(axismap_mock_driver)
target_include_directories(axismap_mock_driver PRIVATE ../..)
set_target_properties(axismap_mock_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY mock)

add_executable(test_cuda_mocked test_mocked.cpp)
target_link_libraries(test_cuda_mocked PRIVATE
  axismap::cuda_static axismap_cuda_cases axismap_mock_driver CUDA::cudart_static)
foreach(name axm_cuda_queue cudaDeviceGetAttribute cudaGetDevice cudaGetLastError
    cudaPointerGetAttributes cudaSetDevice cudaStreamIsCapturing)
  target_link_options(test_cuda_mocked PRIVATE LINKER:--wrap=${name})
endforeach()

add_executable(test_cuda_device test_device.cpp)
add_executable(axismap_cuda_bench benchmark.cpp)
foreach(target test_cuda_device axismap_cuda_bench)
  target_link_libraries(${target} PRIVATE axismap::cuda axismap_cuda_cases CUDA::cudart_static)
endforeach()

add_executable(test_cuda_example ${PROJECT_SOURCE_DIR}/docs/examples/cuda_frames.cu)
target_link_libraries(test_cuda_example PRIVATE axismap::cuda axismap::core)

foreach(name emulated refusals mocked device example)
  add_test(NAME cuda.${name} COMMAND test_cuda_${name})
endforeach()
set_tests_properties(cuda.refusals PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
set_tests_properties(cuda.device cuda.example PROPERTIES SKIP_RETURN_CODE 77)
