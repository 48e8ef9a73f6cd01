#include <locale.h>
#include <signal.h>

#include "cli/command.h"
#include "cli/print.h"

int main(int argc, char **argv) {
    /* A closed pipe or a full quota is then a failed write, which is reported and cleaned up. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Names in files are UTF-8 whatever the user's locale, and globs must see their characters. */
    setlocale(LC_CTYPE, "C.UTF-8");

    axm_error error;
    int exit_status = AXM_EXIT_SUCCESS;
    if (axm_command_run(argc - 1, argv + 1, &exit_status, &error) != AXM_OK) {
        axm_print_message("%s", error.message);
        return AXM_EXIT_ERROR;
    }
    return exit_status;
}
