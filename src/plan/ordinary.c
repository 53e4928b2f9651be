#include "plan/ordinary.h"

#include "kernel/density.h"
#include "plan/lane_moves.h"
#include "runtime/update/enumerate.h"
#include "runtime/update/slice.h"

#include <math.h>

enum {
    LEAST_BATCH = 4, /* fewer owners are better off spreading their own factors over the lanes */
    /* A batch's slices all wait for the slowest, so past this Metropolis does more in the time. */
    MOST_SLICED_TOGETHER = 16,
    MOST_CHOICES = 32,
    MOST_CATEGORIES = 4096,
    MOST_UNROLLED_CODE = 40000,
    MOST_UNROLLED_ROWS = 1 << 22,
};

typedef enum { WAY_CONJUGATE, WAY_UNREAD, WAY_ENUMERATE, WAY_DISCRETE_SLICE, WAY_CONTINUOUS } Way;

static bool is_unread(const Planner *planner, const Unit *unit)
{
    const uint32_t *start = planner->graph->reader_start + *unit->slots.slots;
    const Shape *shape = node_shape(planner->table, unit->node);
    return shape->value_count == 1 && shape->dist->draw && start[1] - start[0] == 1;
}

/* Units of one batch move together if this is equal for them. Its lowest digit is their Way. */
static unsigned kind_of(const Planner *planner, const Unit *unit)
{
    if (unit->conjugacy.family != FAMILY_NONE)
        return WAY_CONJUGATE + 10 * (2 * unit->conjugacy.family + unit->conjugacy.bounded);
    if (is_unread(planner, unit))
        return WAY_UNREAD;
    const Dist *dist = node_shape(planner->table, unit->node)->dist;
    Range range = planner_range(planner, *unit->slots.slots);
    if (!dist->discrete)
        return WAY_CONTINUOUS + 10 * (2U * (isfinite(range.lower) != 0) + (isfinite(range.upper) != 0));
    return range.upper < (dist->id == DIST_CAT ? MOST_CATEGORIES : MOST_CHOICES) ? WAY_ENUMERATE
                                                                                 : WAY_DISCRETE_SLICE;
}

static void add_unread(Planner *planner, Owners owners)
{
    uint32_t *nodes = ARENA_NEW(planner->arena, uint32_t, owners.count);
    for (uint32_t i = 0; i < owners.count; i++)
        nodes[i] = planner->graph->slot_node[owners.slots[i]];
    NodeList spec = {nodes, owners.count};
    planner_add_step(planner,
                     (NewStep){.update = conjugate_draw_unread,
                               .spec = &spec,
                               .spec_size = sizeof spec,
                               .spoils = owners_slots(owners)},
                     (StepNote){.moved = owners_slots(owners),
                                .owners = owners.count,
                                .exact = true,
                                .updater = "draw within its bounds",
                                .why = "It is censored, and nothing else reads it."});
}

static void add_each_choice(const void *context, const BoundTerm *bound, Expr *sums)
{
    const Enumeration *spec = context;
    Expr density = density_expression(bound->pool, bound->term->shape, bound->roots, bound->moving);
    for (uint32_t k = 0; k < spec->choices; k++) {
        Expr choice = expr_const(bound->pool, spec->least + k);
        sums[k] = density;
        algebra_substitute(bound->pool, &sums[k], 1, bound->targets, &choice, 1);
    }
}

/* Writing every choice into one kernel folds away the selections that depend on it. */
static bool can_unroll_choices(Planner *planner, Arena *arena, Factors factors, uint64_t choices)
{
    if (factors.stored.count > 0 || !summing_has_expressions(planner, factors) ||
        choices * factors.start[factors.owners] > MOST_UNROLLED_ROWS)
        return false;
    const GPtrArray *terms = terms_of(planner, arena, factors);
    uint64_t length = 0;
    for (guint t = 0; t < terms->len; t++) {
        const Shape *shape = ((const Term *)terms->pdata[t])->shape;
        length += 4 + shape->length - shape->hole_count;
    }
    return choices * length <= MOST_UNROLLED_CODE;
}

static void add_enumeration(Planner *planner, Arena *arena, Owners owners, Factors factors)
{
    Range all = {INFINITY, -INFINITY};
    for (uint32_t i = 0; i < owners.count; i++) {
        Range range = planner_range(planner, owners.slots[i]);
        all = (Range){fmin(all.lower, range.lower), fmax(all.upper, range.upper)};
    }
    Slots slots = planner_keep(planner, owners_slots(owners));
    Enumeration spec = {.slots = slots.slots,
                        .least = all.lower,
                        .choices = (uint32_t)fmax(all.upper - all.lower + 1, 2),
                        .stored = factors.stored};
    if (can_unroll_choices(planner, arena, factors, spec.choices)) {
        spec.sums = summing_build(planner, owners, factors, (Summands){spec.choices, add_each_choice, &spec});
    } else {
        spec.sums = summing_log_density(planner, owners, factors);
        spec.work = kernel_set_reserve(planner->kernels, (size_t)spec.choices * spec.sums.stride, 0);
    }
    planner_add_step(
        planner, (NewStep){enumerate_update, &spec, sizeof spec, slots, factors.stored},
        (StepNote){.moved = slots,
                   .owners = owners.count,
                   .updater = "enumeration",
                   .why = arena_printf(planner->arena, "It has at most %u values, so each is weighed.",
                                       spec.choices)});
}

static void add_slice(Planner *planner, Owners owners, Factors factors, bool discrete, const char *why)
{
    Slots slots = planner_keep(planner, owners_slots(owners));
    Range *ranges = ARENA_NEW(planner->arena, Range, owners.count);
    for (uint32_t i = 0; i < owners.count; i++)
        ranges[i] = planner_range(planner, owners.slots[i]);
    Slice spec = {.slots = slots.slots, .ranges = ranges, .discrete = discrete, .stored = factors.stored};
    spec.sums = summing_log_density(planner, owners, factors);
    spec.widths = kernel_set_reserve(planner->kernels, owners.count, 0);
    spec.work = kernel_set_reserve(planner->kernels, (size_t)owners.count * SLICE_WORK, 0);
    planner_add_step(planner, (NewStep){slice_update, &spec, sizeof spec, slots, factors.stored},
                     (StepNote){.moved = slots,
                                .owners = owners.count,
                                .updater = discrete ? "discrete slice" : "slice",
                                .why = why});
}

static void add_continuous(Planner *planner, Owners owners, Factors factors, const char *reason)
{
    const char *why = arena_printf(planner->arena, "Not conjugate: %s.", reason);
    if (owners.count <= MOST_SLICED_TOGETHER || factors.stored.count > 0 ||
        !summing_has_expressions(planner, factors)) {
        add_slice(planner, owners, factors, false, why);
        return;
    }
    g_autoptr(Frame) frame = frame_new(planner->kernels, owners.count);
    LaneTarget target = {
        .frame = frame, .slots = owners.slots, .x = *summing_targets(frame, owners), .others = factors};
    target.log_density = expr_const(frame->pool, 0);
    target.determinant = expr_const(frame->pool, 1);
    lane_moves_add_step(planner, &target, why);
}

static void add_step(Planner *planner, Owners owners, Way way, Conjugacy conjugacy)
{
    if (way == WAY_CONJUGATE) {
        conjugacy_add_step(planner, owners, conjugacy);
        return;
    }
    Arena *arena = arena_new();
    Factors factors = factors_of(planner, arena, owners);
    roles_begin(planner, owners, factors);
    if (way == WAY_UNREAD)
        add_unread(planner, owners);
    else if (way == WAY_ENUMERATE)
        add_enumeration(planner, arena, owners, factors);
    else if (way == WAY_DISCRETE_SLICE)
        add_slice(planner, owners, factors, true, "It is a count with too many values to weigh each.");
    else
        add_continuous(planner, owners, factors, conjugacy.reason);
    roles_end(planner, owners, factors);
    arena_free(arena);
}

/* Takes the first unit, and those of its batch that are of its kind. */
static void add_like(Planner *planner, Unit *first, const Unit *end)
{
    unsigned kind = kind_of(planner, first);
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    for (Unit *unit = first; unit < end && unit->batch == first->batch; unit++) {
        if (!unit->taken && kind_of(planner, unit) == kind) {
            unit->taken = true;
            g_array_append_vals(slots, unit->slots.slots, unit->slots.count);
        }
    }
    Owners owners = {(Slot *)slots->data, slots->len / first->slots.count, first->slots.count};
    Way way = kind % 10;
    if (way == WAY_UNREAD || (owners.count >= LEAST_BATCH && !(planner->without & WITHOUT_BATCHES))) {
        factors_sort_owners(planner, owners);
        add_step(planner, owners, way, first->conjugacy);
        return;
    }
    for (size_t i = 0; i < owners.count; i++)
        add_step(planner, (Owners){owners.slots + i * owners.width, 1, owners.width}, way, first->conjugacy);
}

void ordinary_add_steps(Planner *planner, GArray *units)
{
    for (guint k = 0; k < units->len; k++)
        if (!g_array_index(units, Unit, k).taken)
            add_like(planner, &g_array_index(units, Unit, k), &g_array_index(units, Unit, units->len));
}
