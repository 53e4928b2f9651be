/* The unknowns that move as one, coloured into batches that share no factor (Gonzalez, Low, Gretton and
 * Guestrin 2011). */
#include "plan/choose/planner.h"
#include "runtime/update/gaussian.h"

#include <string.h>

enum { COLOURS_A_ROUND = 32 };

#define COLOUR_NONE UINT32_MAX

typedef struct {
    Planner *planner;
    GArray *units;
    uint32_t batch_count;
} UnitFinder;

static void colour_owner(Planner *planner, Factors factors, uint32_t owner, uint32_t first_colour,
                         uint32_t *colour)
{
    uint32_t used = 0;
    for (uint32_t k = factors.start[owner]; k < factors.start[owner + 1] && used != UINT32_MAX; k++)
        used |= planner->marks->node[factors.nodes[k]];
    if (used == UINT32_MAX)
        return;
    uint32_t free_bit = (uint32_t)__builtin_ctz(~used);
    for (uint32_t k = factors.start[owner]; k < factors.start[owner + 1]; k++)
        planner->marks->node[factors.nodes[k]] |= 1U << free_bit;
    *colour = first_colour + free_bit;
}

/* Greedily, with a bit in each factor for each colour that has touched it. Returns the colours used. */
static uint32_t colour_owners(Planner *planner, Factors factors, uint32_t *colours)
{
    uint32_t count = 0;
    memset(colours, 0xFF, factors.owners * sizeof *colours);
    for (uint32_t first = 0; count == first; first += COLOURS_A_ROUND) {
        for (uint32_t i = 0; i < factors.owners; i++) {
            if (colours[i] == COLOUR_NONE)
                colour_owner(planner, factors, i, first, &colours[i]);
            if (colours[i] != COLOUR_NONE)
                count = MAX(count, colours[i] + 1);
        }
        for (uint32_t i = 0; i < factors.owners; i++)
            for (uint32_t k = factors.start[i];
                 colours[i] - first < COLOURS_A_ROUND && k < factors.start[i + 1]; k++)
                planner->marks->node[factors.nodes[k]] = 0;
    }
    return count;
}

/* A vector that is not tied together stays whole only if it is conjugate so. */
static void add_batch(UnitFinder *finder, Owners batch, Unit like)
{
    Planner *planner = finder->planner;
    g_autofree Conjugacy *found = g_new(Conjugacy, batch.count);
    for (size_t i = 0; i < batch.count; i++)
        found[i] = (Conjugacy){.family = FAMILY_NONE, .obstacle = OBSTACLE_SWITCHED_OFF};
    if (!(planner->without & WITHOUT_CONJUGACY))
        conjugacy_classify(planner->marks, batch, found);
    like.batch = finder->batch_count++;
    for (size_t i = 0; i < batch.count; i++) {
        Unit unit = like;
        unit.slots = (Slots){batch.slots + i * batch.width, batch.width};
        unit.node = planner->graph->slot_node[*unit.slots.slots];
        unit.conjugacy = found[i];
        if (batch.width > 1 && found[i].family == FAMILY_NONE &&
            node_shape(planner->table, unit.node)->dist->tie == TIE_NONE)
            continue;
        for (uint32_t k = 0; k < batch.width; k++)
            planner_element(planner, unit.slots.slots[k])->claimed = true;
        g_array_append_val(finder->units, unit);
    }
}

static void add_siblings(UnitFinder *finder, Owners siblings)
{
    Planner *planner = finder->planner;
    Arena *arena = arena_new();
    uint32_t *colours = ARENA_NEW(arena, uint32_t, siblings.count);
    uint32_t colour_count = colour_owners(planner, factors_of(planner->marks, arena, siblings), colours);
    Unit like = {.siblings = siblings.count, .crowded = 2 * colour_count >= siblings.count};
    uint32_t *end = ARENA_NEW(arena, uint32_t, colour_count + 1);
    for (uint32_t i = 0; i < siblings.count; i++)
        end[colours[i] + 1]++;
    for (uint32_t c = 0; c < colour_count; c++)
        end[c + 1] += end[c];
    size_t width = siblings.width;
    Slot *sorted = ARENA_NEW(planner->scratch, Slot, siblings.count * width);
    for (size_t i = 0; i < siblings.count; i++)
        memcpy(sorted + end[colours[i]]++ * width, siblings.slots + i * width, width * sizeof(Slot));
    for (uint32_t c = 0, begin = 0; c < colour_count; begin = end[c++])
        add_batch(finder, (Owners){sorted + begin * width, end[c] - begin, siblings.width}, like);
    arena_free(arena);
}

/* A run of elements of one node. */
typedef struct {
    uint32_t site, width, first;
} ElementRun;

static gint by_kind(gconstpointer a, gconstpointer b)
{
    const ElementRun *left = a, *right = b;
    if (left->site != right->site)
        return left->site < right->site ? -1 : 1;
    return (left->width > right->width) - (left->width < right->width);
}

static void add_runs(UnitFinder *finder, GArray *runs)
{
    g_array_sort(runs, by_kind);
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    for (guint k = 0, first = 0; k < runs->len; k++) {
        const ElementRun *run = &g_array_index(runs, ElementRun, k);
        for (uint32_t j = 0; j < run->width; j++)
            g_array_append_val(slots, finder->planner->elements[run->first + j].slot);
        if (k + 1 == runs->len || by_kind(run, run + 1) != 0) {
            add_siblings(finder, (Owners){list_items(slots), k + 1 - first, run->width});
            first = k + 1;
            g_array_set_size(slots, 0);
        }
    }
    g_array_set_size(runs, 0);
}

static bool may_move_whole(const Planner *planner, ElementRun run)
{
    const Element *elements = planner->elements + run.first;
    for (uint32_t k = 0; k < run.width; k++)
        if (elements[k].claimed)
            return false;
    return node_shape(planner->table, elements->node)->dist->tie != TIE_NONE ||
           (run.width > 1 && run.width <= GAUSSIAN_MOST_UNKNOWNS);
}

GArray *units_find(Planner *planner)
{
    UnitFinder finder = {.planner = planner, .units = arena_list(planner->scratch, sizeof(Unit))};
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(ElementRun));
    const Element *elements = planner->elements;
    for (ElementRun run = {0}; run.first < planner->element_count; run.first += run.width) {
        run.site = elements[run.first].site;
        for (run.width = 1; run.first + run.width < planner->element_count &&
                            elements[run.first + run.width].node == elements[run.first].node;)
            run.width++;
        if (may_move_whole(planner, run))
            g_array_append_val(runs, run);
    }
    add_runs(&finder, runs);
    for (uint32_t e = 0; e < planner->element_count; e++) {
        ElementRun run = {.site = elements[e].site, .width = 1, .first = e};
        if (!elements[e].claimed)
            g_array_append_val(runs, run);
    }
    add_runs(&finder, runs);
    return finder.units;
}
