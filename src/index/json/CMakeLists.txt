target_sources(axismap_objects PRIVATE json.c)
