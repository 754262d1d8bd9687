/* Creates the file ready.PID, waits for SIGUSR1, and prints how many arrive within a second.
 * Real-time signals would not merge, but launchers do not pass those on. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    char name[32];
    snprintf(name, sizeof name, "ready.%d", getpid());
    FILE *ready = fopen(name, "w");
    if (!ready || fclose(ready) != 0)
        return 1;
    int count = 0;
    while (TEMP_FAILURE_RETRY(
               sigtimedwait(&signals, NULL, &(struct timespec){count ? 1 : 20, 0})) == SIGUSR1)
        count++;
    printf("signals: %d\n", count);
    return 0;
}
