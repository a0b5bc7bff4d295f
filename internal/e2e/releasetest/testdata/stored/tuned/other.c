int calls;

static int pure(int x) { return 2 * x; }

int twice(int x) {
  calls++;
  return pure(x);
}
