/* The reentrant functions are safe on an iteration's own data, and their reads and writes are seen on shared data. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#define N 30
static long out[N];
static int compare(const void *a, const void *b, void *sign) { return *(int *)sign * (*(const int *)a - *(const int *)b); }
static int compare_counting(const void *a, const void *b, void *calls) { return ++*(int *)calls, *(const int *)a - *(const int *)b; }
int main(void) {
    static int rows[N][4];
    int sign = -1, calls = 0;
    for (int i = 0; i < N; i++) { // expect: parallel
        char *text, *rest, *field, day[32];
        if (asprintf(&text, "%d;%d;", i, i * i) < 0) abort();
        for (rest = text; (field = strsep(&rest, ";"));) out[i] += atoi(field);
        free(text);
        time_t when = i * 86400L;
        struct tm parts;
        strftime(day, sizeof day, "%Y", localtime_r(&when, &parts));
        wchar_t wide[32];
        mbstowcs(wide, day, 32);
        out[i] += wcslen(wide) + (timegm(gmtime_r(&when, &parts)) == when);
        for (int k = 0; k < 4; k++) rows[i][k] = (i + 3) * k % 5;
        qsort_r(rows[i], 4, sizeof(int), compare, &sign);
    }
    for (int i = 0; i < N; i++) qsort_r(rows[i], 4, sizeof(int), compare_counting, &calls); // expect: sequential calls
    char list[] = "1,2,3,4,5,6,7,8", again[] = "1,2,3,4", *position, *cursor = again;
    strtok_r(list, ",", &position);
    for (int i = 0; i < 5; i++) out[i] += atoi(strtok_r(NULL, ",", &position)); // expect: sequential position
    for (int i = 0; i < 4; i++) out[i] += atoi(strsep(&cursor, ",")); // expect: sequential cursor
    printf("%ld %ld %d %d\n", out[2], out[N - 1], rows[4][0], calls > 0);
    return 0;
}
