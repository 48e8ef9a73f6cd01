#include <axismap/base.h>

const char *axm_version(void) {
    return AXM_VERSION_STRING;
}
