// Locals whose accesses may settle, beside some that only look so. The first lives are the least telling.
#include <csetjmp>
#include <cstring>
#include <list>

namespace {

struct Pair {
  long a = 0, b = 0;
  Pair &operator+=(const Pair &o) { return a += o.a, b += o.b, *this; }
  long sum() const { return a + b; }
};
struct Wide { long v[5]; };

Pair shared, *kept;
std::jmp_buf again;

Pair twice(const Pair &p) { return {2 * p.a, 2 * p.b}; }
long part(const Pair &p, int n) { return n > 2 ? p.a : p.b; }
long pick(Wide w, int n) { return w.v[0] + w.v[n % 5]; }
void step(Pair &p) { p.a = p.b + 1; }
void setLate(Pair &p, int n) { if (n == 4) p.a = 7; }
void keep(Pair &p) { kept = &p; }
void failEarly(int n) { if (n < 2) throw n; }
const Pair &either(const Pair &x, const Pair &y, int n) { return n > 3 ? y : x; }
long descend(const Pair &p, int n) { return n ? p.a + descend(shared, n - 1) : p.b; }

long straight(int n) {
  Pair p = twice(shared), q;
  (q += p) += shared;
  shared.a = q.sum() % 7;
  Wide w = {{1, 2, 3, 4, n}};
  return pick(w, n) + twice(q).sum();
}

long branching(int n) {
  Pair readLate = twice(shared), writtenLate, escaping, chosen, recurring;
  long slots[4] = {0};
  slots[n % 4] = n;
  setLate(writtenLate, n);
  keep(escaping);
  if (n > 3) kept->b = n;
  return part(readLate, n) + writtenLate.sum() + escaping.sum() + slots[2] + either(chosen, shared, n).a + descend(recurring, n);
}

long interrupted(int n) {
  Pair p;
  step(p);
  failEarly(n);
  step(p);
  return p.sum();
}

long looping(int n, const std::list<Pair> &all) {
  long total = 0;
  for (const Pair &item : all) {
    total += descend(item, 1);
    if (n < 3) break;
  }
  Pair always;
  for (int i = 0; i < n; i++) step(always), total += part(shared, i); // logged
  Pair sometimes;
  for (int i = 0; i < n; i++)
    if (descend(shared, 0) + i > 4) step(sometimes);
  Pair afterwards;
  for (int i = 0; i < n; i++) step(afterwards); // logged
  for (int i = 0; i < 3 * n; i++) total += twice(shared).sum(); // logged
  return n == 6 ? afterwards.a : total;
}

void leap(int n, int i) { if (n == 6 && i == 1) std::longjmp(again, 1); }

void jumping(int n) {
  Pair p;
  for (volatile int i = 0; i < n; i++) {
    bool isFirst = setjmp(again) == 0;
    step(p);
    if (isFirst) leap(n, i);
  }
}

} // namespace

long settling() {
  long total = 0;
  std::list<Pair> all;
  for (int n = 0; n < 8; n++) {
    total += straight(n) + branching(n) + looping(n, all);
    all.push_back(shared);
    jumping(n);
    try {
      total += interrupted(n);
    } catch (int) {
    }
  }
  return total;
}
