/* The first pass of a call collects what the hooks report, and compares that with the bytes that changed.
 * In the second, each buffer ends at a guard page where the reports ended, and is read-only unless they had a write. */
#define _GNU_SOURCE
#include "guard.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, SIZE = 1024, BUFFERS = 8 };

static struct { char *at, before[SIZE], written[SIZE]; size_t extent; int is_written; } buffers[BUFFERS];
static int pass, used;
static const char *current;

static void fail(const char *problem) {
    fprintf(stderr, "%s %s\n", current, problem);
    _exit(1);
}

static void fault(int signal) { fail(signal == SIGSEGV ? "touches more than its model says" : "crashed"); }

static void report(const char *address, long size, int is_write) {
    for (int i = 0; pass == 1 && i < used && size > 0; i++) {
        long offset = address - buffers[i].at;
        if (offset < 0 || offset >= SIZE) continue;
        if (offset + size > SIZE) fail("is reported with too many bytes");
        if ((size_t)(offset + size) > buffers[i].extent) buffers[i].extent = offset + size;
        if (is_write) memset(buffers[i].written + offset, buffers[i].is_written = 1, size);
    }
}

void __wrap___lathe_read(void *site, const char *address, long size, int is_text) { report(address, size, 0); }
void __wrap___lathe_write(void *site, const char *address, long size, int is_text) { report(address, size, 1); }

void *buffer(const void *contents, unsigned long size) {
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int i = used++;
    if (pass == 1) {
        memset(&buffers[i], 0, sizeof buffers[i]);
        memcpy(buffers[i].before, contents, size);
        return buffers[i].at = memcpy(pages, contents, size);
    }
    char *at = memcpy(pages + PAGE - buffers[i].extent, buffers[i].before, buffers[i].extent);
    mprotect(pages, PAGE, buffers[i].is_written ? PROT_READ | PROT_WRITE : PROT_READ);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    return at;
}

int next_pass(const char *call) {
    signal(SIGSEGV, fault);
    for (int i = 0; pass == 1 && i < used; i++)
        for (int k = 0; k < SIZE; k++)
            if (buffers[i].at[k] != buffers[i].before[k] && !buffers[i].written[k]) fail("writes more than its model says");
    current = call;
    used = 0;
    return pass = (pass + 1) % 3;
}
