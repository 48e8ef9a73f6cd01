# All of the command but main(), so that tests can call it.
add_library(axismap_commands STATIC
  commands/access.c
  commands/convert.c
  commands/detect.c
  commands/diff.c
  commands/diff_files.c
  commands/diff_pairs.c
  commands/emit.c
  commands/explain.c
  commands/index.c
  commands/info.c
  commands/presets.c
  commands/weights.c
  dispatch.c
  pair.c
  options/options.c
  options/values.c
  printing/code.c
  printing/detection.c
  printing/difference.c
  printing/notes.c
  printing/picture.c
  printing/print.c
  printing/progress.c
  signals.c
  source.c)
axismap_posix_code(axismap_commands)
target_link_libraries(axismap_commands PUBLIC axismap::axismap_static cjson)

add_executable(axismap_cli main.c)
axismap_posix_code(axismap_cli)
target_link_libraries(axismap_cli PRIVATE axismap_commands)
set_target_properties(axismap_cli PROPERTIES
  OUTPUT_NAME axismap RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
