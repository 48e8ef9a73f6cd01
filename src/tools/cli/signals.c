#include "tools/cli/signals.h"

#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "support/arithmetic.h"

/* Each ends a program by default, and can be caught. So do the real-time signals. */
static const int ending_signals[] = {
    SIGABRT,   SIGALRM, SIGBUS,  SIGFPE,  SIGHUP,  SIGILL,  SIGINT,    SIGPROF, SIGQUIT,
    SIGSEGV,   SIGSYS,  SIGTERM, SIGTRAP, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU,
#ifdef SIGPOLL
    SIGPOLL,
#endif
#ifdef SIGPWR
    SIGPWR,
#endif
#ifdef SIGSTKFLT
    SIGSTKFLT,
#endif
};

/* What a signal must remove, up to a NULL. */
static const char *const *volatile unfinished;

static void remove_and_end(int signal_number) {
    for (const char *const *path = unfinished; path != NULL && *path != NULL; path++) {
        if (unlink(*path) != 0) {
            rmdir(*path);
        }
    }
    /* The parent should see which signal it was. SA_RESETHAND would let a second signal end the
     * program before the file is removed. */
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static sigset_t ending_set(void) {
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < AXM_COUNT_OF(ending_signals); i++) {
        sigaddset(&set, ending_signals[i]);
    }
#ifdef SIGRTMIN
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) {
        sigaddset(&set, number);
    }
#endif
    return set;
}

/* A signal that the parent has chosen to ignore, as nohup does, stays ignored. */
static void catch_signals(void) {
    struct sigaction action = {.sa_mask = ending_set()};
    action.sa_handler = remove_and_end;
    for (int number = 1; number < (int)sizeof(sigset_t) * CHAR_BIT; number++) {
        struct sigaction earlier;
        if (sigismember(&action.sa_mask, number) == 1 && sigaction(number, NULL, &earlier) == 0 &&
            earlier.sa_handler == SIG_DFL) {
            sigaction(number, &action, NULL);
        }
    }
}

static void hold_signals(bool hold) {
    static sigset_t earlier;
    const sigset_t set = ending_set();
    if (hold) {
        catch_signals();
        pthread_sigmask(SIG_BLOCK, &set, &earlier);
    } else {
        pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    }
}

static void remove_on_signal(const char *const *paths) {
    unfinished = paths;
}

void axm_signals_ignore_write_failures(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

const axm_output_host axm_signals_output_host = {hold_signals, remove_on_signal};
