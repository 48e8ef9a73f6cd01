#include <axismap/domain.h>

#include <axismap/layout.h>

#include "layout/checks.h"
#include "support/text.h"

static axm_status check_definition(const axm_domain *domain, axm_error *error) {
    if (domain == NULL || domain->name == NULL || (domain->axes == NULL && domain->rank != 0)) {
        return AXM_FAIL(error, AXM_INVALID, "there is no domain, or it lacks its name or its axes");
    }
    AXM_TRY(axm_rank_check(domain->rank, error));
    uint32_t seen_bits = 0;
    for (int axis = 0; axis < domain->rank; axis++) {
        const char letter = domain->axes[axis].letter;
        if (domain->axes[axis].name == NULL || !axm_is_upper(letter) ||
            (seen_bits >> (letter - 'A') & 1) != 0) {
            return AXM_FAIL(error, AXM_INVALID,
                            "axis %d of the %s domain needs a name and its own upper-case letter",
                            axis, domain->name);
        }
        seen_bits |= 1U << (letter - 'A');
    }
    return AXM_OK;
}

axm_status axm_domain_check(const axm_domain *domain, const axm_permutation *permutation,
                            axm_error *error) {
    AXM_TRY(check_definition(domain, error));
    const axm_status status =
        axm_permutation_check_axes(permutation, domain->rank, domain->axes, error);
    if (status != AXM_OK) {
        axm_error_prefix(error, "invalid %s permutation: ", domain->name);
    }
    return status;
}

axm_status axm_domain_parse(const axm_domain *domain, const char *letters,
                            axm_permutation *permutation, axm_error *error) {
    axm_layout layout;
    AXM_TRY(axm_layout_parse(&layout, letters, error));
    return axm_layout_to_permutation(&layout, domain, permutation, error);
}

axm_status axm_domain_print(const axm_domain *domain, const axm_permutation *permutation,
                            char letters[AXM_MAX_RANK + 1], axm_error *error) {
    AXM_TRY(axm_domain_check(domain, permutation, error));
    for (int axis = 0; axis < domain->rank; axis++) {
        letters[permutation->dimensions[axis]] = domain->axes[axis].letter;
    }
    letters[domain->rank] = '\0';
    return AXM_OK;
}

axm_status axm_layout_from_permutation(axm_layout *layout, const axm_domain *domain,
                                       const axm_permutation *permutation, axm_error *error) {
    char letters[AXM_MAX_RANK + 1];
    AXM_TRY(axm_domain_print(domain, permutation, letters, error));
    return axm_layout_parse(layout, letters, error);
}

axm_status axm_layout_to_permutation(const axm_layout *layout, const axm_domain *domain,
                                     axm_permutation *permutation, axm_error *error) {
    AXM_TRY(check_definition(domain, error));
    axm_permutation identity;
    axm_layout in_order;
    AXM_TRY(axm_permutation_from_list(&identity, NULL, domain->rank, error));
    AXM_TRY(axm_layout_from_permutation(&in_order, domain, &identity, error));
    const axm_status status = axm_layout_transpose(layout, &in_order, permutation, error);
    if (status != AXM_OK) {
        axm_error_prefix(error, "not a %s permutation: ", domain->name);
    }
    return status;
}
