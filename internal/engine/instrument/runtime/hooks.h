/* The hooks that the rewriter calls. */
#ifndef LATHE_HOOKS_H
#define LATHE_HOOKS_H

#include "base.h"

#include <wchar.h>

typedef struct Body Body;
typedef struct Log Log;

/* Set before each call, to the calling site. */
extern PER_THREAD Site *__lathe_caller;
/* The index of the top span: two for each active loop and recursive call. */
extern PER_THREAD uint32_t __lathe_depth;

/* Returns the function's sites in the current calling context. The rewriter inlines
 * the case that the calling site's last callee was the same. */
Site *__lathe_enter(Function *function);
/* Closes the loops and recursive calls above a depth. */
void __lathe_unwind(uint32_t depth);

void __lathe_loop_start(Site *loop);
void __lathe_loop_next(Site *loop);
/* The loop ended through its own condition. */
void __lathe_loop_finish(Site *loop);

/* An innermost loop may log its steps instead. These take the place of loop_start and loop_next,
 * and log_end comes before the loop is closed. rows counts the whole iterations since the log was
 * last full, and tail the columns that the one under way has passed. */
Log *__lathe_log_start(Site *loop, Body *body, Site *context);
void __lathe_log_full(Log *log, size_t rows);
void __lathe_log_end(Log *log, size_t rows, uint32_t tail);

void __lathe_read1(Site *site, const void *address);
void __lathe_read2(Site *site, const void *address);
void __lathe_read4(Site *site, const void *address);
void __lathe_read8(Site *site, const void *address);
void __lathe_write1(Site *site, const void *address);
void __lathe_write2(Site *site, const void *address);
void __lathe_write4(Site *site, const void *address);
void __lathe_write8(Site *site, const void *address);
/* These ignore a null address, which many library calls accept. is_text hints that the
 * size varies, so that ends within a word are likely to lie between chars. */
void __lathe_read(Site *site, const void *address, size_t size, uint32_t is_text);
void __lathe_write(Site *site, const void *address, size_t size, uint32_t is_text);
/* The size of a string with its terminator, at most limit. */
size_t __lathe_string_size(const char *text, size_t limit);
/* The same for wide characters, counted in those. */
size_t __lathe_wide_size(const wchar_t *text, size_t limit);
const char *__lathe_string_end(const char *text);
/* A library wrote a block, which it allocated unseen unless it is the old one. */
void __lathe_refill(Site *site, const void *address, size_t size, const void *old);

/* A local begins its life; grain is the size of its elements. */
void __lathe_local(Site *site, const void *address, size_t size, uint32_t grain);
void __lathe_allocate(Site *site, const void *address, size_t size);
void __lathe_free(Site *site, const void *address);

/* The rest is for builds that can pause; see budget.h. Loop headers use up fuel, and ask when it
 * is gone or their depth is below the watched one. The answer is how many iterations to skip. */
extern PER_THREAD bool __lathe_paused;
extern PER_THREAD int64_t __lathe_fuel;
extern PER_THREAD uint32_t __lathe_watched;
uint64_t __lathe_consider(Site *site, Site *context);
/* Code with hooks runs again. left is how many of those iterations were not made. */
void __lathe_resume(Site *context, uint64_t left);
void __lathe_allocate_unseen(const void *address, size_t size);

/* The process is about to end or exec without running destructors. */
void __lathe_flush(void);

#endif
