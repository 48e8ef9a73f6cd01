find_package(Threads REQUIRED GLOBAL)
target_sources(axismap_objects PRIVATE thread_pool.c)
axismap_link(Threads::Threads)
