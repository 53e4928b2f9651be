#include "plan/choose/partition.h"

#include "graph/disjoint.h"
#include "plan/choose/linearity.h"
#include "runtime/update/gaussian.h"

#include <string.h>

enum {
    LARGEST_GROUP = 16,
    FEW = 3, /* this few groups are not worth lanes */
    FEW_COEFFICIENTS = 6,
    MOST_GROUPS_JOINED = 4, /* for the sake of one unknown that they share */
    MOST_LOCALS_A_SITE = 4,
};

#define NONE UINT32_MAX

typedef enum { PLACE_GROUP, PLACE_POPULATION, PLACE_OUTSIDE } Place;

typedef struct {
    Planner *planner;
    Arena *arena;
    const bool *linear;
    Place *place;           /* by site */
    uint32_t *members;      /* by site: its linear elements */
    GArray *edges;          /* for each factor with two linear elements or more: those, then NONE */
    uint32_t *group, *part; /* disjoint sets of elements */
    uint32_t *size;         /* by the first element of a set */
} Cutter;

static Place place_of(const Cutter *c, uint32_t e)
{
    return c->linear[e] ? c->place[c->planner->elements[e].site] : PLACE_OUTSIDE;
}

static void list_edges(Cutter *c)
{
    const NodeTable *table = c->planner->table;
    const uint32_t end = NONE;
    for (uint32_t node = 0; node < table->node_count; node++) {
        guint first = c->edges->len;
        for (uint32_t h = 0; c->planner->graph->live[node] && h < node_shape(table, node)->hole_count; h++) {
            uint32_t e = c->planner->element_numbers[node_row(table, node)[h]] - 1;
            if (e != NONE && c->linear[e])
                g_array_append_val(c->edges, e);
        }
        if (c->edges->len > first + 1)
            g_array_append_val(c->edges, end);
        else
            c->edges->len = first;
    }
}

/* Joins the elements of each factor whose place is `widest` or narrower. */
static void join_edges(const Cutter *c, uint32_t *sets, Place widest)
{
    uint32_t first = NONE;
    for (guint k = 0; k < c->edges->len; k++) {
        uint32_t e = list_at(c->edges, k);
        if (e == NONE || (first == NONE && place_of(c, e) <= widest))
            first = e;
        else if (place_of(c, e) <= widest)
            disjoint_join(sets, first, e);
    }
}

static void count_sizes(const Cutter *c, uint32_t *sets, Place place)
{
    memset(c->size, 0, c->planner->element_count * sizeof *c->size);
    for (uint32_t e = 0; e < c->planner->element_count; e++)
        if (place_of(c, e) == place)
            c->size[disjoint_find(sets, e)]++;
}

static uint32_t smaller_site(const Cutter *c, uint32_t best, uint32_t site)
{
    return best == NONE || c->members[site] < c->members[best] ? site : best;
}

/* The site that should next join the population: the smallest in a group that is too large, or
 * else one that lies in too few groups. */
static uint32_t next_population_site(const Cutter *c)
{
    const Planner *planner = c->planner;
    g_autofree uint32_t *groups = g_new0(uint32_t, planner->site_count),
                        *last = g_new(uint32_t, planner->site_count);
    uint32_t best = NONE;
    for (uint32_t e = 0; e < planner->element_count; e++) {
        if (place_of(c, e) != PLACE_GROUP)
            continue;
        uint32_t site = planner->elements[e].site, group = disjoint_find(c->group, e);
        groups[site] += groups[site] == 0 || last[site] != group;
        last[site] = group;
        if (c->size[group] > LARGEST_GROUP)
            best = smaller_site(c, best, site);
    }
    bool all_fit = best == NONE;
    for (uint32_t site = 0; all_fit && site < planner->site_count; site++)
        if (groups[site] > 0 && groups[site] <= FEW)
            best = smaller_site(c, best, site);
    return best;
}

static void find_groups(Cutter *c)
{
    for (uint32_t e = 0; e < c->planner->element_count; e++)
        c->members[c->planner->elements[e].site] += c->linear[e];
    /* A few coefficients with fixed priors are the population's, though each may have its own children. */
    for (const Element *e = c->planner->elements; e < c->planner->elements + c->planner->element_count; e++) {
        bool fixed = shape_has_fixed_prior(node_shape(c->planner->table, e->node));
        c->place[e->site] =
            c->members[e->site] <= (fixed ? FEW_COEFFICIENTS : FEW) ? PLACE_POPULATION : PLACE_GROUP;
    }
    for (;;) {
        disjoint_reset(c->group, c->planner->element_count);
        join_edges(c, c->group, PLACE_GROUP);
        count_sizes(c, c->group, PLACE_GROUP);
        uint32_t site = next_population_site(c);
        if (site == NONE)
            return;
        c->place[site] = PLACE_POPULATION;
    }
}

static uint32_t group_of_factor(const Cutter *c, uint32_t node)
{
    const NodeTable *table = c->planner->table;
    for (uint32_t h = 0; h < node_shape(table, node)->hole_count; h++) {
        uint32_t e = c->planner->element_numbers[node_row(table, node)[h]] - 1;
        if (e != NONE && place_of(c, e) == PLACE_GROUP)
            return disjoint_find(c->group, e);
    }
    return NONE;
}

/* The groups that a nonlinear element enters; 0 if it could not be a local of theirs. */
static uint32_t groups_entered(const Cutter *c, uint32_t e, uint32_t groups[MOST_GROUPS_JOINED])
{
    const Graph *graph = c->planner->graph;
    const Element *element = &c->planner->elements[e];
    const Dist *dist = node_shape(&graph->table, element->node)->dist;
    if (c->linear[e] || element->held || dist->discrete || dist->tie != TIE_NONE ||
        c->planner->site_size[element->site] <= FEW)
        return 0;
    uint32_t count = 0;
    NodeList readers = walk_readers(graph, element->slot);
    for (uint32_t k = 0; k < readers.count; k++) {
        const Shape *reader = node_shape(&graph->table, readers.nodes[k]);
        uint32_t group = group_of_factor(c, readers.nodes[k]), seen = 0;
        while (seen < count && groups[seen] != group)
            seen++;
        if (reader->kind != SHAPE_RANDOM || (group != NONE && seen == MOST_GROUPS_JOINED))
            return 0;
        if (group != NONE && seen == count)
            groups[count++] = group;
    }
    return count;
}

/* A parameter that one subject's two outcomes share can move with the effects integrated out only
 * if both outcomes' groups lie in one lane. */
static void join_groups_that_share(Cutter *c)
{
    for (uint32_t e = 0; e < c->planner->element_count; e++) {
        uint32_t groups[MOST_GROUPS_JOINED], count = groups_entered(c, e, groups), size = 0;
        for (uint32_t k = 0; k < count; k++)
            size += c->size[groups[k]];
        for (uint32_t k = 1; k < count && size <= LARGEST_GROUP; k++) {
            disjoint_join(c->group, groups[0], groups[k]);
            c->size[disjoint_find(c->group, groups[0])] = size;
        }
    }
}

/* Puts the largest sites of an oversized population block outside. False if there is none. */
static bool trim_a_population(Cutter *c)
{
    const Planner *planner = c->planner;
    uint32_t part = 0;
    while (part < planner->element_count && c->size[part] <= GAUSSIAN_MOST_UNKNOWNS)
        part++;
    if (part == planner->element_count)
        return false;
    g_autofree uint32_t *share = g_new0(uint32_t, planner->site_count);
    for (uint32_t e = 0; e < planner->element_count; e++)
        share[planner->elements[e].site] +=
            place_of(c, e) == PLACE_POPULATION && disjoint_find(c->part, e) == part;
    for (uint32_t left = c->size[part]; left > GAUSSIAN_MOST_UNKNOWNS;) {
        uint32_t largest = 0;
        for (uint32_t site = 0; site < planner->site_count; site++)
            largest = share[site] >= share[largest] ? site : largest;
        c->place[largest] = PLACE_OUTSIDE;
        left -= share[largest];
        share[largest] = 0;
    }
    return true;
}

static void find_parts(Cutter *c)
{
    do {
        memcpy(c->part, c->group, c->planner->element_count * sizeof *c->part);
        join_edges(c, c->part, PLACE_POPULATION);
        count_sizes(c, c->part, PLACE_POPULATION);
    } while (trim_a_population(c));
}

/* A group as it is gathered. Its first bytes, to the last site, name its kind. */
typedef struct {
    uint32_t part, width;
    uint32_t sites[LARGEST_GROUP];
    Slot slots[LARGEST_GROUP];
} Group;

typedef struct {
    uint32_t part;
    GArray *slots;
    GroupKind kind;
    GArray *local_sites; /* of each of its columns of locals */
} KindBuilder;

typedef struct {
    Cutter *cutter;
    GArray *parts;
    uint32_t *part_numbers; /* by a part's first element: 1 + its layout */
    GHashTable *kinds;
    GPtrArray *kinds_in_order;
    KindBuilder **kind_of; /* by a group's first element */
    uint32_t *lane_of;
} PartBuilder;

/* All groups that hang from no population block count as one part. */
static uint32_t part_number(PartBuilder *layout, uint32_t e)
{
    Cutter *c = layout->cutter;
    uint32_t part = disjoint_find(c->part, e);
    uint32_t *number = &layout->part_numbers[c->size[part] > 0 ? part : c->planner->element_count];
    if (*number == 0) {
        GaussianPart fresh = {.population = list_new(c->planner->arena),
                              .kinds = arena_list(c->planner->arena, sizeof(GroupKind))};
        g_array_append_val(layout->parts, fresh);
        *number = layout->parts->len;
    }
    return *number - 1;
}

static void add_member(Group *group, const Element *element)
{
    uint32_t at = group->width++;
    for (; at > 0 && (group->sites[at - 1] > element->site ||
                      (group->sites[at - 1] == element->site && group->slots[at - 1] > element->slot));
         at--) {
        group->sites[at] = group->sites[at - 1];
        group->slots[at] = group->slots[at - 1];
    }
    group->sites[at] = element->site;
    group->slots[at] = element->slot;
}

static void add_group(PartBuilder *layout, uint32_t first, const uint32_t *next)
{
    Cutter *c = layout->cutter;
    Group group = {.part = part_number(layout, first)};
    for (uint32_t e = first; e != NONE; e = next[e])
        add_member(&group, &c->planner->elements[e]);
    g_autoptr(GBytes) key = g_bytes_new(&group, offsetof(Group, sites) + group.width * sizeof(uint32_t));
    KindBuilder *kind = g_hash_table_lookup(layout->kinds, key);
    if (!kind) {
        kind = ARENA_NEW(c->arena, KindBuilder, 1);
        *kind = (KindBuilder){
            .part = group.part, .slots = list_new(c->planner->arena), .kind.groups.width = group.width};
        kind->kind.locals = arena_pointers(c->planner->arena);
        kind->local_sites = list_new(c->arena);
        g_hash_table_insert(layout->kinds, g_bytes_ref(key), kind);
        g_ptr_array_add(layout->kinds_in_order, kind);
    }
    g_array_append_vals(kind->slots, group.slots, group.width);
    layout->kind_of[first] = kind;
}

static void gather_members(PartBuilder *layout)
{
    Cutter *c = layout->cutter;
    uint32_t count = c->planner->element_count, *next = ARENA_NEW(c->arena, uint32_t, count);
    memset(next, 0xFF, count * sizeof *next);
    for (uint32_t e = 0; e < count; e++) {
        uint32_t first = disjoint_find(c->group, e);
        if (first != e) {
            next[e] = next[first];
            next[first] = e;
        }
    }
    for (uint32_t e = 0; e < count; e++) {
        Element *element = &c->planner->elements[e];
        element->claimed |= place_of(c, e) != PLACE_OUTSIDE;
        if (place_of(c, e) == PLACE_POPULATION) {
            uint32_t part = part_number(layout, e);
            g_array_append_val(g_array_index(layout->parts, GaussianPart, part).population, element->slot);
        } else if (place_of(c, e) == PLACE_GROUP && c->group[e] == e) {
            add_group(layout, e, next);
        }
    }
}

static void give_lanes(PartBuilder *layout, KindBuilder *kind)
{
    Cutter *c = layout->cutter;
    Owners *groups = &kind->kind.groups;
    groups->slots = list_items(kind->slots);
    groups->count = kind->slots->len / groups->width;
    factors_sort_owners(c->planner->marks, *groups);
    for (size_t lane = 0; lane < groups->count; lane++)
        layout->lane_of[disjoint_find(
            c->group, c->planner->element_numbers[groups->slots[lane * groups->width]] - 1)] = (uint32_t)lane;
}

/* In the first column of its site in which its lane is free. */
static void add_local(PartBuilder *layout, const Element *element, uint32_t group)
{
    KindBuilder *kind = layout->kind_of[group];
    GPtrArray *columns = kind->kind.locals;
    uint32_t lane = layout->lane_of[group], lanes = kind->kind.groups.count, k = 0, passed = 0;
    for (; k < columns->len &&
           (list_at(kind->local_sites, k) != element->site || ((Slot *)columns->pdata[k])[lane] != SLOT_NONE);
         k++)
        passed += list_at(kind->local_sites, k) == element->site;
    if (passed == MOST_LOCALS_A_SITE)
        return;
    if (k == columns->len) {
        g_ptr_array_add(columns, memset(ARENA_NEW(layout->cutter->planner->arena, Slot, lanes), 0xFF,
                                        lanes * sizeof(Slot)));
        list_add(kind->local_sites, element->site);
    }
    ((Slot *)columns->pdata[k])[lane] = element->slot;
}

static GArray *lay_out(Cutter *c)
{
    uint32_t count = c->planner->element_count;
    g_autoptr(GHashTable) kinds =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    PartBuilder layout = {.cutter = c,
                          .parts = arena_list(c->planner->arena, sizeof(GaussianPart)),
                          .kinds = kinds,
                          .kinds_in_order = in_order,
                          .part_numbers = ARENA_NEW(c->arena, uint32_t, count + 1),
                          .kind_of = ARENA_NEW(c->arena, KindBuilder *, count),
                          .lane_of = ARENA_NEW(c->arena, uint32_t, count)};
    gather_members(&layout);
    for (guint k = 0; k < in_order->len; k++)
        give_lanes(&layout, in_order->pdata[k]);
    for (uint32_t e = 0; e < count; e++) {
        uint32_t groups[MOST_GROUPS_JOINED];
        if (groups_entered(c, e, groups) == 1)
            add_local(&layout, &c->planner->elements[e], groups[0]);
    }
    for (guint k = 0; k < in_order->len; k++) {
        const KindBuilder *kind = in_order->pdata[k];
        GaussianPart *part = &g_array_index(layout.parts, GaussianPart, kind->part);
        g_array_append_val(part->kinds, kind->kind);
        part->group_count += kind->kind.groups.count;
    }
    return layout.parts;
}

GArray *partition_linear(Planner *planner)
{
    Arena *arena = arena_new();
    uint32_t count = planner->element_count;
    Cutter c = {.planner = planner,
                .arena = arena,
                .linear = linearity_find(planner, LINEAR_IN_ALL),
                .edges = list_new(arena),
                .place = ARENA_NEW(arena, Place, planner->site_count),
                .members = ARENA_NEW(arena, uint32_t, planner->site_count),
                .group = ARENA_NEW(arena, uint32_t, count),
                .part = ARENA_NEW(arena, uint32_t, count),
                .size = ARENA_NEW(arena, uint32_t, count)};
    list_edges(&c);
    find_groups(&c);
    join_groups_that_share(&c);
    find_parts(&c);
    GArray *parts = lay_out(&c);
    arena_free(arena);
    return parts;
}
