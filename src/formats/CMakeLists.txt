# Private to the command, and so not installed.
add_library(axismap_formats STATIC
  arrow.c
  arrow_write.c
  flat.c
  format.c
  input.c
  npy.c
  npy_header.c
  output.c
  raw.c
  reader.c
  safetensors.c
  safetensors_write.c)
axismap_posix_code(axismap_formats)
target_link_libraries(axismap_formats PUBLIC axismap::axismap_static cjson)
