#define _GNU_SOURCE
#include <locale.h>
#include <stdio.h>
#include <wctype.h>
static int out[400];
int main(void) {
    uselocale(newlocale(LC_ALL_MASK, "C.UTF-8", (locale_t)0));
    for (int i = 0; i < 400; i++) out[i] = iswalpha(i) != 0; // expect: sequential uselocale
    for (int i = 0; i < 400; i++) out[i] += i; // expect: parallel
    printf("%d\n", out[233]);
    return 0;
}
