/* A helper that hands its arguments to vsnprintf reads them, although no hook sees it. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#define N 50
static char names[N][16], lines[N][48], chain[N][48];
static void format(char *to, size_t size, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(to, size, pattern, arguments);
    va_end(arguments);
}
int main(void) {
    for (int i = 0; i < N; i++) format(names[i], sizeof names[i], "n%d", i); // expect: parallel
    for (int i = 0; i < N; i++) format(lines[i], sizeof lines[i], "<%s>", names[N - 1 - i]); // expect: parallel
    for (int i = 1; i < N; i++) format(chain[i], sizeof chain[i], "%d%.9s", i, chain[i - 1]); // expect: sequential chain
    int length = 0;
    for (int i = 0; i < N; i++) format(lines[i], sizeof lines[i], "%d%n", i, &length); // expect: sequential length
    printf("%s %s %d\n", lines[7], chain[N - 1], length);
    return 0;
}
