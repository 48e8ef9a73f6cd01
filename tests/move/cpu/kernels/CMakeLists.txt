axismap_test(convert LIBRARIES axismap::core_static)
