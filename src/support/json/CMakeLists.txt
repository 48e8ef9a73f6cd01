find_package(cJSON REQUIRED GLOBAL)
axismap_link(cjson)
target_sources(axismap_objects PRIVATE json.c utf8.c)
