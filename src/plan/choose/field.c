/* A Gaussian field: normal unknowns that are tied to too many others for a part's groups or a cohort. */
#include "graph/disjoint.h"
#include "plan/choose/cohorts.h"
#include "plan/choose/linearity.h"

enum { LARGEST_GOVERNING_BLOCK = 12, WIDEST_CONDITIONAL = 4, SHORT_LINK = 16, MOST_UPDATES = 48 };

/* A factorisation may cost so many times a reading of the factors, and a little more. */
static const double MOST_WORK = 100, FREE_WORK = 2e5;

#define NONE UINT32_MAX

typedef struct {
    Planner *planner;
    const Graph *graph;
    Arena *arena;
    Smoothness *smoothness;
    const bool *eligible;  /* by slot */
    uint8_t *served;       /* by slot */
    uint32_t *numbers;     /* by slot: its unknown in the pattern, or NONE */
    GArray *starts, *sets; /* as sparse.h has them */
} Finder;

enum { SERVED_IN_BLOCK = 1, SERVED_WELL };

static void mark(const Finder *f, Slots slots, uint8_t how)
{
    for (uint32_t k = 0; k < slots.count; k++)
        f->served[slots.slots[k]] = MAX(f->served[slots.slots[k]], how);
}

static bool has_reader(const Finder *f, Slot slot, bool (*is_such)(const Shape *shape))
{
    NodeList readers = walk_readers(f->graph, slot);
    for (uint32_t r = 0; r < readers.count; r++)
        if (is_such(node_shape(&f->graph->table, readers.nodes[r])))
            return true;
    return false;
}

static bool is_stored(const Shape *shape)
{
    return shape->kind != SHAPE_RANDOM;
}

static bool is_not_normal(const Shape *shape)
{
    return !linearity_is_plain(shape) && !linearity_is_flat(shape) && !linearity_is_bell(shape);
}

/* Coefficients with fixed priors are served by a part's block or, if there are not too many, by a gradient.
 */
static GArray *find_wanting(const Finder *f)
{
    const Planner *planner = f->planner;
    const bool *exact = linearity_find(f->planner, LINEAR_IN_ALL);
    uint32_t *counts = ARENA_NEW(f->arena, uint32_t, f->graph->statement_count);
    GArray *wanting = list_new(f->arena);
    for (int pass = 0; pass < 2; pass++) {
        for (const Element *e = planner->elements; e < planner->elements + planner->element_count; e++) {
            bool fixed = shape_has_fixed_prior(node_shape(planner->table, e->node));
            uint32_t *count = &counts[planner->table->nodes[e->node].statement];
            if (!f->eligible[e->slot] || f->served[e->slot] >= (fixed ? SERVED_IN_BLOCK : SERVED_WELL))
                continue;
            bool has_gradient = fixed && !exact[e - planner->elements] && !has_reader(f, e->slot, is_stored);
            *count += pass == 0;
            if (pass == 1 && *count >= (has_gradient ? MOST_COEFFICIENTS + 1 : LEAST_STATES))
                list_add(wanting, e->slot);
        }
    }
    return wanting;
}

/* Those that want it, and all that they are tied to. */
static void find_members(const Finder *f, const GArray *wanting, FieldLayout *field)
{
    const NodeTable *table = &f->graph->table;
    uint32_t *sets = ARENA_NEW(f->arena, uint32_t, f->graph->slot_count);
    disjoint_reset(sets, f->graph->slot_count);
    for (uint32_t node = 0; node < table->node_count; node++) {
        Slot own = table->nodes[node].slot, first = f->eligible[own] ? own : NONE;
        for (uint32_t h = 0; f->graph->live[node] && h < node_shape(table, node)->hole_count; h++) {
            Slot slot = node_row(table, node)[h];
            if (f->eligible[slot])
                disjoint_join(sets, slot, first = first == NONE ? slot : first);
        }
    }
    for (guint k = 0; k < wanting->len; k++)
        disjoint_join(sets, list_at(wanting, 0), list_at(wanting, k));
    uint32_t taken = disjoint_find(sets, list_at(wanting, 0));
    GArray *members = list_new(f->planner->arena), *links = list_new(f->planner->arena);
    for (const Element *e = f->planner->elements; e < f->planner->elements + f->planner->element_count; e++)
        if (disjoint_find(sets, e->slot) == taken)
            f->numbers[e->slot] = list_add(members, e->slot)->len - 1;
    for (uint32_t node = 0; node < table->node_count; node++)
        if (is_stored(node_shape(table, node)) && disjoint_find(sets, table->nodes[node].slot) == taken)
            f->numbers[table->nodes[node].slot] = members->len + list_add(links, node)->len - 1;
    field->members = (Slots){list_items(members), members->len};
    field->links = (NodeList){.nodes = list_items(links), links->len};
}

static GArray *add_unknowns_of(const Finder *f, uint32_t node, GArray *list)
{
    const Slot *row = node_row(&f->graph->table, node);
    for (uint32_t h = 0; h < node_shape(&f->graph->table, node)->hole_count; h++)
        if (f->numbers[row[h]] != NONE)
            list_add(list, f->numbers[row[h]]);
    return list;
}

typedef struct {
    double reading, pairs;
    double adding;   /* in each factorisation */
    double learning; /* each time that the stand-ins change */
} Costs;

/* A row that has the unknowns of the last adds no entry. */
static Costs add_factors(const Finder *f, Factors factors)
{
    Costs costs = {0};
    for (uint32_t k = 0, last = 0; k < factors.start[1]; k++) {
        const Shape *shape = node_shape(&f->graph->table, factors.nodes[k]);
        uint32_t start = f->sets->len, width = add_unknowns_of(f, factors.nodes[k], f->sets)->len - start;
        double pairs = (double)width * width / 2;
        costs.reading += shape->hole_count;
        costs.adding += shape->size > 1 ? pairs * shape->size / 3 : 0;
        costs.learning += is_not_normal(shape) ? pairs : 0;
        if (width == start - last &&
            memcmp(list_items(f->sets) + last, list_items(f->sets) + start, width * sizeof(uint32_t)) == 0) {
            f->sets->len = start;
            continue;
        }
        costs.pairs += pairs;
        list_add(f->starts, f->sets->len);
        last = start;
    }
    return costs;
}

/* Returns how many links it leaves out. */
static uint32_t add_links(const Finder *f, FieldLayout *field, Costs *costs)
{
    uint32_t updates = 0;
    GArray *terms = list_new(f->arena);
    field->longest_in_pattern =
        (uint32_t)fmax(SHORT_LINK, cbrt(50.0 * (field->members.count + field->links.count)));
    for (uint32_t k = 0; k < field->links.count; k++)
        updates += add_unknowns_of(f, field->links.nodes[k], g_array_set_size(terms, 0))->len >
                   field->longest_in_pattern;
    field->longest_in_pattern = updates > MOST_UPDATES ? NONE : field->longest_in_pattern;
    for (uint32_t k = 0; k < field->links.count; k++) {
        if (add_unknowns_of(f, field->links.nodes[k], g_array_set_size(terms, 0))->len >
            field->longest_in_pattern)
            continue;
        list_add(f->starts, list_add(list_append(f->sets, terms), field->members.count + k)->len);
        costs->reading += terms->len;
        costs->adding += (double)terms->len * terms->len / 2;
    }
    return updates > MOST_UPDATES ? 0 : updates;
}

/* It has no pattern if it would cost too much. */
static FieldLayout lay_out(const Finder *f, const GArray *wanting)
{
    FieldLayout field = {0};
    find_members(f, wanting, &field);
    Costs costs = add_factors(f, factors_of(f->planner->marks, f->arena,
                                            (Owners){(Slot *)field.members.slots, 1, field.members.count}));
    uint32_t updates = add_links(f, &field, &costs);
    double affordable = MOST_WORK * costs.reading + FREE_WORK;
    if (costs.adding > affordable || fmax(costs.pairs, costs.learning) > 2 * affordable)
        return (FieldLayout){0};
    uint32_t size = field.members.count + field.links.count;
    field.pattern = sparse_analyse(f->planner->arena, size, list_items(f->starts), list_items(f->sets),
                                   f->starts->len - 1, updates);
    field.learning_period = (uint32_t)ceil((costs.learning + 1) / (4 * costs.reading + FREE_WORK));
    return costs.adding + field.pattern->work > affordable ? (FieldLayout){0} : field;
}

/* Any other move of these would have to work out a long formula again. */
static void claim_costly(const Finder *f, FieldLayout field)
{
    const NodeTable *table = &f->graph->table;
    GArray *unknowns = list_new(f->arena);
    for (uint32_t node = 0; node < table->node_count; node++) {
        const Shape *shape = node_shape(table, node);
        bool is_conditional = shape->size == 1 && f->numbers[table->nodes[node].slot] != NONE;
        if (!f->graph->live[node] || (add_unknowns_of(f, node, g_array_set_size(unknowns, 0))->len <=
                                          (is_conditional ? WIDEST_CONDITIONAL : LARGEST_BLOCK) &&
                                      !is_stored(shape)))
            continue;
        for (guint k = 0; k < unknowns->len; k++)
            if (list_at(unknowns, k) < field.members.count)
                planner_element(f->planner, field.members.slots[list_at(unknowns, k)])->claimed = true;
    }
}

static void mark_effects(const Finder *f)
{
    const GArray *cohorts =
        cohorts_find(f->planner, f->smoothness, ARENA_NEW(f->arena, bool, f->graph->table.node_count));
    for (guint k = 0; k < cohorts->len; k++)
        mark(f, owners_slots(g_array_index(cohorts, CohortLayout, k).effects), SERVED_WELL);
}

void field_find(Planner *planner)
{
    if (planner->without & (WITHOUT_COLLAPSE | WITHOUT_BLOCKS | WITHOUT_GRADIENTS) ||
        planner->element_count < LEAST_STATES)
        return;
    Arena *arena = arena_new();
    Finder f = {planner,
                planner->graph,
                arena,
                smoothness_new(arena, planner),
                .served = ARENA_NEW(arena, uint8_t, planner->graph->slot_count),
                .starts = list_add(list_new(arena), 0),
                .sets = list_new(arena)};
    f.eligible = linearity_find_field(planner, f.smoothness);
    for (const GaussianPart *part = planner->list->parts;
         part < planner->list->parts + planner->list->part_count; part++) {
        mark(&f, owners_slots(part_population(part)), SERVED_IN_BLOCK);
        for (uint32_t k = 0; k < part->kinds->len; k++)
            mark(&f, owners_slots(part_kind(part, k)->groups), SERVED_WELL);
    }
    for (const Move *move = (Move *)planner->moves->data;
         move < (Move *)planner->moves->data + planner->moves->len; move++)
        mark(&f, move->moved, SERVED_WELL);
    const GArray *wanting = find_wanting(&f);
    if (wanting->len > 0) {
        mark_effects(&f);
        wanting = find_wanting(&f);
    }
    if (wanting->len > 0) {
        f.numbers = list_of_nones(arena, planner->graph->slot_count);
        planner->list->field = lay_out(&f, wanting);
        if (planner->list->field.pattern)
            claim_costly(&f, planner->list->field);
    }
    arena_free(arena);
}

static void add_governors(Planner *planner, GArray *units, Slots members, bool *covered)
{
    Factors factors =
        factors_of(planner->marks, planner->scratch, (Owners){(Slot *)members.slots, 1, members.count});
    const GArray *parents = walk_parents(planner->scratch, planner->graph, factors.nodes, factors.start[1]);
    GPtrArray *governors = arena_pointers(planner->scratch);
    for (guint k = 0, dimension = 0; k < units->len; k++) {
        Unit *unit = &g_array_index(units, Unit, k);
        uint32_t own = unit->siblings <= MOST_POPULATION_SIBLINGS ? blocks_dimension(planner, unit) : 0;
        if (own == 0 || covered[*unit->slots.slots] || planner_element(planner, *unit->slots.slots)->held ||
            !list_has(parents, *unit->slots.slots) || dimension + own > LARGEST_GOVERNING_BLOCK)
            continue;
        dimension += own;
        g_ptr_array_add(governors, unit);
        for (uint32_t j = 0; j < unit->slots.count; j++)
            covered[unit->slots.slots[j]] = true;
    }
    if (governors->len == 0)
        return;
    Move move = blocks_draft(planner, (Unit *const *)governors->pdata, governors->len, REASON_GOVERNS_FIELD);
    move.followers = members;
    move.coordinates = COORDINATES_OF_FIELD;
    move.auxiliary = true;
    planner_add_move(planner, move);
}

void field_move(Planner *planner, GArray *units)
{
    Slots members = planner->list->field.members;
    bool *covered = ARENA_NEW(planner->scratch, bool, planner->graph->slot_count);
    for (uint32_t k = 0; k < members.count; k++)
        covered[members.slots[k]] = true;
    guint plain = planner->moves->len;
    add_governors(planner, units, members, covered);
    planner_relieve(planner, covered, plain);
    planner_add_move(planner, (Move){.owners = {(Slot *)members.slots, 1, members.count},
                                     .method = METHOD_FIELD,
                                     .reason = REASON_FIELD});
}
