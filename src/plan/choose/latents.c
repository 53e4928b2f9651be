#include "plan/choose/latents.h"

#include "kernel/kernel_set.h"

enum {
    LARGEST_TABLE = 144,
    MOST_COUNTED = 96,
    COUNT_MARGIN = 12,
};

#define NONE UINT32_MAX

typedef struct {
    Planner *planner;
    const Graph *graph;
    Arena *arena;
    const bool *wanted, *barred;
    uint32_t *choices; /* by slot: 0 unless it is a latent */
    uint32_t *place;   /* by slot: where it is in the tree in hand, or NONE */
    double *least;     /* by slot */
    GArray *order, *parents, *signature;
} Walker;

static bool is_summable(const Walker *w, const Element *element)
{
    const Shape *shape = node_shape(&w->graph->table, element->node);
    return shape->dist->discrete && shape->value_count == 1 && !shape->dist->listed && !element->held &&
           !element->jumps;
}

/* The most that any child of a count has seen; NaN if one is not observed. */
static double most_seen(const Graph *graph, const Element *element)
{
    NodeList readers = walk_readers(graph, element->slot);
    double most = readers.count > 1 ? 0 : NAN;
    for (uint32_t r = 0; r < readers.count; r++) {
        const Shape *shape = node_shape(&graph->table, readers.nodes[r]);
        if (readers.nodes[r] == element->node)
            continue;
        if (shape->kind != SHAPE_RANDOM || !shape->dist->discrete || !shape_root_is_constant(shape, 0))
            return NAN;
        most = fmax(most, support_known_value(graph, readers.nodes[r], *shape->roots));
    }
    return most;
}

/* A count's range is that of what was seen of it. */
static Range seen_range(const Walker *w, const Element *element, bool *is_count)
{
    Range range =
        is_summable(w, element) ? support_range(w->graph, element->slot) : (Range){-INFINITY, INFINITY};
    if (!(range.upper - range.lower >= MOST_CHOICES && range.lower >= 0))
        return range;
    double most = most_seen(w->graph, element);
    *is_count = true;
    return (Range){0, isnan(most) ? INFINITY : most};
}

/* The latents of one site get the same values, so that a kernel can serve them all. A count is summed to
 * twice the most that was seen of it, and the most that was seen of any like it, and a margin. */
static void find_choices(Walker *w)
{
    const Planner *planner = w->planner;
    Range *ranges = ARENA_NEW(w->arena, Range, planner->site_count);
    bool *are_counts = ARENA_NEW(w->arena, bool, planner->site_count);
    double *own_most = ARENA_NEW(w->arena, double, planner->element_count);
    for (uint32_t site = 0; site < planner->site_count; site++)
        ranges[site] = (Range){INFINITY, -INFINITY};
    for (uint32_t k = 0; k < planner->element_count; k++) {
        uint32_t site = planner->elements[k].site;
        Range own = seen_range(w, &planner->elements[k], &are_counts[site]);
        ranges[site] = (Range){fmin(ranges[site].lower, own.lower), fmax(ranges[site].upper, own.upper)};
        own_most[k] = own.upper;
    }
    for (uint32_t k = 0; k < planner->element_count; k++) {
        const Element *e = &planner->elements[k];
        Range range = ranges[e->site];
        double choices = are_counts[e->site]
                             ? LANES * ceil((2 * own_most[k] + range.upper + COUNT_MARGIN) / LANES)
                             : range.upper - range.lower + 1;
        bool fits = (are_counts[e->site] ? 3 * range.upper + COUNT_MARGIN : choices) <= MOST_COUNTED &&
                    isfinite(range.lower);
        w->choices[e->slot] = fits ? (uint32_t)choices : 0;
        w->least[e->slot] = range.lower;
    }
}

static void sign(const Walker *w, uint64_t word)
{
    g_array_append_val(w->signature, word);
}

/* Takes in a factor of the latent at `at`, and any new latent that it reads. False if it spoils the tree. */
static bool visit_factor(const Walker *w, uint32_t at, uint32_t node)
{
    const Shape *shape = node_shape(&w->graph->table, node);
    uint32_t others = 0;
    bool fits = shape->kind == SHAPE_RANDOM && density_has_expression(shape) && !shape->dist->observable &&
                !w->barred[node];
    sign(w, (uint64_t)at << 32 | w->graph->table.nodes[node].shape);
    for (const Instr *instr = shape->code; instr < shape->code + shape->length; instr++) {
        fits &= instr->op != OP_LOOKUP;
        if (instr->op != OP_VAR && instr->op != OP_DATA)
            continue;
        Slot slot = node_row(&w->graph->table, node)[instr->index];
        bool is_latent = instr->op == OP_VAR && w->choices[slot] > 0;
        if (is_latent && w->place[slot] == NONE) {
            w->place[slot] = w->order->len;
            list_add(w->order, slot);
            list_add(w->parents, at);
            fits &= w->choices[slot] * w->choices[list_at(w->order, at)] <= LARGEST_TABLE;
        }
        if (is_latent && w->place[slot] != at)
            fits &= ++others == 1 &&
                    (list_at(w->parents, w->place[slot]) == at || list_at(w->parents, at) == w->place[slot]);
        sign(w, instr->op == OP_DATA ? (Instr){.value = w->graph->values[slot]}.index
                : is_latent          ? (uint64_t)w->choices[slot] << 32 | w->place[slot]
                                     : slot);
    }
    return fits;
}

/* Breadth first, so that parents come before their children. Equal trees get equal signatures. */
static bool walk_tree(Walker *w, Slot root)
{
    bool fits = true, wanted = false;
    w->place[root] = w->order->len = w->parents->len = w->signature->len = 0;
    list_add(w->order, root);
    list_add(w->parents, LATENT_ROOT);
    for (uint32_t at = 0; at < w->order->len; at++) {
        NodeList readers = walk_readers(w->graph, list_at(w->order, at));
        sign(w, (Instr){.value = w->least[list_at(w->order, at)]}.index);
        for (uint32_t r = 0; r < readers.count && (fits || r == 0); r++) {
            fits &= visit_factor(w, at, readers.nodes[r]);
            wanted |= w->wanted[readers.nodes[r]];
        }
    }
    /* No later tree may reach one that was given up. */
    for (guint k = 0; !fits && k < w->order->len; k++)
        w->choices[list_at(w->order, k)] = 0;
    return fits && wanted;
}

static void add_latents(const Walker *w, GArray *latents)
{
    for (uint32_t k = 0, first = latents->len; k < w->order->len; k++) {
        uint32_t parent = list_at(w->parents, k);
        Latent latent = {.parent = parent == LATENT_ROOT ? parent : first + parent,
                         .parent_choices = parent == LATENT_ROOT ? 1 : w->choices[list_at(w->order, parent)],
                         .choices = w->choices[list_at(w->order, k)],
                         .least = w->least[list_at(w->order, k)]};
        g_array_append_val(latents, latent);
    }
}

LatentLayout latents_find(Planner *planner, const bool *wanted, const bool *barred)
{
    Arena *arena = arena_new();
    uint32_t slot_count = planner->graph->slot_count;
    Walker w = {planner,
                planner->graph,
                arena,
                wanted,
                barred,
                ARENA_NEW(arena, uint32_t, slot_count),
                list_of_nones(arena, slot_count),
                ARENA_NEW(arena, double, slot_count),
                list_new(arena),
                list_new(arena),
                arena_list(arena, sizeof(uint64_t))};
    find_choices(&w);
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(kernel_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    GArray *latents = arena_list(planner->arena, sizeof(Latent)),
           *trees = arena_list(planner->arena, sizeof(LatentTree)), *all = list_new(planner->arena);
    GPtrArray *copies = arena_pointers(arena);
    for (const Element *e = planner->elements; e < planner->elements + planner->element_count; e++) {
        if (w.choices[e->slot] == 0 || w.place[e->slot] != NONE || !walk_tree(&w, e->slot))
            continue;
        g_autoptr(GBytes) signature = g_bytes_new(w.signature->data, w.signature->len * sizeof(uint64_t));
        GArray *slots = g_hash_table_lookup(known, signature);
        if (!slots) {
            g_hash_table_insert(known, g_bytes_ref(signature), slots = list_new(planner->arena));
            g_ptr_array_add(copies, slots);
            g_array_append_vals(trees, &(LatentTree){.first = latents->len, .count = w.order->len}, 1);
            add_latents(&w, latents);
        }
        list_append(slots, w.order);
        list_append(all, w.order);
    }
    for (guint t = 0; t < trees->len; t++) {
        LatentTree *tree = &g_array_index(trees, LatentTree, t);
        tree->slots = list_items(copies->pdata[t]);
        tree->copies = ((const GArray *)copies->pdata[t])->len / tree->count;
    }
    arena_free(arena);
    return (LatentLayout){(Latent *)latents->data,
                          (LatentTree *)trees->data,
                          latents->len,
                          trees->len,
                          {list_items(all), all->len}};
}
