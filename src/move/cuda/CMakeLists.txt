# Kernel arguments past 4 KB came with CUDA 12.1.
find_package(CUDAToolkit 12.1 REQUIRED)

add_library(axismap_cuda_objects OBJECT choice.c device.cu kernels.cu launch.c)
axismap_own_code(axismap_cuda_objects)
set_target_properties(axismap_cuda_objects PROPERTIES CUDA_VISIBILITY_PRESET hidden)
target_compile_features(axismap_cuda_objects PRIVATE cuda_std_17)
# The host's bits need every rounding of IEEE 754, whatever flags came before these.
set(options -fmad=false -ftz=false -prec-div=true -Xcompiler=-Wall,-Wextra,-fno-exceptions
  -Xcompiler=-fno-threadsafe-statics -Xptxas=-warn-spills,-warn-lmem-usage
  $<$<BOOL:${AXISMAP_WERROR}>:-Werror=all-warnings>)
target_compile_options(axismap_cuda_objects PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${options}>")

# The shared library takes in CUDA's runtime, and the hidden parts of the core that it calls, and
# exports neither. So it loads on a machine without CUDA, and says there what is missing.
axismap_library(cuda axismap_cuda axismap_cuda_objects)
set_target_properties(axismap_cuda axismap_cuda_static PROPERTIES
  LINKER_LANGUAGE C CUDA_RUNTIME_LIBRARY None)
target_link_libraries(axismap_cuda PRIVATE axismap::core_static CUDA::cudart_static)
target_link_options(axismap_cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
target_link_libraries(axismap_cuda_static PRIVATE axismap::core_static CUDA::cudart_static)
