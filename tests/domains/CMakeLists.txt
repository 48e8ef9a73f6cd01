axismap_test(preset LIBRARIES axismap::core_static)
