/* Runs random loop nests through the runtime and through a slow model, and compares them.
 *
 * The model has no clock, cache or planes. Each access remembers the loop runs and
 * iterations that were active, and each byte remembers its write and all reads since. */
#include "../runtime/runtime.c"

enum { NODES = 40, MOST_DEPTH = 15, MEMORY = 3 * PAGE_BYTES, MOST_EVENTS = 6000, MOST_SITES = 2 * NODES + 2 };

typedef enum { LOOP, READ, WRITE, BIRTH, RECUR } Kind;

typedef struct {
    Kind kind;
    int children, trips;            /* of a loop: the nodes that follow it */
    int base, stride, spread, size; /* of an access */
} Node;

typedef struct {
    int site, depth;
    struct { int loop, run, iteration; } active[MOST_DEPTH + 1];
} Event;

typedef struct Read {
    const Event *event;
    struct Read *earlier;
} Read;

static _Alignas(PAGE_BYTES) char memory[MEMORY];
static Node nodes[NODES];
static uint64_t random_state;

static Event position, events[MOST_EVENTS];
static int event_count, runs, recursion;
static const Event *last_write[MEMORY];
static Read *reads[MEMORY], *read_pool;
static size_t reads_used;
static bool expected[WAW + 1][MOST_SITES][MOST_SITES][MOST_SITES]; /* type, source, sink, carrier */
static bool too_deep;

static int pick(int count)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int)((random_state >> 33) % (uint64_t)count);
}

/* Sites: the function, a loop for each node, one call, an access for each node. */
static int loop_site(int node) { return 1 + node; }
static int access_site(int node) { return NODES + 2 + node; }

static void generate(int from, int to, int loop_chance)
{
    static const int sizes[] = {1, 2, 4, 4, 8, 8, 3, 24, 2 * PAGE_BYTES};
    for (int i = from; i < to; i += 1 + nodes[i].children) {
        int size = sizes[pick(pick(40) ? 8 : 9)];
        nodes[i] = (Node){pick(12) ? READ + pick(2) : pick(4) ? BIRTH : RECUR, 0, 0,
                          pick(6) * (pick(5) ? size : 1), (pick(4) - 1) * size, 1 + (pick(4) ? 0 : pick(5)), size};
        if (pick(100) < loop_chance && to - i > 1) {
            nodes[i].kind = LOOP;
            nodes[i].children = loop_chance > 50 ? to - i - 1 - pick(2) : 1 + pick(to - i - 1);
            nodes[i].trips = loop_chance > 50 ? 2 : 5;
            generate(i + 1, i + 1 + nodes[i].children, loop_chance);
        }
    }
}

/* The outermost loop run in which both events lie, but in different iterations. */
static int carrier_of(const Event *source)
{
    for (int i = 0; source && i < source->depth && i < position.depth; i++) {
        if (source->active[i].run != position.active[i].run)
            break;
        if (source->active[i].iteration != position.active[i].iteration)
            return position.active[i].loop;
    }
    return 0;
}

static void model_byte(Kind kind, int at, const Event *event)
{
    const Event *write = last_write[at];
    if (kind != BIRTH)
        expected[kind == READ ? RAW : WAW][write ? write->site : 0][event->site][carrier_of(write)] = true;
    if (kind == READ) {
        read_pool[reads_used] = (Read){event, reads[at]};
        reads[at] = &read_pool[reads_used++];
        return;
    }
    /* Every earlier read may make a loop carry the WAR; it is reported at the last read. */
    for (const Read *read = reads[at]; read && kind == WRITE; read = read->earlier)
        if (read == reads[at] || carrier_of(read->event))
            expected[WAR][reads[at]->event->site][event->site][carrier_of(read->event)] = true;
    last_write[at] = event;
    reads[at] = NULL;
}

static void access_memory(Site *context, int node)
{
    const Node *n = &nodes[node];
    int iteration = position.depth ? position.active[position.depth - 1].iteration : 0;
    int at = n->size > PAGE_BYTES ? pick(2) * pick(64) : PAGE_BYTES - 24 + n->base + n->stride * iteration + n->size * pick(n->spread);
    Event *event = &events[event_count++];
    *event = position;
    event->site = access_site(node);
    for (int i = 0; i < n->size; i++)
        model_byte(n->kind, at + i, event);

    static void (*const scalar[][9])(Site *, const void *) = {
        [READ] = {[1] = __lathe_read1, [2] = __lathe_read2, [4] = __lathe_read4, [8] = __lathe_read8},
        [WRITE] = {[1] = __lathe_write1, [2] = __lathe_write2, [4] = __lathe_write4, [8] = __lathe_write8}};
    Site *site = context + event->site;
    if (n->kind == BIRTH)
        __lathe_local(site, memory + at, n->size, pick(2) << pick(4));
    else if (n->size <= 8 && scalar[n->kind][n->size])
        scalar[n->kind][n->size](site, memory + at);
    else
        (n->kind == READ ? __lathe_read : __lathe_write)(site, memory + at, n->size);
}

static void call(Function *function);

static void execute(Function *function, Site *context, int from, int to)
{
    for (int i = from; i < to && event_count < MOST_EVENTS; i += 1 + nodes[i].children) {
        if (nodes[i].kind == RECUR && recursion < 3 && pick(3) == 0) {
            __lathe_caller = context + NODES + 1;
            call(function);
        } else if (nodes[i].kind == LOOP && position.depth < MOST_DEPTH) {
            int level = position.depth++;
            too_deep |= position.depth > LEVEL_BITS;
            position.active[level].loop = loop_site(i);
            position.active[level].run = ++runs;
            __lathe_loop_start(context + loop_site(i));
            for (int trip = 0, trips = 1 + pick(nodes[i].trips); trip < trips; trip++) {
                position.active[level].iteration = trip;
                execute(function, context, i + 1, i + 1 + nodes[i].children);
                __lathe_loop_next(context + loop_site(i));
            }
            __lathe_loop_finish(context + loop_site(i));
            position.depth--;
        } else if (nodes[i].kind != LOOP && nodes[i].kind != RECUR) {
            access_memory(context, i);
        }
    }
}

static SiteId first_site;

static void call(Function *function)
{
    uint32_t depth = __lathe_depth;
    Site *context = __lathe_enter(function);
    first_site = site_id(context);
    recursion++;
    execute(function, context, 0, NODES);
    recursion--;
    __lathe_unwind(depth);
}

static int local_site(uint64_t id) { return id >= first_site ? (int)(id - first_site) : 0; }

/* Returns how many dependencies both found, or -1. */
static int compare(int seed)
{
    static bool recorded[WAW + 1][MOST_SITES][MOST_SITES][MOST_SITES];
    memset(recorded, 0, sizeof recorded);
    for (size_t i = 0; i < dependencies.capacity; i++) {
        const Entry *e = &dependencies.entries[i];
        if (e->first)
            recorded[(uint32_t)e->second][local_site((uint32_t)e->first)][local_site(e->first >> 32)][local_site(e->second >> 32)] = true;
    }
    int agreed = 0;
    for (int type = RAW; type <= WAW; type++)
        for (int source = 0; source < MOST_SITES; source++)
            for (int sink = access_site(0); sink < MOST_SITES; sink++)
                for (int carrier = 0; carrier <= NODES; carrier++) {
                    bool want = expected[type][source][sink][carrier], got = recorded[type][source][sink][carrier];
                    agreed += want;
                    /* Loops past the last level bit may be blamed for each other's WARs, but none is lost. */
                    if (want != got && !(got && type == WAR && too_deep)) {
                        printf("seed %d: type %d from site %d to %d, carried by %d, is %s\n", seed, type, source, sink,
                               carrier, want ? "missing" : "invented");
                        return -1;
                    }
                }
    return agreed;
}

int main(int argc, char **argv)
{
    int seeds = argc > 1 ? atoi(argv[1]) : 1, deep = 0;
    long total = 0;
    read_pool = reserve((size_t)MOST_EVENTS * MEMORY * sizeof *read_pool);
    Function *functions = calloc(seeds, sizeof *functions);
    for (int seed = 0; seed < seeds; seed++) {
        random_state = seed;
        generate(0, NODES, seed % 8 ? 25 : 60);
        event_count = reads_used = too_deep = 0;
        memset(last_write, 0, sizeof last_write);
        memset(reads, 0, sizeof reads);
        memset(expected, 0, sizeof expected);
        if (seed > 0) {
            memset(dependencies.entries, 0, dependencies.capacity * sizeof(Entry));
            dependencies.used = 0;
            __lathe_local(sites, memory, MEMORY, 0);
        }
        functions[seed] = (Function){.loops = NODES, .calls = 1, .sites = MOST_SITES, .is_user = 1};
        __lathe_caller = &no_caller;
        call(&functions[seed]);
        int agreed = compare(seed);
        if (agreed < 0)
            return 1;
        total += agreed;
        deep += too_deep;
    }
    printf("%d nests agree on %ld dependencies; %d are deeper than the level bits\n", seeds, total, deep);
    return total == 0 || deep == 0;
}
