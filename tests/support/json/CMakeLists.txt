axismap_test(json LIBRARIES axismap::axismap_static)
