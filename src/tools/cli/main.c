#include <locale.h>

#include "tools/cli/commands/command.h"
#include "tools/cli/dispatch.h"
#include "tools/cli/printing/print.h"
#include "tools/cli/signals.h"

int main(int argc, char **argv) {
    axm_signals_ignore_write_failures();
    /* Names in files are UTF-8 whatever the user's locale, and tables need their widths. */
    setlocale(LC_CTYPE, "C.UTF-8");

    axm_error error;
    int exit_status = AXM_EXIT_SUCCESS;
    if (axm_command_run(argc - 1, argv + 1, &exit_status, &error) != AXM_OK) {
        axm_print_failure(&error);
        return AXM_EXIT_ERROR;
    }
    axm_print_notes();
    return exit_status;
}
