#include "plan/collapse.h"

#include "plan/conjugacy.h"
#include "plan/lane_moves.h"
#include "plan/partition.h"
#include "plan/parts.h"
#include "runtime/update/gaussian.h"

#include <string.h>

/* Groups' nonlinear unknowns and the population means drift together slowly, and over-relaxing the
 * means speeds that by a third. It slows their squares, so models with no such drift go without. */
static const double RELAXATION = 0.8;

static void mark_factors(Collapse *collapse, Factors factors, uint32_t part, bool of_group)
{
    for (uint32_t k = 0; k < factors.start[factors.owners]; k++)
        collapse->part_of[factors.nodes[k]] = 2 * (part + 1) + of_group;
}

static void note_cache_reads(Planner *planner, Slot slot)
{
    if (slot >= planner->graph->slot_count)
        return;
    uint32_t *reader = &planner->cache_reader[slot], part = planner->cache_flags->len;
    *reader = *reader == 0 || *reader == part ? part : CACHES_MANY;
}

static void note_what_caches_read(Planner *planner, const Kind *kind)
{
    Frame *frame = kind->frame;
    g_autoptr(GArray) parts = algebra_parts(frame->pool, kind->sums, kind->sum_count);
    for (guint i = 0; i < parts->len; i++) {
        Expr e = g_array_index(parts, Expr, i);
        const FrameColumn *column = frame_column(frame, e);
        if (expr_op(frame->pool, e) == OP_VAR)
            note_cache_reads(planner, (Slot)frame->pool->code[e].index);
        if (!column || frame_fact(frame, e)->fixed)
            continue;
        const double *slots = g_bytes_get_data(column->entries, NULL);
        for (size_t k = frame_packed_length(frame, column->loop); k-- > 0;)
            note_cache_reads(planner, (Slot)slots[k]);
    }
}

static void find_caches(Kind *kind, size_t total_count)
{
    Frame *frame = kind->frame;
    g_autoptr(GArray) parts = algebra_parts(frame->pool, kind->marginal.totals, total_count);
    kind->sums = ARENA_NEW(frame->arena, Expr, parts->len);
    kind->cached = ARENA_NEW(frame->arena, Expr, parts->len);
    kind->caches = ARENA_NEW(frame->arena, Slot, parts->len);
    kind->shadows = ARENA_NEW(frame->arena, Slot, parts->len);
    for (guint i = 0; i < parts->len; i++) {
        Expr e = g_array_index(parts, Expr, i);
        if (expr_op(frame->pool, e) == OP_SUM && !frame_fact(frame, e)->fixed) {
            uint32_t k = kind->sum_count++;
            kind->sums[k] = e;
            kind->caches[k] = frame_reserve(frame, 0);
            kind->cached[k] = frame_state(frame, kind->caches[k]);
        }
    }
}

/* The roots with every sum read from its cache, but for those that depend on `moving`. */
static Expr *from_caches(const Kind *kind, const Expr *roots, size_t count, Depends *moving)
{
    Arena *arena = kind->frame->arena;
    Expr *result = arena_copy(arena, roots, count, sizeof *roots),
         *to = ARENA_NEW(arena, Expr, kind->sum_count);
    for (uint32_t k = 0; k < kind->sum_count; k++)
        to[k] = moving && depends_on(moving, kind->sums[k]) ? kind->sums[k] : kind->cached[k];
    algebra_substitute(kind->frame->pool, result, count, kind->sums, to, kind->sum_count);
    return result;
}

static const Kernel *totals_kernel(const Kind *kind, Wanted wanted, size_t count, Depends *moving)
{
    const Expr *totals = from_caches(kind, kind->marginal.totals, count, moving);
    for (uint32_t k = wanted & WANT_VALUE ? GAUSSIAN_VALUE : GAUSSIAN_GRADIENT; k < count; k++)
        frame_total(kind->frame, k, totals[k]);
    return frame_finish(kind->frame);
}

static Slots member_column(Planner *planner, Owners groups, size_t member)
{
    g_autofree Slot *column = g_new(Slot, groups.count);
    for (size_t i = 0; i < groups.count; i++)
        column[i] = groups.slots[i * groups.width + member];
    return planner_keep(planner, (Slots){column, groups.count});
}

static bool lanes_share_a_factor(Planner *planner, Factors factors)
{
    bool shared = false;
    for (uint32_t k = 0; k < factors.start[factors.owners]; k++)
        shared |= planner->node_mark[factors.nodes[k]]++ > 0;
    for (uint32_t k = 0; k < factors.start[factors.owners]; k++)
        planner->node_mark[factors.nodes[k]] = 0;
    return shared;
}

typedef struct {
    Owners owners;
    Factors others;
} Local;

/* Keeps the locals that most lanes have, and that lanes can move at once. */
static GArray *usable_locals(Collapse *collapse, Arena *arena, const GroupKind *layout)
{
    Planner *planner = collapse->planner;
    GArray *locals = arena_list(arena, sizeof(Local));
    for (guint k = 0; k < layout->locals->len; k++) {
        Local local = {.owners = {layout->locals->pdata[k], layout->groups.count, 1}};
        uint32_t present = 0;
        for (uint32_t l = 0; l < local.owners.count; l++)
            present += local.owners.slots[l] != SLOT_NONE;
        local.others =
            factors_filter(arena, factors_of(planner, arena, local.owners), is_outside_groups, collapse);
        if (2 * present >= local.owners.count && !lanes_share_a_factor(planner, local.others) &&
            summing_has_expressions(planner, local.others) &&
            lane_moves_ranges_agree(planner, local.owners.slots, local.owners.count))
            g_array_append_val(locals, local);
    }
    return locals;
}

/* A lane with no such local reads a slot that no move of locals writes. */
static Expr local_column(Frame *frame, Owners groups, const Slot *slots)
{
    g_autofree Slot *filled = g_new(Slot, groups.count);
    for (size_t l = 0; l < groups.count; l++)
        filled[l] = slots[l] != SLOT_NONE ? slots[l] : groups.slots[l * groups.width];
    return frame_slots(frame, NO_LOOP, filled);
}

static void move_local(Planner *planner, const Part *part, const Kind *kind, const Local *local, Expr x)
{
    LaneTarget target = {.frame = kind->frame,
                         .slots = local->owners.slots,
                         .x = x,
                         .log_density = kind->marginal.log_density,
                         .determinant = kind->marginal.determinant,
                         .sums = kind->sums,
                         .caches = kind->caches,
                         .sum_count = kind->sum_count,
                         .others = local->others,
                         .part = part->runtime};
    lane_moves_add_step(planner, &target,
                        "Each is nonlinear and belongs to one group, whose linear unknowns are integrated "
                        "out while it moves.");
    for (uint32_t l = 0; l < local->owners.count; l++)
        if (local->owners.slots[l] != SLOT_NONE)
            planner_element(planner, local->owners.slots[l])->claimed = true;
}

static void set_roles(Planner *planner, const Kind *kind, Slots block, const GArray *locals, bool on)
{
    uint32_t next = ROLE_FIRST + kind->groups.width;
    roles_assign(planner, kind->groups, on ? ROLE_FIRST : ROLE_NONE);
    roles_assign(planner, (Owners){(Slot *)block.slots, 1, block.count}, on ? next : ROLE_NONE);
    for (guint k = 0; k < locals->len; k++)
        roles_assign(planner, g_array_index(locals, Local, k).owners,
                     on ? next + block.count + k : ROLE_NONE);
}

/* `anchors` begins with the population block's, and gains one for each member of a group. */
static void write_kind(Collapse *collapse, uint32_t number, Kind *kind, const GroupKind *layout,
                       GArray *anchors)
{
    Planner *planner = collapse->planner;
    const Part *part = &collapse->parts[number];
    Slots block = part->runtime->population;
    Frame *frame = kind->frame = arena_adopt(
        planner->scratch, frame_new(planner->kernels, layout->groups.count), (GDestroyNotify)frame_free);
    kind->groups = layout->groups;
    Arena *arena = arena_new();
    Factors factors = factors_of(planner, arena, kind->groups);
    mark_factors(collapse, factors, number, true);
    const GArray *locals = usable_locals(collapse, arena, layout);
    collapse->has_locals |= locals->len > 0;

    uint32_t width = kind->groups.width;
    Expr *leaves = ARENA_NEW(arena, Expr, width + 2 * block.count + locals->len),
         *current = leaves + width + block.count;
    for (uint32_t k = 0; k < width; k++) {
        Anchor anchor = {member_column(planner, kind->groups, k), frame_reserve(frame, 0)};
        g_array_append_val(anchors, anchor);
        leaves[k] = frame_state(frame, anchor.to);
    }
    for (uint32_t k = 0; k < block.count; k++) {
        leaves[width + k] = frame_slot(frame, g_array_index(anchors, Anchor, 0).to + k);
        current[k] = frame_slot(frame, block.slots[k]);
    }
    for (guint k = 0; k < locals->len; k++)
        current[block.count + k] =
            local_column(frame, kind->groups, g_array_index(locals, Local, k).owners.slots);
    MarginalInputs inputs = {width, block.count, leaves, current, current + block.count, locals->len};
    set_roles(planner, kind, block, locals, true);
    kind->marginal = marginal_write(planner, frame, factors, &inputs);
    set_roles(planner, kind, block, locals, false);

    find_caches(kind, gaussian_sum_count(block.count));
    note_what_caches_read(planner, kind);
    for (guint k = 0; k < locals->len; k++)
        move_local(planner, part, kind, &g_array_index(locals, Local, k), inputs.locals[k]);
    arena_free(arena);
}

static const Kernel *refresh_kernel(const Kind *kind)
{
    for (uint32_t k = 0; k < kind->sum_count; k++)
        frame_store(kind->frame, kind->caches[k], kind->sums[k]);
    return frame_finish(kind->frame);
}

static const Kernel *draw_kernel(Planner *planner, const Kind *kind)
{
    const Expr *draw = from_caches(kind, kind->marginal.draw, kind->groups.width, NULL);
    for (uint32_t k = 0; k < kind->groups.width; k++)
        frame_scatter(kind->frame, member_column(planner, kind->groups, k).slots, draw[k]);
    return frame_finish(kind->frame);
}

typedef struct {
    uint32_t width;
    Wanted wanted;
} BlockSums;

static void add_gaussian(const void *context, const BoundTerm *bound, Expr *sums)
{
    const BlockSums *block = context;
    conjugacy_gaussian_sums(bound, block->width, sums);
    if (!(block->wanted & WANT_VALUE))
        sums[GAUSSIAN_VALUE] = expr_const(bound->pool, 0);
}

static const Sums *alone_sums(Planner *planner, Part *part, Wanted wanted)
{
    Sums *sums = &part->alone_sums[wanted];
    if (sums->count == 0) {
        Owners owner = {(Slot *)part->runtime->population.slots, 1, part->runtime->population.count};
        BlockSums block = {owner.width, wanted};
        roles_assign(planner, owner, ROLE_FIRST);
        *sums = summing_build(planner, owner, part->alone,
                              (Summands){(uint32_t)gaussian_sum_count(owner.width), add_gaussian, &block});
        roles_assign(planner, owner, ROLE_NONE);
    }
    return sums;
}

Sums part_sums(Planner *planner, Part *part, Wanted wanted, Depends *const *moving, GArray *copies)
{
    size_t count = wanted & WANT_BLOCK ? gaussian_sum_count(part->runtime->population.count) : 1;
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    for (uint32_t k = 0; k < part->runtime->kind_count; k++) {
        Kind *kind = &part->kinds[k];
        for (uint32_t s = 0; moving && s < kind->sum_count; s++) {
            if (!depends_on(moving[k], kind->sums[s]))
                continue;
            kind->shadows[s] = kind->shadows[s] ? kind->shadows[s] : frame_reserve(kind->frame, 0);
            frame_store(kind->frame, kind->shadows[s], kind->sums[s]);
            CacheCopy copy = {kind->shadows[s], kind->caches[s], kind->frame->blocks * LANES};
            g_array_append_val(copies, copy);
        }
        g_ptr_array_add(kernels, (gpointer)totals_kernel(kind, wanted, count, moving ? moving[k] : NULL));
    }
    const Sums *alone = wanted & WANT_BLOCK ? alone_sums(planner, part, wanted) : NULL;
    for (uint32_t k = 0; alone && k < alone->kernel_count; k++)
        g_ptr_array_add(kernels, (gpointer)alone->kernels[k]);
    return summing_totals(planner, (uint32_t)count, kernels);
}

static void write_part(Collapse *collapse, uint32_t number, const PartLayout *layout)
{
    Planner *planner = collapse->planner;
    Part *part = &collapse->parts[number];
    LinearPart *runtime = part->runtime = ARENA_NEW(planner->arena, LinearPart, 1);
    runtime->population =
        planner_keep(planner, (Slots){(Slot *)layout->population->data, layout->population->len});
    runtime->kind_count = layout->kinds->len;
    runtime->fresh = kernel_set_reserve(planner->kernels, 1, 0);
    runtime->held = kernel_set_reserve(planner->kernels, 1, 0);
    g_array_append_val(planner->cache_flags, runtime->fresh);
    GArray *anchors = arena_list(planner->arena, sizeof(Anchor));
    Anchor block = {runtime->population, kernel_set_reserve(planner->kernels, runtime->population.count, 0)};
    g_array_append_val(anchors, block);
    part->kinds = ARENA_NEW(planner->scratch, Kind, runtime->kind_count);
    const Kernel **refresh = ARENA_NEW(planner->arena, const Kernel *, runtime->kind_count);
    const Kernel **draw = ARENA_NEW(planner->arena, const Kernel *, runtime->kind_count);
    for (uint32_t k = 0; k < runtime->kind_count; k++) {
        write_kind(collapse, number, &part->kinds[k], &g_array_index(layout->kinds, GroupKind, k), anchors);
        refresh[k] = refresh_kernel(&part->kinds[k]);
        draw[k] = draw_kernel(planner, &part->kinds[k]);
    }
    runtime->refresh = refresh;
    runtime->draw = draw;
    runtime->anchors = (Anchor *)anchors->data;
    runtime->anchor_count = anchors->len;
    if (runtime->population.count > 0) {
        Arena *arena = arena_new();
        Owners owner = {(Slot *)runtime->population.slots, 1, runtime->population.count};
        part->alone =
            factors_filter(planner->scratch, factors_of(planner, arena, owner), is_outside_groups, collapse);
        arena_free(arena);
        mark_factors(collapse, part->alone, number, false);
        runtime->totals = part_sums(planner, part, WANT_BLOCK, NULL, NULL);
    }
}

Collapse *collapse_begin(Planner *planner)
{
    Collapse *collapse = ARENA_NEW(planner->scratch, Collapse, 1);
    collapse->planner = planner;
    collapse->part_of = ARENA_NEW(planner->scratch, uint32_t, planner->table->node_count);
    if (planner->without & WITHOUT_COLLAPSE)
        return collapse;
    const GArray *layouts = partition_linear(planner);
    collapse->part_count = layouts->len;
    collapse->parts = ARENA_NEW(planner->scratch, Part, layouts->len);
    for (uint32_t k = 0; k < layouts->len; k++)
        write_part(collapse, k, &g_array_index(layouts, PartLayout, k));
    return collapse;
}

static const char *draw_reason(Planner *planner, const Part *part, uint32_t groups)
{
    const char *linear = "Given everything else these are jointly normal: they enter only the means of "
                         "normal nodes, and linearly.";
    Slots block = part->runtime->population;
    if (groups == 0)
        return linear;
    if (block.count == 0)
        return arena_printf(planner->arena, "%s They fall into %u independent groups.", linear, groups);
    return arena_printf(planner->arena,
                        "%s The block %s is drawn with the %u groups integrated out, and then each group.",
                        linear, plan_slots_text(planner->graph, planner->scratch, block), groups);
}

void collapse_end(Collapse *collapse)
{
    Planner *planner = collapse->planner;
    for (const Part *part = collapse->parts; part < collapse->parts + collapse->part_count; part++) {
        g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
        g_array_append_vals(slots, part->runtime->population.slots, part->runtime->population.count);
        part->runtime->relaxation = collapse->has_locals && !part->left_stale ? RELAXATION : 0;
        uint32_t groups = 0;
        for (const Kind *kind = part->kinds; kind < part->kinds + part->runtime->kind_count; kind++) {
            g_array_append_vals(slots, kind->groups.slots, owners_slots(kind->groups).count);
            groups += kind->groups.count;
        }
        planner_add_step(
            planner,
            (NewStep){.update = linear_draw, .spec = part->runtime, .spec_size = sizeof *part->runtime},
            (StepNote){.moved = {(Slot *)slots->data, slots->len},
                       .owners = MAX(groups, 1),
                       .exact = true,
                       .updater = slots->len > 1 ? "joint normal draw" : "normal draw",
                       .why = draw_reason(planner, part, groups)});
    }
}
