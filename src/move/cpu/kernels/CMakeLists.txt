target_sources(axismap_core_objects PRIVATE portable.c select.c)

# A tier's instructions are allowed in its own file alone, and are chosen at run time.
function(axismap_tier source)
  target_sources(axismap_core_objects PRIVATE ${source})
  set_source_files_properties(${source} TARGET_DIRECTORY axismap_core_objects
    PROPERTIES COMPILE_OPTIONS "${ARGN}")
endfunction()

# Comparisons of floats become vectors only if they are not taken to trap.
set(casts -fno-trapping-math)

include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" AXISMAP_X86_64)
check_symbol_exists(__AARCH64EL__ "" AXISMAP_AARCH64)

if(AXISMAP_SMALL)
  # The portable tier alone.
elseif(AXISMAP_X86_64)
  target_compile_definitions(axismap_core_objects PRIVATE AXM_X86_KERNELS)
  axismap_tier(x86/cpu.c)
  axismap_tier(x86/ssse3.c -mssse3)
  axismap_tier(x86/avx2.c -mavx2 -mf16c)
  axismap_tier(vector/baseline_casts.c ${casts})
  axismap_tier(x86/avx2_casts.c ${casts} -mavx2)
  axismap_tier(x86/avx512.c -mavx512f -mavx512bw -mavx512vbmi)
  axismap_tier(x86/avx512_casts.c ${casts}
    -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
elseif(AXISMAP_AARCH64)
  target_compile_definitions(axismap_core_objects PRIVATE AXM_NEON_KERNELS)
  axismap_tier(arm/neon.c)
  axismap_tier(vector/baseline_casts.c ${casts})
endif()
