# Windows has no hidden symbols, so the DLL gets a list of what the headers mark with AXM_API. With
# dllexport in its place, a program that links the static library would export all of that too.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/axismap/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(names)
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REPLACE ";" "(" text "${text}") # so that an object's declaration ends as a function's name
  string(REGEX MATCHALL "\nAXM_API[^([]+" declarations "${text}")
  list(TRANSFORM declarations REPLACE "^.*[ *\n]" "")
  list(APPEND names ${declarations})
endforeach()

set(script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${script} CONTENT "{ global: @names@; local: *; };\n" @ONLY)
target_link_options(axismap_core PRIVATE LINKER:--version-script=${script})
set_target_properties(axismap_core PROPERTIES LINK_DEPENDS ${script})
