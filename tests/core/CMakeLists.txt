axismap_test(remap LIBRARIES axismap::core_static)
