/* Linked structures, long chains of calls, and what a run cannot show. */
#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

struct node { int value; struct node *next; };
struct list { struct node *head; int length; };
static struct { int hits, misses; } stats;
static int *buffer, errors, comparisons;
static const char *const words[] = {"none", "one"};

static void push(struct list *list, int value) // effects: writes=list reads=list
{
    struct node *node = malloc(sizeof *node);
    node->value = value;
    node->next = list->head;
    list->head = node;
    list->length++;
}

static int sum(const struct node *node) { return node ? node->value + sum(node->next) : 0; } // effects: reads=node
static void negate(struct list *list) { for (struct node *n = list->head; n; n = n->next) n->value = -n->value; } // effects: writes=list reads=list
static void release(struct list *list) { while (list->head) { struct node *n = list->head; list->head = n->next; free(n); } } // effects: writes=list reads=list
static int scratch_list(int n) { struct list own = {0}; for (int i = 0; i < n; i++) push(&own, i); int s = sum(own.head); release(&own); return s; } // effects: pure
static int *make(int n) { int *block = malloc(n * sizeof *block); block[0] = n; return block; } // effects: writes=block
static int borrow(int n) { int *mine = make(n); int first = mine[0]; free(mine); return first; } // effects: pure
static void set_up(void) { buffer = make(4); } // effects: writes=buffer
static void poke(void) { buffer[1] = 2; } // effects: writes=buffer reads=buffer
static void hit(void) { stats.hits++; } // effects: writes=stats reads=stats

static void level7(int *g) { *g = 7; hit(); }
static void level6(int *f) { level7(f); }
static void level5(int *e) { level6(e + 1); }
static void level4(int *d) { level5(d); }
static void level3(int *c) { level4(c); }
static void level2(int *b) { level3(b); }
static void level1(int *a) { level2(a); } // effects: writes=a,stats reads=stats

static void fill_down(int *slots, int n) // effects: writes=slots
{
    int mine[2];
    slots[0] = n;
    for (int i = 0; i < 2 && n > 0; i++)
        fill_down(mine, n - 1);
}

static int ascending(const void *a, const void *b) { comparisons++; return *(const int *)a - *(const int *)b; }
static void sort(int *values, int n) { qsort(values, n, sizeof *values, ascending); } // effects: writes=comparisons,values reads=comparisons,values
static void swap(int *x, int *y) { int t = *x; *x = *y; *y = t; } // effects: writes=x,y reads=x,y
static int width(int n) { char text[16]; snprintf(text, sizeof text, "%d%s", n, words[1]); return (int)strlen(text) + !!isdigit(text[0]); } // effects: constants=words
static int add_all(int n, ...) { va_list all; va_start(all, n); int s = 0; while (n--) s += va_arg(all, int); va_end(all); return s; } // effects: pure
static double length(double x, double y) { return sqrt(x * x + y * y); } // effects: pure
static void parse(const char *text, int *number) { sscanf(text, "%d", number); } // effects: writes=number reads=text
static int checked(int x) { if (x < 0) errors++; return x; } // effects: may-write=errors
static int roll(void) { return rand() % 6; } // effects: undecided
static void identify(struct utsname *system) { uname(system); } // effects: unknown=system
int never(int x) { return x; } // effects: undecided

int main(void)
{
    struct list list = {0};
    struct utsname system;
    int v[3] = {3, 1, 2};
    push(&list, 1);
    push(&list, 2);
    negate(&list);
    printf("%d\n", sum(list.head) + scratch_list(3) + borrow(2) + width(5) + checked(1) + (int)length(3, 4) + roll() + add_all(2, 3, 4));
    release(&list);
    set_up();
    poke();
    level1(v);
    fill_down(v, 3);
    sort(v, 3);
    swap(v, v + 1);
    parse("12", v);
    identify(&system);
    return 0;
}
