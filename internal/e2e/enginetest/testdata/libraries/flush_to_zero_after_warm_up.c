/* Audio code switches denormals off before it processes, but after a first run of the same routine. */
#include <stdio.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#define FLUSH_TO_ZERO() _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON)
#else
#define FLUSH_TO_ZERO() __asm__ volatile("msr fpcr, %0" : : "r"(1UL << 24))
#endif
#define N 3000
static float tail[N];
static void fade(float gain) {
    for (int i = 0; i < N; i++) tail[i] *= gain; // expect: sequential _mm_setcsr|ldmxcsr|rounding
}
int main(void) {
    for (int i = 0; i < N; i++) tail[i] = 1e-30f;
    fade(0.5f);
    FLUSH_TO_ZERO();
    fade(1e-10f);
    int silent = 0;
    for (int i = 0; i < N; i++) silent += tail[i] == 0;
    printf("%d silent\n", silent);
    return 0;
}
