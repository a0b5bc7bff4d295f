/* Calls after a loop whose reads the run cannot show. The last value must survive. */
#include <stdio.h>
#include <string.h>
#include <time.h>
static long out[100];
static char label[32];
static void show(const char *format) { printf(format, label); }
int main(int argc, char **argv) {
    char name[32] = "", other[32] = "", shared[32] = "kept";
    const char *format = argc > 5 ? argv[5] : "%s\n";
    for (int i = 0; i < 100; i++) { // expect: sequential name
        snprintf(name, sizeof name, "item %d", i);
        out[i] = strlen(name);
    }
    printf(format, name);
    for (int i = 0; i < 100; i++) { // expect: sequential other
        snprintf(other, sizeof other, "item %d", i);
        out[i] += strlen(other);
    }
    printf("%2$s %1$d\n", 1, other);
    for (int i = 0; i < 100; i++) { // expect: sequential label
        snprintf(label, sizeof label, "item %d", i);
        out[i] += strlen(label);
    }
    show(format);
    struct tm day = {0};
    for (int i = 0; i < 100; i++) { // expect: parallel firstprivate(day) lastprivate(day)
        day = (struct tm){.tm_mday = 1 + i % 28, .tm_year = 100};
        out[i] += day.tm_mday;
    }
    fputs(asctime(&day), stdout);
    for (int i = 0; i < 100; i++) { // expect: sequential shared
        char text[64];
        out[i] += snprintf(text, sizeof text, format, shared);
    }
    printf("%ld\n", out[99]);
    return 0;
}
