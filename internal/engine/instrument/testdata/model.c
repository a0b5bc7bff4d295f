/* Runs random loop nests through the runtime and through a slow model, and compares them.
 *
 * The model has no clock, cache or planes. Each access remembers the loop runs and
 * iterations that were active, and each byte remembers its write and all reads since. */
#include "runtime/runtime.c"

enum { NODES = 40, MOST_DEPTH = 15, MEMORY = 3 * PAGE_BYTES, MOST_EVENTS = 6000, MOST_SITES = 2 * NODES + 2 };

typedef enum { LOOP, READ, WRITE, BIRTH, RECUR } Kind;

typedef struct {
    Kind kind;
    int children, trips;            /* of a loop: the nodes that follow it */
    int base, stride, spread, size; /* of an access */
    bool is_skipped_at_times;
} Node;

typedef struct {
    int site, depth;
    struct { int loop, run, iteration; } active[MOST_DEPTH + 1];
} Event;

typedef struct Read {
    const Event *event;
    struct Read *earlier;
} Read;

static char *memory; /* its second page begins a chunk */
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

static bool has_arrays;
static int array_strides[4];
static int reads_from; /* begins a stretch of nodes that do not write */

static void generate(int from, int to, int loop_chance)
{
    static const int sizes[] = {1, 2, 4, 4, 8, 8, 3, 24, 2 * PAGE_BYTES};
    for (int i = from; i < to; i += 1 + nodes[i].children) {
        int size = sizes[pick(pick(40) ? 8 : 9)];
        nodes[i] = (Node){pick(12) ? READ + pick(2) : pick(4) ? BIRTH : RECUR, 0, 0,
                          pick(6) * (pick(5) ? size : 1), (pick(4) - 1) * size, 1 + (pick(4) ? 0 : pick(5)), size, !pick(10)};
        if (has_arrays) {
            /* Separate arrays, each with its own stride, as most real loops have. */
            int array = pick(4), element = pick(8) ? 8 >> (array / 2) : size;
            nodes[i].size = element > 24 ? 24 : element;
            nodes[i].base = array * 640 + pick(4) * nodes[i].size;
            nodes[i].stride = array_strides[array] * (8 >> (array / 2));
            nodes[i].spread = pick(20) ? 1 : 3;
        }
        if (nodes[i].kind != RECUR && i >= reads_from && i < reads_from + 12)
            nodes[i].kind = READ;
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

/* With a slot, the access is logged there instead of being told to a hook. */
static void access_memory(Site *context, int node, uintptr_t *slot)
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
    if (slot)
        *slot = (uintptr_t)(memory + at);
    else if (n->kind == BIRTH)
        __lathe_local(site, memory + at, n->size, pick(2) << pick(4));
    else if (n->size <= 8 && scalar[n->kind][n->size])
        scalar[n->kind][n->size](site, memory + at);
    else
        (n->kind == READ ? __lathe_read : __lathe_write)(site, memory + at, n->size, pick(2));
}

static Body *bodies[NODES];
static long logged_runs, folded_pages;

/* Returns NULL unless the loop holds accesses only. */
static Body *body_of(int loop)
{
    int count = nodes[loop].children;
    for (int i = loop + 1; i <= loop + count; i++)
        if (nodes[i].kind == LOOP || nodes[i].kind == RECUR)
            return NULL;
    if (bodies[loop])
        return bodies[loop];
    Body *body = bodies[loop] = calloc(1, sizeof(Body) + count * sizeof(Step));
    *body = (Body){.columns = count};
    size_t slots = 0;
    int irregular_chance = pick(3) * 50;
    for (int i = 0; i < count; i++) {
        const Node *n = &nodes[loop + 1 + i];
        bool is_scalar = n->size <= 8 && n->size != 3;
        int kind = n->kind == BIRTH ? BEGIN_LIFE : (is_scalar ? READ_SCALAR : READ_RANGE) + (n->kind == WRITE);
        body->steps[i] = (Step){.kind = kind, .grain = pick(2) << pick(4), .by_address = i,
                                .site_index = access_site(loop + 1 + i), .size = n->size, .stride = n->stride};
        if (n->spread > 1 || n->is_skipped_at_times || n->size > PAGE_BYTES || pick(100) < irregular_chance) {
            body->steps[i].stride = SCATTERED;
            body->steps[i].slot = slots++;
        }
    }
    body->width = (slots + 1) & ~1;
    return body;
}

/* The last iteration stops part of the way, as at a loop's condition or a break. */
static void execute_logged(Site *context, int loop, Body *body)
{
    Log *log = __lathe_log_start(context + loop_site(loop), body, context);
    int trips = pick(14), most_rows = body->width ? 3 + pick(9) : -1, row = 0, count = 0;
    if (event_count + (trips + 1) * body->columns > MOST_EVENTS)
        trips = -1;
    for (int trip = 0; trip <= trips; trip++) {
        position.active[position.depth - 1].iteration = trip;
        count = trip < trips ? body->columns : pick(body->columns + 1);
        for (int i = 0; i < count; i++) {
            const Step *step = &body->steps[i];
            if (!(nodes[loop + 1 + i].is_skipped_at_times && pick(2)))
                access_memory(context, loop + 1 + i, step->stride == SCATTERED ? &log->slots[row * body->width + step->slot] : &log->head[i]);
        }
        if (trip < trips && ++row == most_rows) {
            __lathe_log_full(log, row);
            row = 0;
        }
    }
    __lathe_log_end(log, row, count);
    logged_runs++;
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
            Body *body = pick(4) ? body_of(i) : NULL;
            if (body)
                execute_logged(context, i, body);
            else
                __lathe_loop_start(context + loop_site(i));
            for (int trip = 0, trips = body ? 0 : 1 + pick(nodes[i].trips); trip < trips; trip++) {
                position.active[level].iteration = trip;
                execute(function, context, i + 1, i + 1 + nodes[i].children);
                __lathe_loop_next(context + loop_site(i));
            }
            __lathe_loop_finish(context + loop_site(i));
            position.depth--;
        } else if (nodes[i].kind != LOOP && nodes[i].kind != RECUR) {
            access_memory(context, i, NULL);
            if (nodes[i].size > PAGE_BYTES || pick(50) == 0)
                folded_pages += fold_pages();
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
    uintptr_t space = (uintptr_t)reserve(3 * CHUNK_BYTES);
    memory = (char *)((space + 2 * CHUNK_BYTES) & -(uintptr_t)CHUNK_BYTES) - PAGE_BYTES;
    Function *functions = calloc(seeds, sizeof *functions);
    for (int seed = 0; seed < seeds; seed++) {
        random_state = seed;
        has_arrays = seed % 2;
        reads_from = pick(2 * NODES);
        for (int array = 0; array < 4; array++)
            array_strides[array] = pick(5) - 1;
        memset(bodies, 0, sizeof bodies);
        generate(0, NODES, seed % 8 ? 25 : 60);
        event_count = reads_used = too_deep = 0;
        memset(last_write, 0, sizeof last_write);
        memset(reads, 0, sizeof reads);
        memset(expected, 0, sizeof expected);
        if (seed > 0) {
            memset(dependencies.entries, 0, dependencies.capacity * sizeof(Entry));
            dependencies.used = 0;
            memset(recent_dependencies, 0, sizeof recent_dependencies);
            shadow_reset((uintptr_t)memory, MEMORY, (Cell){LIVE | now, 0}, 0);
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
    printf("%d nests agree on %ld dependencies; %d are deeper than the level bits; %ld loops were logged, and %ld pages folded\n",
           seeds, total, deep, logged_runs, folded_pages);
    return total == 0 || deep == 0 || logged_runs == 0 || folded_pages == 0;
}
