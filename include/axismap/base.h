/* What every other header needs: the version, the limits, and how calls fail. */
#ifndef AXISMAP_BASE_H
#define AXISMAP_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AXM_VERSION_MAJOR 2
#define AXM_VERSION_MINOR 0
#define AXM_VERSION_PATCH 0
#define AXM_VERSION_STRING "2.0.0"

/* The most dimensions that a tensor can have. */
#define AXM_MAX_RANK 16

#ifndef AXM_API
#if defined(__GNUC__)
#define AXM_API __attribute__((visibility("default")))
#else
#define AXM_API
#endif
#endif

/* clang-format off */
#ifdef __cplusplus
#define AXM_BEGIN_DECLARATIONS extern "C" {
#define AXM_END_DECLARATIONS }
#else
#define AXM_BEGIN_DECLARATIONS
#define AXM_END_DECLARATIONS
#endif
/* clang-format on */

AXM_BEGIN_DECLARATIONS

/* Zero is success. Later releases may add values, so treat any other as a failure. */
typedef enum axm_status {
    AXM_OK = 0,
    AXM_INVALID = 1,     /* an argument, or the data, is wrong */
    AXM_WRONG_TYPE = 2,  /* an element type that is unknown, or that the call cannot take */
    AXM_LIMIT = 3,       /* past a documented limit, which the message states */
    AXM_UNSUPPORTED = 4, /* valid, but this build or this machine cannot do it */
    AXM_NO_MEMORY = 5,
    AXM_SYSTEM = 6 /* the operating system or a driver refused */
} axm_status;

/*
 * Why a call failed, as one line of text. Calls that can fail take one last; it belongs to the
 * caller, may be NULL, and is written only on failure. The library never aborts, exits or prints.
 *
 * Unless a call says otherwise: its other pointers must not be NULL, it keeps none of them, and a
 * failure leaves nothing to release and its results unspecified.
 */
typedef struct axm_error {
    char message[512];
} axm_error;

/* The version of the library that is linked, which may be later than AXM_VERSION_STRING. */
AXM_API const char *axm_version(void);

AXM_END_DECLARATIONS

#endif
