#include "plan/choose/cohorts.h"

#include "graph/disjoint.h"
#include "plan/choose/linearity.h"
#include "runtime/update/site.h"

#include <string.h>

enum { LEAST_SUBJECTS = 9, MOST_KINDS = 4 };

#define NONE UINT32_MAX

typedef struct {
    Planner *planner;
    const Graph *graph;
    Arena *arena;
    GArray **members;       /* by site: its elements */
    uint32_t *group, *size; /* disjoint sets of elements, and their sizes; 0 for an element that is in none */
    uint32_t *owner;        /* by node: an effect that it reads, or NONE */
    bool *drawn_exactly; /* by slot: from a conjugate family that is not normal, which a path could not better
                          */
    bool *in_part;       /* by slot */
    const bool *linear;  /* by element: among normal factors; NULL if nothing is to be integrated */
    bool *in_integral;   /* by node */
    Smoothness *smoothness;
} Gatherer;

static const Shape *shape_of(const Gatherer *g, const Element *element)
{
    return node_shape(&g->graph->table, element->node);
}

static bool could_be_effects(const Gatherer *g, const GArray *members)
{
    size_t children = 0;
    unsigned sides = 0;
    for (guint k = 0; members->len >= LEAST_SUBJECTS && k < members->len; k++) {
        const Element *element = &g->planner->elements[list_at(members, k)];
        if (shape_of(g, element)->dist->tie != TIE_NONE || g->drawn_exactly[element->slot] ||
            !smoothness_holds(g->smoothness, element, true))
            return false;
        children += walk_readers(g->graph, element->slot).count - 1;
        sides |= 1U << range_sides(support_range(g->graph, element->slot));
    }
    return children >= MAX(1, members->len) && (sides & (sides - 1)) == 0;
}

/* Joins a site's elements to the groups that they share factors with, unless that leaves a group too large.
 */
static void try_site(Gatherer *g, const GArray *members)
{
    uint32_t count = g->planner->element_count;
    g_autofree uint32_t *group = g_memdup2(g->group, count * sizeof *group),
                        *size = g_memdup2(g->size, count * sizeof *size);
    g_autofree uint32_t *owner = g_memdup2(g->owner, g->graph->table.node_count * sizeof *owner);
    for (guint k = 0; k < members->len; k++) {
        uint32_t e = list_at(members, k);
        NodeList readers = walk_readers(g->graph, g->planner->elements[e].slot);
        size[e] = 1;
        for (uint32_t r = 0; r < readers.count; r++) {
            uint32_t *other = &owner[readers.nodes[r]], own = disjoint_find(group, e);
            uint32_t theirs = *other == NONE ? own : disjoint_find(group, *other);
            uint32_t joined = size[own] + (theirs == own ? 0 : size[theirs]);
            if (joined > SITE_MOST_EFFECTS)
                return;
            disjoint_join(group, own, theirs);
            size[disjoint_find(group, e)] = joined;
            *other = e;
        }
    }
    memcpy(g->group, group, count * sizeof *group);
    memcpy(g->size, size, count * sizeof *size);
    memcpy(g->owner, owner, g->graph->table.node_count * sizeof *owner);
}

static int longest_first(const void *left, const void *right)
{
    return compare_uint32(&(*(GArray *const *)right)->len, &(*(GArray *const *)left)->len);
}

static void find_groups(Gatherer *g)
{
    Planner *planner = g->planner;
    GPtrArray *sites = arena_pointers(g->arena);
    for (uint32_t site = 0; site < planner->site_count; site++)
        g_ptr_array_add(sites, g->members[site] = list_new(g->arena));
    for (uint32_t e = 0; e < planner->element_count; e++)
        list_add(g->members[planner->elements[e].site], e);
    g_ptr_array_sort(sites, longest_first);
    disjoint_reset(g->group, planner->element_count);
    for (guint k = 0; k < sites->len; k++)
        if (could_be_effects(g, sites->pdata[k]))
            try_site(g, sites->pdata[k]);
}

/* Groups with the same sites, in order, are of one kind. */
typedef struct {
    GArray *slots; /* first, for longest_first */
    uint32_t width, sites[SITE_MOST_EFFECTS];
} Kind;

static void add_to_kind(Gatherer *g, GArray *kinds, const GArray *elements)
{
    Kind own = {.width = elements->len}, *kind = (Kind *)kinds->data;
    for (guint k = 0; k < elements->len; k++)
        own.sites[k] = g->planner->elements[list_at(elements, k)].site;
    guint at = 0;
    while (at < kinds->len &&
           (kind[at].width != own.width || memcmp(kind[at].sites, own.sites, sizeof own.sites) != 0))
        at++;
    if (at == kinds->len) {
        own.slots = list_new(g->planner->arena);
        g_array_append_val(kinds, own);
    }
    for (guint k = 0; k < elements->len; k++)
        list_add(g_array_index(kinds, Kind, at).slots, g->planner->elements[list_at(elements, k)].slot);
}

static bool has_normal_data(const Gatherer *g, Slot slot)
{
    NodeList readers = walk_readers(g->graph, slot);
    for (uint32_t r = 0; r < readers.count; r++) {
        const Shape *shape = node_shape(&g->graph->table, readers.nodes[r]);
        if (linearity_is_plain(shape) && shape_root_is_constant(shape, 0))
            return true;
    }
    return false;
}

/* Sets of a subject's effects, with a bit for each. */
typedef struct {
    unsigned in_part, linear, measured;
} Linearity;

static Linearity linearity_of(const Gatherer *g, Owners effects)
{
    Linearity found = {g->linear ? UINT_MAX : 0, g->linear ? UINT_MAX : 0, 0};
    for (uint32_t at = 0; g->linear && at < owners_slots(effects).count; at++) {
        Slot slot = effects.slots[at];
        unsigned own = 1U << at % effects.width;
        found.in_part &= g->in_part[slot] ? UINT_MAX : ~own;
        found.linear &= g->linear[g->planner->element_numbers[slot] - 1] ? UINT_MAX : ~own;
        found.measured |= !(found.measured & own) && has_normal_data(g, slot) ? own : 0;
    }
    return found;
}

/* Puts the linear effects first. Where they have other factors too, they count only if normal data fix them.
 */
static CohortLayout lay_out(const Gatherer *g, Owners effects)
{
    Linearity found = linearity_of(g, effects);
    CohortLayout cohort = {effects, 0, !(found.linear & found.measured & ~found.in_part)};
    unsigned linear = cohort.integrates ? found.in_part : found.linear & (found.measured | found.in_part);
    for (size_t k = 0; k < effects.width; cohort.linear += linear >> k++ & 1) {
        for (size_t lane = 0; linear >> k & 1 && lane < effects.count; lane++) {
            Slot *own = effects.slots + lane * effects.width, slot = own[k];
            memmove(own + cohort.linear + 1, own + cohort.linear, (k - cohort.linear) * sizeof *own);
            own[cohort.linear] = slot;
            NodeList readers = walk_readers(g->graph, slot);
            for (uint32_t r = 0; r < readers.count; r++)
                g->in_integral[readers.nodes[r]] |=
                    linearity_is_plain(node_shape(&g->graph->table, readers.nodes[r]));
        }
    }
    factors_sort_owners(g->planner->marks, effects);
    return cohort;
}

/* With no population to follow, a few are better off in its dense metric. */
static bool are_coefficients(const Gatherer *g, Owners effects)
{
    bool are = owners_slots(effects).count <= MOST_COEFFICIENTS;
    for (uint32_t k = 0; are && k < owners_slots(effects).count; k++)
        are = shape_has_fixed_prior(shape_of(g, planner_element(g->planner, effects.slots[k])));
    return are;
}

/* Of CohortLayout: the commonest kinds. The effects of any others stay where they are. */
static GArray *find_cohorts(Gatherer *g)
{
    Planner *planner = g->planner;
    uint32_t *next = list_of_nones(g->arena, planner->element_count),
             *first = list_of_nones(g->arena, planner->element_count);
    for (uint32_t site = planner->site_count; site-- > 0;) {
        for (guint k = g->members[site]->len; k-- > 0;) {
            uint32_t e = list_at(g->members[site], k), group = disjoint_find(g->group, e);
            next[e] = first[group];
            first[group] = g->size[group] > 0 ? e : NONE;
        }
    }
    GArray *kinds = arena_list(g->arena, sizeof(Kind)),
           *cohorts = arena_list(planner->arena, sizeof(CohortLayout));
    GArray *elements = list_new(g->arena);
    for (uint32_t group = 0; group < planner->element_count; group++) {
        g_array_set_size(elements, 0);
        for (uint32_t e = first[group]; e != NONE; e = next[e])
            list_add(elements, e);
        if (elements->len > 0)
            add_to_kind(g, kinds, elements);
    }
    g_array_sort(kinds, longest_first);
    for (guint k = 0; k < MIN(kinds->len, MOST_KINDS); k++) {
        const Kind *kind = &g_array_index(kinds, Kind, k);
        Owners cohort = {list_items(kind->slots), kind->slots->len / kind->width, kind->width};
        if (16 * kind->slots->len >= g_array_index(kinds, Kind, 0).slots->len &&
            (k > 0 || cohort.count >= LEAST_SUBJECTS) && !are_coefficients(g, cohort)) {
            CohortLayout layout = lay_out(g, cohort);
            g_array_append_val(cohorts, layout);
        }
    }
    return cohorts;
}

GArray *cohorts_find(Planner *planner, Smoothness *smoothness, bool *in_integral)
{
    Arena *arena = arena_new();
    Gatherer g = {.planner = planner,
                  .graph = planner->graph,
                  .arena = arena,
                  .members = ARENA_NEW(arena, GArray *, planner->site_count),
                  .group = ARENA_NEW(arena, uint32_t, planner->element_count),
                  .size = ARENA_NEW(arena, uint32_t, planner->element_count),
                  .owner = list_of_nones(arena, planner->table->node_count),
                  .in_part = ARENA_NEW(arena, bool, planner->graph->slot_count),
                  .drawn_exactly = ARENA_NEW(arena, bool, planner->graph->slot_count),
                  .smoothness = smoothness};
    g.in_integral = in_integral;
    for (uint32_t p = 0; p < planner->list->part_count; p++) {
        Slots slots = part_slots(arena, &planner->list->parts[p]);
        for (uint32_t k = 0; k < slots.count; k++)
            g.in_part[slots.slots[k]] = true;
    }
    for (const Move *move = (Move *)planner->moves->data;
         move < (Move *)planner->moves->data + planner->moves->len; move++)
        for (uint32_t k = 0; move->method == METHOD_CONJUGATE && k < move->moved.count; k++)
            g.drawn_exactly[move->moved.slots[k]] = move->conjugacy.family != FAMILY_NORMAL;
    find_groups(&g);
    g.linear = planner->without & WITHOUT_COLLAPSE ? NULL : linearity_find(planner, LINEAR_IN_NORMALS);
    GArray *cohorts = find_cohorts(&g);
    arena_free(arena);
    return cohorts;
}
