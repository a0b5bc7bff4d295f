// On arm64 these structs are passed as integers.
#include <algorithm>
#include <cstdio>
int in[64];
struct Two { int *p; int *q; };
static void put(Two t, int v) { if (v < 0) *t.p = v; else *t.q = v; }
int main() {
  int hits = 0, out[64];
  for (int i = 0; i < 64; i++) std::for_each(in, in + 3, [&](int x) { if (x < 0) hits = i; }); // expect: sequential hits
  for (int i = 0; i < 64; i++) put(Two{&hits, &out[i]}, in[i]); // expect: sequential hits|out
  printf("%d %d\n", hits, out[3]);
}
