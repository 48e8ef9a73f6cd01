axismap_test(huge LIBRARIES axismap::core_static)
axismap_test(layouts LIBRARIES axismap::core_static)
axismap_test(spec LIBRARIES axismap::core_static axismap_failing_allocator)
