target_sources(axismap_core_objects PRIVATE depthwise.c feature.c filter.c matrix.c)
target_sources(axismap_core_objects PRIVATE presets.c resolve.c)
