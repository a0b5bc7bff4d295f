#undef _FORTIFY_SOURCE
#define _FORTIFY_SOURCE 3
#include <stdio.h>
#include <string.h>
char rows[64][64]; int n = 64, m = 20;
int main(void) {
  char src[64] = "hello";
  for (int i = 0; i < n; i++) { char t[64]; memcpy(t, src, m); rows[i][0] = t[i % 5]; } // expect: parallel
  for (int i = 0; i < n; i++) { char t[64]; snprintf(t, m, "%d", i); rows[i][1] = t[0]; } // expect: parallel
  for (int i = 0; i < n; i++) { char t[64]; memset(t, i, m); rows[i][2] = t[0]; } // expect: parallel
  printf("%d\n", rows[3][0]);
}
