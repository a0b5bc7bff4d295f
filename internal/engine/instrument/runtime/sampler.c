/* Linked into a plain build to find its hotspots. On each tick of the process's CPU clock it
 * appends the call stack to a file in LATHE_SAMPLE_DIR, which internal/engine/hotspot reads.
 *
 * A record is 64-bit words: its kind, its length in words, and then
 *   MODULE: the load address, the first and last mapped address, the path padded with zeros
 *   SAMPLE: the nanoseconds since the last one, and addresses from the innermost frame on
 */
#define _GNU_SOURCE // NOLINT: the name is the C library's

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

enum { MODULE = 1, SAMPLE, HEADER_WORDS = 2, MAX_FRAMES = 1000, INTERVAL_NS = 1000000 };

typedef struct {
    uint64_t length;
    uint64_t words[HEADER_WORDS + 1 + MAX_FRAMES];
} Record;

static char path[PATH_MAX];
static uint64_t last_sample;

/* The file is opened anew each time, since the program may close any descriptor. */
static void append(Record *record, uint64_t kind)
{
    record->words[0] = kind;
    record->words[1] = record->length;
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file >= 0) {
        (void)!write(file, record->words, record->length * sizeof(uint64_t));
        close(file);
    }
}

static uint64_t cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return ((uint64_t)time.tv_sec * 1000000000U) + (uint64_t)time.tv_nsec;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *argument)
{
    Record *record = argument;
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    if (record->length == HEADER_WORDS + 1 + MAX_FRAMES)
        return _URC_END_OF_STACK;
    /* A return address lies after its call. */
    record->words[record->length++] = was_interrupted ? address : address - 1;
    return _URC_NO_REASON;
}

static void take_sample(int signal_number)
{
    (void)signal_number;
    int saved_errno = errno;
    Record record;
    uint64_t now = cpu_time();
    record.length = HEADER_WORDS + 1;
    record.words[HEADER_WORDS] = now - __atomic_exchange_n(&last_sample, now, __ATOMIC_RELAXED);
    _Unwind_Backtrace(add_frame, &record);
    append(&record, SAMPLE);
    errno = saved_errno;
}

static int add_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    Record record = {.words = {[HEADER_WORDS] = module->dlpi_addr, UINT64_MAX, 0}};
    uint64_t *range = &record.words[HEADER_WORDS + 1];
    for (int i = 0; i < module->dlpi_phnum; i++) {
        uint64_t start = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
        uint64_t end = start + module->dlpi_phdr[i].p_memsz;
        if (module->dlpi_phdr[i].p_type == PT_LOAD) {
            range[0] = start < range[0] ? start : range[0];
            range[1] = end > range[1] ? end : range[1];
        }
    }
    char *name = (char *)&range[2];
    if (realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", name)) {
        record.length = HEADER_WORDS + 3 + (strlen(name) / sizeof(uint64_t)) + 1;
        append(&record, MODULE);
    }
    return 0;
}

/* Unlike setitimer's, this timer does not outlive an exec, where it would kill the new program. */
static void start_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    struct itimerspec every = {{0, INTERVAL_NS}, {0, INTERVAL_NS}};
    timer_t timer;
    last_sample = cpu_time();
    if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0)
        timer_settime(timer, 0, &every, NULL);
}

__attribute__((constructor(101))) static void start(void)
{
    const char *folder = getenv("LATHE_SAMPLE_DIR");
    if (!folder || snprintf(path, sizeof path, "%s/run-XXXXXX", folder) >= (int)sizeof path)
        return;
    int saved_errno = errno;
    int file = mkstemp(path);
    if (file >= 0) {
        close(file);
        dl_iterate_phdr(add_module, NULL);
        /* The unwinder sets itself up on first use, which must not be in the handler. */
        Record unused = {.length = 0};
        _Unwind_Backtrace(add_frame, &unused);
        struct sigaction action = {.sa_handler = take_sample, .sa_flags = SA_RESTART};
        sigaction(SIGPROF, &action, NULL);
        pthread_atfork(NULL, NULL, start_timer);
        start_timer();
    }
    errno = saved_errno;
}

/* Again, for the libraries that were opened since the start. */
__attribute__((destructor(101))) static void finish(void)
{
    if (*path)
        dl_iterate_phdr(add_module, NULL);
}
