/* The kernels that fill a forest's tables, and those that weigh their factors' slopes. One latent takes a
 * lane. */
#include "plan/choose/planner.h"
#include "plan/emit/gradient.h"

#include <stdlib.h>

typedef struct {
    uint32_t number, factors;
    Slot slots[2]; /* its own and its parent's, in the first copy; the second is SLOT_NONE for a root */
    double copies;
    struct {
        double least[2];
        uint32_t choices[2];
        uint64_t odd; /* in its depth, so that no slot is a parent and a child in one kernel */
    } kind;
} TableOwner;

typedef struct {
    GradientWriter *writer;
    Latent *latents;
    uint32_t *deepest; /* by node: 1 + the latent whose table it is in */
    GPtrArray *kernels;
} TableWriter;

static TableOwner *list_owners(const TableWriter *w, const LatentLayout *layout)
{
    const PlanEmitter *emitter = w->writer->emitter;
    TableOwner *owners = ARENA_NEW(emitter->work, TableOwner, layout->latent_count);
    for (const LatentTree *tree = layout->trees; tree < layout->trees + layout->tree_count; tree++) {
        for (uint32_t k = tree->first; k < tree->first + tree->count; k++) {
            const Latent *own = &layout->latents[k];
            const TableOwner *parent = own->parent == LATENT_ROOT ? NULL : &owners[own->parent];
            owners[k] =
                (TableOwner){.number = k,
                             .slots = {tree->slots[k - tree->first], parent ? *parent->slots : SLOT_NONE},
                             .copies = tree->copies,
                             .kind = {{own->least, parent ? *parent->kind.least : 0},
                                      {own->choices, own->parent_choices},
                                      parent ? 1 + parent->kind.odd % 2 : 0}};
            NodeList readers = walk_readers(emitter->graph, *owners[k].slots);
            for (uint32_t r = 0; r < readers.count; r++)
                w->deepest[readers.nodes[r]] = k + 1;
            owners[k].factors = readers.count;
        }
    }
    return owners;
}

static int by_kind(const void *a, const void *b)
{
    const TableOwner *left = a, *right = b;
    int order = memcmp((const char *)&left->kind, (const char *)&right->kind, sizeof left->kind);
    order = order ? order : compare_uint32(&right->factors, &left->factors);
    return order ? order : compare_uint32(&left->number, &right->number);
}

static const GPtrArray *plates_of_kind(const TableWriter *w, Arena *arena, const TableOwner *owners,
                                       uint32_t count)
{
    const PlanEmitter *emitter = w->writer->emitter;
    Owners slots = {ARENA_NEW(arena, Slot, 2 * (size_t)count), count, 2};
    GArray *start = list_add(list_new(arena), 0), *nodes = list_new(arena);
    for (size_t k = 0; k < count; k++) {
        memcpy(slots.slots + 2 * k, owners[k].slots, sizeof owners[k].slots);
        NodeList readers = walk_readers(emitter->graph, *owners[k].slots);
        for (uint32_t r = 0; r < readers.count; r++)
            if (w->deepest[readers.nodes[r]] == owners[k].number + 1)
                list_add(nodes, readers.nodes[r]);
        list_add(start, nodes->len);
    }
    roles_assign(emitter->marks, slots, ROLE_FIRST);
    const GPtrArray *plates =
        plates_of(emitter->marks, arena,
                  (Factors){.owners = count, .start = list_items(start), .nodes = list_items(nodes)});
    roles_assign(emitter->marks, slots, ROLE_NONE);
    return plates;
}

/* With the latents' values written in, so that what they choose between folds away. */
static void add_plate(const TableWriter *w, Frame *frame, const Plate *plate, const TableOwner *owner,
                      Expr *logs)
{
    ExprPool *pool = frame->pool;
    uint32_t loop = 0, choices = *owner->kind.choices;
    BoundPlate bound = summing_bind_rows(w->writer->emitter, frame, plate, (Expr[]){NUM(0), NUM(0)}, &loop);
    Expr *holes = arena_copy(frame->arena, bound.holes, plate->shape->hole_count, sizeof *holes);
    for (uint32_t k = 0; k < choices * owner->kind.choices[1]; k++) {
        const uint32_t steps[] = {k % choices, k / choices};
        for (uint32_t h = 0; h < plate->shape->hole_count; h++)
            if (plate->roles[h] >= ROLE_FIRST)
                holes[h] = NUM(owner->kind.least[plate->roles[h] - ROLE_FIRST] +
                               steps[plate->roles[h] - ROLE_FIRST]);
        const Expr *roots = plate_instantiate(frame->arena, pool, plate, holes, NULL).roots;
        logs[k] = ADD(logs[k], frame_sum(frame, loop, density_expression(pool, plate->shape, roots, NULL)));
    }
}

static void write_kind(const TableWriter *w, const TableOwner *owners, uint32_t count)
{
    g_autoptr(Frame) frame = frame_new(w->writer->emitter->kernels, count);
    ExprPool *pool = frame->pool;
    uint32_t size = owners->kind.choices[0] * owners->kind.choices[1], stride = frame->blocks * LANES;
    Slot table = kernel_set_reserve(frame->set, (size_t)size * stride, 0);
    double *copies = ARENA_NEW(frame->arena, double, count);
    for (uint32_t lane = 0; lane < count; lane++) {
        copies[lane] = owners[lane].copies;
        w->latents[owners[lane].number].table = table + lane;
        w->latents[owners[lane].number].stride = stride;
    }
    Expr *logs = ARENA_NEW(frame->arena, Expr, size), greatest = NUM(-INFINITY), weighed = NUM(0);
    for (uint32_t k = 0; k < size; k++)
        logs[k] = NUM(0);
    const GPtrArray *plates = plates_of_kind(w, frame->arena, owners, count);
    for (guint p = 0; p < plates->len; p++)
        add_plate(w, frame, plates->pdata[p], owners, logs);
    /* An entry that is NaN, for an invalid parameter, has no mass. */
    for (uint32_t k = 0; k < size; k++)
        greatest = expr_binary(pool, OP_MAX, logs[k], greatest);
    for (uint32_t k = 0; k < size; k++) {
        Expr entry = EXP(expr_binary(pool, OP_MAX, SUB(logs[k], greatest), NUM(FOREST_LEAST_LOG_ENTRY)));
        frame_store(frame, table + k * stride, SELECT(LT(NUM(-INFINITY), logs[k]), entry, NUM(0)));
        weighed = ADD(weighed, MUL(frame_state(frame, table + k * stride), logs[k]));
    }
    frame_total(frame, 0, MUL(frame_numbers(frame, NO_LOOP, copies), greatest));
    frame->set->runs = RUNS_ALONG_PATHS;
    g_ptr_array_add(w->kernels, (gpointer)frame_finish(frame));
    LaneSlopes slopes = gradient_in_lanes(w->writer, frame, weighed, (LaneOwn){.has_impossible = true});
    slopes.density = NUM(0);
    gradient_add_kernel(w->writer, frame, &slopes);
}

Forest tables_write(GradientWriter *writer, bool *taken)
{
    PlanEmitter *emitter = writer->emitter;
    const LatentLayout *layout = &writer->move->summed;
    if (layout->tree_count == 0)
        return (Forest){0};
    TableWriter w = {
        writer, arena_copy(emitter->arena, layout->latents, layout->latent_count, sizeof(Latent)),
        ARENA_NEW(emitter->work, uint32_t, emitter->table->node_count), arena_pointers(emitter->work)};
    Forest forest = {w.latents, layout->trees, layout->latent_count, layout->tree_count, .belief_count = 0};
    TableOwner *owners = list_owners(&w, layout);
    qsort(owners, layout->latent_count, sizeof *owners, by_kind);
    for (uint32_t first = 0, end = 0; first < layout->latent_count; first = end) {
        while (end < layout->latent_count &&
               memcmp((const char *)&owners[first].kind, (const char *)&owners[end].kind,
                      sizeof owners->kind) == 0)
            end++;
        write_kind(&w, owners + first, end - first);
    }
    for (uint32_t k = 0; k < layout->latent_count; forest.belief_count += w.latents[k++].choices)
        w.latents[k].belief = forest.belief_count;
    for (uint32_t k = 0; k < layout->slots.count; k++) {
        Range range = support_range(emitter->graph, layout->slots.slots[k]);
        forest.has_counts |= range.upper - range.lower >= MOST_CHOICES;
        NodeList readers = walk_readers(emitter->graph, layout->slots.slots[k]);
        for (uint32_t r = 0; r < readers.count; r++)
            taken[readers.nodes[r]] = true;
    }
    forest.tables = summing_totals(emitter, 1, w.kernels);
    forest.work = kernel_set_reserve(emitter->kernels, forest.belief_count, 0);
    return forest;
}
