cmake_minimum_required(VERSION 3.24)

file(STRINGS include/axismap/base.h version_line REGEX "define AXM_VERSION_STRING")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(axismap VERSION ${version} DESCRIPTION "Tensor layouts by named axes" LANGUAGES C)

option(AXISMAP_CORE_ONLY "Build only axismap::core, which needs the C library alone" OFF)
option(AXISMAP_SMALL "For microcontrollers: plans take less stack and code, and run slower" OFF)
option(AXISMAP_MESSAGES "Say why a call failed; without that it only returns its status" ON)
option(AXISMAP_CUDA "Build axismap::cuda, which needs nvcc" OFF)
option(AXISMAP_INSTALL "Give `cmake --install` the libraries" ${PROJECT_IS_TOP_LEVEL})
option(AXISMAP_TESTS "Build the tests" OFF)
option(AXISMAP_TARGET_TESTS "Build only the tests that need neither cmocka nor POSIX" OFF)
option(AXISMAP_WERROR "Treat warnings as errors" OFF)
option(AXISMAP_FUZZ "Build the fuzz targets with libFuzzer, as the preset \"fuzz\" does" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
# Bare metal and WASI have static libraries alone.
get_property(AXISMAP_HAS_SHARED GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
if(AXISMAP_HAS_SHARED)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()
include(GNUInstallDirs)

if(AXISMAP_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for the A100 and the H100, and PTX for a driver to compile for any other.
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real CACHE STRING "The GPUs to compile for")
  endif()
  enable_language(CXX)
  enable_language(CUDA)
endif()

# A large frame then touches each page in turn, so it cannot jump a small stack's guard page.
# Bare metal has no such page. On Windows frames do so anyway, and the flag crashes GCC 12.
if(AXISMAP_HAS_SHARED AND NOT WIN32)
  include(CheckCCompilerFlag)
  check_c_compiler_flag("-Werror -fstack-clash-protection" AXISMAP_HAS_STACK_CLASH_PROTECTION)
endif()

# What all of the project's own code is compiled with. No user inherits any of it.
function(axismap_own_code target)
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    # A contracted multiply and add would give other bits on other machines.
    set(options -ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wvla
      -Wstrict-prototypes -Wmissing-prototypes $<$<BOOL:${AXISMAP_WERROR}>:-Werror>)
    # On 32 bits, loops narrow their 64-bit counts on purpose: a plan's sides are below 2 GB there.
    if(CMAKE_SIZEOF_VOID_P EQUAL 8)
      list(APPEND options -Wconversion)
    endif()
    if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
      # Its isnan() trips that warning, and it spills AVX vectors to a stack aligned to 16 bytes.
      list(APPEND options -Wno-float-conversion -Wa,-muse-unaligned-vector-move)
    endif()
    if(AXISMAP_HAS_STACK_CLASH_PROTECTION)
      list(APPEND options -fstack-clash-protection)
    endif()
    if(AXISMAP_SMALL OR NOT AXISMAP_HAS_SHARED) # so that --gc-sections can drop what is not called
      list(APPEND options -ffunction-sections -fdata-sections)
    endif()
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C>:${options}>")
  endif()
  if(AXISMAP_SMALL)
    target_compile_definitions(${target} PRIVATE AXM_SMALL)
  endif()
  if(NOT AXISMAP_MESSAGES)
    target_compile_definitions(${target} PRIVATE AXM_NO_MESSAGES)
  endif()
endfunction()

# The same, for code outside the core, which may use POSIX.
function(axismap_posix_code target)
  axismap_own_code(${target})
  target_compile_definitions(${target} PRIVATE _XOPEN_SOURCE=700 _FILE_OFFSET_BITS=64)
  if(APPLE) # whose headers hide mkdtemp() from strict POSIX
    target_compile_definitions(${target} PRIVATE _DARWIN_C_SOURCE)
  endif()
endfunction()

# As a part of another project, only what that links is built.
if(PROJECT_IS_TOP_LEVEL OR AXISMAP_INSTALL)
  add_subdirectory(src)
else()
  add_subdirectory(src EXCLUDE_FROM_ALL)
endif()

if(AXISMAP_INSTALL AND NOT SKBUILD)
  add_subdirectory(cmake)
endif()

if(AXISMAP_TARGET_TESTS)
  enable_testing()
  add_subdirectory(tests/targets)
elseif(AXISMAP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
