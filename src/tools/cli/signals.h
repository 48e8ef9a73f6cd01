/* Signals: whatever ends a run, it leaves no half-written file. */
#ifndef AXM_TOOLS_CLI_SIGNALS_H
#define AXM_TOOLS_CLI_SIGNALS_H

#include "tools/formats/output.h"

/* Makes a closed pipe or a full quota a failed write, which is reported and cleaned up. */
void axm_signals_ignore_write_failures(void);

/* For outputs, one at a time, whose temporary files a signal that ends the program removes. */
extern const axm_output_host axm_signals_output_host;

#endif
