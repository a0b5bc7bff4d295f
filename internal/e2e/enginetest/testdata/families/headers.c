/* Loop headers that OpenMP accepts, and those that it does not. */
#include <stdio.h>
#include <string.h>

#define N 256
#define EACH_CELL(r, c) for (int r = 0; r < 16; r++) for (int c = 0; c < 16; c++)

static int out[N + 2], limits[2] = {3, N}, ticket;
static char text[N];
enum colour { RED, GREEN, BLUE, COLOURS };

static int count(void) { return N; }
static int next_ticket(void) { return ticket++; }

static void accepted(int n, int step)
{
    for (int i = n - 1; i >= 0; --i) out[i] += i; // expect: parallel
    for (int i = 0; n > i; i = 2 + i) out[i] += i; // expect: parallel
    for (int i = 0; i <= n; i += step) out[i] += i; // expect: parallel
    for (int i = n; i > 0; i -= step) out[i] += i; // expect: parallel
    for (unsigned char i = 0; i < 200; i++) out[i] += i; // expect: parallel
    for (size_t i = n; i != 0; i--) out[i] += 1; // expect: parallel
    for (int i = limits[0]; i < count() / 2 + 1; i++) out[i] += i; // expect: parallel
    for (int i = 0; i < (n < 99 ? n : 99); i++) out[i] += i; // expect: parallel
    for (size_t i = 0; i < strlen(text); i++) out[i] += text[i]; // expect: parallel
    for (int *p = out + n; p > out; p -= 2) *p += 1; // expect: parallel
    EACH_CELL(r, c) out[r * 16 + c] += r; // expect: parallel
}

static void refused(int n)
{
    int i = 0, j;
    for (; i < n; i++) out[i] += i; // expect: sequential first
    for (i = 0, j = n; i < n; i++, j--) out[i] += j; // expect: sequential increment
    for (int k = 1; k < n; k *= 2) out[k] += k; // expect: sequential step
    for (int k = 1; k < n; k += k) out[k] += k; // expect: sequential step
    for (int k = 0; k * k < n; k++) out[k] += k; // expect: sequential condition
    for (int k = 0; k < n - k; k++) out[k] += k; // expect: sequential condition
    for (int k = 0; k < n && text[k]; k++) out[k] += k; // expect: sequential condition
    for (int k = 0; k < 10.5; k++) out[k] += k; // expect: sequential condition
    for (int k = 0; k != n; k += 2) out[k] += k; // expect: sequential step
    for (unsigned k = n - 1; k < (unsigned)n; k--) out[k] += 1; // expect: sequential wrapping
    for (int k = n; k-- > 0;) out[k] += k; // expect: sequential increment|k
    for (int k = 0; k < n; k++) { out[k] += k; if (text[k] == '!') k++; } // expect: sequential k
    for (float x = 0; x < 9; x++) out[(int)x] += 1; // expect: sequential x
    for (enum colour c = RED; c < COLOURS; c++) out[c] += 1; // expect: either
    for (int k = next_ticket(); k < n; k++) out[k] += k; // expect: sequential header
    for (int k = out[0] % 2; k < n; k++) out[k] += 1; // expect: sequential out
    for (int k = 0; k < limits[1]; k++) { out[k] += 1; if (k == 9) limits[1] = 99; } // expect: sequential limits
    i = 0;
    do out[i] += i; while (++i < n); // expect: sequential while
#pragma omp parallel for
    for (int k = 0; k < n; k++) out[k] += k; // expect: sequential OpenMP
}

int main(void)
{
    memset(text, 'a', 99);
    accepted(N, 3);
    refused(N);
    unsigned h = 0;
    for (int i = 0; i < N; i++)
        h = h * 31 + (unsigned)out[i];
    printf("%u\n", h);
    return 0;
}
