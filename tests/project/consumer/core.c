/* One plan, from C, with nothing but the core. */
#include <stdio.h>

#include <axismap/plan.h>

int main(void) {
    const char pixels[] = "RGBrgb";
    char planes[sizeof pixels] = "";
    const axm_plan_spec spec = {
        .size = sizeof spec, .from = "WC", .to = "CW", .dtype = AXM_U8, .shape = {2, {2, 3}}};
    axm_plan *plan = NULL;
    axm_error error;
    const bool failed = axm_plan_create(&plan, &spec, &error) != AXM_OK ||
                        axm_plan_run(plan, pixels, 6, planes, 6, NULL, &error) != AXM_OK;
    axm_plan_destroy(plan);
    puts(failed ? error.message : planes);
    return failed;
}
