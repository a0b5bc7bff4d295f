/* The resources of the profiled process. */
#ifndef LATHE_RESOURCES_H
#define LATHE_RESOURCES_H

#include "base.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    MIB = 1 << 20,
    /* Linux always leaves this much room for the main stack to grow. */
    STACK_BYTES = 128 * MIB,
    PAGES_PER_MEMORY_CHECK = 64,
};

static uint64_t memory_limit_mib;

/* Half of the machine's memory, or of its container's. */
static uint64_t default_memory_limit_mib(void)
{
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    int file = open("/sys/fs/cgroup/memory.max", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        char text[32] = "";
        (void)!read(file, text, sizeof text - 1);
        uint64_t allowed = strtoull(text, NULL, 10);
        bytes = allowed > 0 && allowed < bytes ? allowed : bytes;
        close(file);
    }
    return bytes / 2 / MIB;
}

static void resources_start(void)
{
    int saved_errno = errno;
    const char *chosen = getenv("LATHE_MEMORY_LIMIT_MIB");
    char *rest = NULL;
    memory_limit_mib = chosen && *chosen ? strtoull(chosen, &rest, 10) : default_memory_limit_mib();
    if (memory_limit_mib == 0 || (rest && *rest))
        fail("LATHE_MEMORY_LIMIT_MIB must be a whole number of MiB, such as 4096");
    /* Hooks make frames larger, and keep tail calls from becoming loops. */
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur < STACK_BYTES) {
        stack.rlim_cur = stack.rlim_max < STACK_BYTES ? stack.rlim_max : STACK_BYTES;
        setrlimit(RLIMIT_STACK, &stack);
    }
    errno = saved_errno;
}

/* Called whenever the shadow grows by a page of the program. */
static void check_memory(void)
{
    static unsigned calls;
    struct rusage usage;
    if (++calls % PAGES_PER_MEMORY_CHECK != 0 || getrusage(RUSAGE_SELF, &usage) != 0)
        return;
#ifdef __APPLE__
    usage.ru_maxrss /= 1024;
#endif
    if ((uint64_t)usage.ru_maxrss / 1024 > memory_limit_mib) {
        char message[200];
        (void)snprintf(message, sizeof message,
                       "error: the profiled program needs more than %llu MiB of memory; profile a "
                       "smaller input, or raise LATHE_MEMORY_LIMIT_MIB",
                       (unsigned long long)memory_limit_mib);
        fail(message);
    }
}

#endif
