target_sources(axismap_objects PRIVATE
  c_array.c c_data.c c_schema.c column.c dlpack.c lists/declared.c lists/lists.c lists/rows.c
  tensor_array.c tensor_copy.c tensor_encoder.c
  tensor_parse.c tensor_type.c tensor_values.c tensor_views.c value_format.c)
add_subdirectory(ipc)
