#include "plan/emit/linear.h"

#include "runtime/update/gaussian.h"
#include "runtime/update/relax.h"

static void note_cache_reads(PlanEmitter *emitter, uint32_t part, Slot slot)
{
    if (slot >= emitter->graph->slot_count)
        return;
    uint32_t *reader = &emitter->cache_reader[slot];
    *reader = *reader == 0 || *reader == part + 1 ? part + 1 : CACHES_MANY;
}

static void note_what_caches_read(PlanEmitter *emitter, uint32_t part, const KindKernels *kind)
{
    Frame *frame = kind->frame;
    g_autoptr(GArray) parts = algebra_parts(frame->pool, kind->sums, kind->sum_count);
    for (guint i = 0; i < parts->len; i++) {
        Expr e = g_array_index(parts, Expr, i);
        const FrameColumn *column = frame_column(frame, e);
        if (expr_op(frame->pool, e) == OP_VAR)
            note_cache_reads(emitter, part, (Slot)frame->pool->code[e].index);
        if (!column || frame_fact(frame, e)->fixed)
            continue;
        const double *slots = g_bytes_get_data(column->entries, NULL);
        for (size_t k = frame_packed_length(frame, column->loop); k-- > 0;)
            note_cache_reads(emitter, part, (Slot)slots[k]);
    }
}

static void find_caches(KindKernels *kind, size_t total_count)
{
    Frame *frame = kind->frame;
    g_autoptr(GArray) parts = algebra_parts(frame->pool, kind->marginal.totals, total_count);
    kind->sums = ARENA_NEW(frame->arena, Expr, parts->len);
    kind->caches = ARENA_NEW(frame->arena, Slot, parts->len);
    kind->shadows = ARENA_NEW(frame->arena, Slot, parts->len);
    for (guint i = 0; i < parts->len; i++) {
        Expr e = g_array_index(parts, Expr, i);
        if (expr_op(frame->pool, e) == OP_SUM && !frame_fact(frame, e)->fixed) {
            uint32_t k = kind->sum_count++;
            kind->sums[k] = e;
            kind->caches[k] = frame_reserve(frame, 0);
        }
    }
}

Expr *linear_from_caches(const KindKernels *kind, const Expr *roots, size_t count, Depends *moving)
{
    Arena *arena = kind->frame->arena;
    Expr *result = arena_copy(arena, roots, count, sizeof *roots),
         *to = ARENA_NEW(arena, Expr, kind->sum_count);
    for (uint32_t k = 0; k < kind->sum_count; k++)
        to[k] = moving && depends_on(moving, kind->sums[k]) ? kind->sums[k]
                                                            : frame_state(kind->frame, kind->caches[k]);
    algebra_substitute(kind->frame->pool, result, count, kind->sums, to, kind->sum_count);
    return result;
}

static const Kernel *totals_kernel(const KindKernels *kind, PartSums wanted, size_t count, Depends *moving)
{
    const Expr *totals = linear_from_caches(kind, kind->marginal.totals, count, moving);
    for (uint32_t k = wanted & SUMS_LIKELIHOOD ? GAUSSIAN_VALUE : GAUSSIAN_GRADIENT; k < count; k++)
        frame_total(kind->frame, k, totals[k]);
    return frame_finish(kind->frame);
}

static Slots member_column(PlanEmitter *emitter, Owners groups, size_t member)
{
    g_autofree Slot *column = g_new(Slot, groups.count);
    for (size_t i = 0; i < groups.count; i++)
        column[i] = groups.slots[i * groups.width + member];
    return (Slots){kernel_set_table(emitter->kernels, column, groups.count * sizeof(Slot)), groups.count};
}

/* A lane with no such local reads a slot that no move of locals writes. */
static Expr local_column(Frame *frame, Owners groups, const Slot *slots)
{
    g_autofree Slot *filled = g_new(Slot, groups.count);
    for (size_t l = 0; l < groups.count; l++)
        filled[l] = slots[l] != SLOT_NONE ? slots[l] : groups.slots[l * groups.width];
    return frame_slots(frame, NO_LOOP, filled);
}

static void set_roles(PlanEmitter *emitter, const GroupKind *layout, Owners block, bool on)
{
    uint32_t next = ROLE_FIRST + layout->groups.width;
    roles_assign(emitter->marks, layout->groups, on ? ROLE_FIRST : ROLE_NONE);
    roles_assign(emitter->marks, block, on ? next : ROLE_NONE);
    for (guint k = 0; k < layout->locals->len; k++)
        roles_assign(emitter->marks, (Owners){layout->locals->pdata[k], layout->groups.count, 1},
                     on ? next + block.width + k : ROLE_NONE);
}

/* `anchors` begins with the population block's, and gains one for each member of a group. */
static KindKernels write_kind(PlanEmitter *emitter, const GroupKind *layout, Owners block, GArray *anchors)
{
    Owners groups = layout->groups;
    Frame *frame =
        arena_adopt(emitter->scratch, frame_new(emitter->kernels, groups.count), (GDestroyNotify)frame_free);
    Expr *leaves = ARENA_NEW(frame->arena, Expr, groups.width + 2 * block.width + layout->locals->len),
         *current = leaves + groups.width + block.width, *locals = current + block.width;
    for (uint32_t k = 0; k < groups.width; k++) {
        Anchor anchor = {member_column(emitter, groups, k), frame_reserve(frame, 0)};
        g_array_append_val(anchors, anchor);
        leaves[k] = frame_state(frame, anchor.to);
    }
    for (uint32_t k = 0; k < block.width; k++) {
        leaves[groups.width + k] = frame_slot(frame, g_array_index(anchors, Anchor, 0).to + k);
        current[k] = frame_slot(frame, block.slots[k]);
    }
    for (guint k = 0; k < layout->locals->len; k++)
        locals[k] = local_column(frame, groups, layout->locals->pdata[k]);
    MarginalInputs inputs = {groups.width, block.width, leaves, current, locals, layout->locals->len};
    Arena *arena = arena_new();
    set_roles(emitter, layout, block, true);
    KindKernels kind = {
        .frame = frame,
        .marginal = marginal_write(emitter, frame, factors_of(emitter->marks, arena, groups), &inputs),
        .locals = locals};
    set_roles(emitter, layout, block, false);
    arena_free(arena);
    find_caches(&kind, gaussian_sum_count(block.width));
    return kind;
}

static const Kernel *refresh_kernel(const KindKernels *kind)
{
    for (uint32_t k = 0; k < kind->sum_count; k++)
        frame_store(kind->frame, kind->caches[k], kind->sums[k]);
    return frame_finish(kind->frame);
}

static const Kernel *draw_kernel(PlanEmitter *emitter, const KindKernels *kind, Owners groups)
{
    const Expr *draw = linear_from_caches(kind, kind->marginal.draw, groups.width, NULL);
    for (uint32_t k = 0; k < groups.width; k++)
        frame_scatter(kind->frame, member_column(emitter, groups, k).slots, draw[k]);
    return frame_finish(kind->frame);
}

typedef struct {
    uint32_t width;
    PartSums wanted;
} BlockSums;

static void add_gaussian(const void *context, const BoundPlate *bound, Expr *sums)
{
    const BlockSums *block = context;
    summing_gaussian(bound, block->width, sums);
    if (!(block->wanted & SUMS_LIKELIHOOD))
        sums[GAUSSIAN_VALUE] = expr_const(bound->pool, 0);
}

static const Sums *alone_sums(PlanEmitter *emitter, PartKernels *part, PartSums wanted)
{
    Sums *sums = &part->alone_sums[wanted];
    if (sums->count == 0) {
        Owners owner = {(Slot *)part->runtime->population.slots, 1, part->runtime->population.count};
        BlockSums block = {owner.width, wanted};
        roles_assign(emitter->marks, owner, ROLE_FIRST);
        *sums = summing_build(emitter, owner, part->alone,
                              (Summands){(uint32_t)gaussian_sum_count(owner.width), add_gaussian, &block});
        roles_assign(emitter->marks, owner, ROLE_NONE);
    }
    return sums;
}

/* `moving` has an entry for each kind, or is NULL to read every sum from its cache. */
static Sums part_sums(PlanEmitter *emitter, PartKernels *part, PartSums wanted, Depends *const *moving,
                      GArray *copies)
{
    size_t count = wanted & SUMS_POPULATION ? gaussian_sum_count(part->runtime->population.count) : 1;
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    for (uint32_t k = 0; k < part->runtime->kind_count; k++) {
        KindKernels *kind = &part->kinds[k];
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
    const Sums *alone = wanted & SUMS_POPULATION ? alone_sums(emitter, part, wanted) : NULL;
    for (uint32_t k = 0; alone && k < alone->kernel_count; k++)
        g_ptr_array_add(kernels, (gpointer)alone->kernels[k]);
    return summing_totals(emitter, (uint32_t)count, kernels);
}

static void write_part(PlanEmitter *emitter, uint32_t number)
{
    const GaussianPart *layout = &emitter->list->parts[number];
    Owners population = part_population(layout);
    PartKernels *part = &emitter->parts[number];
    LinearPart *runtime = part->runtime = ARENA_NEW(emitter->arena, LinearPart, 1);
    runtime->population = owners_slots(population);
    runtime->kind_count = layout->kinds->len;
    runtime->fresh = emitter->cache_flags[number] = kernel_set_reserve(emitter->kernels, 1, 0);
    runtime->conditioned = kernel_set_reserve(emitter->kernels, 1, 0);
    GArray *anchors = arena_list(emitter->arena, sizeof(Anchor));
    Anchor block = {runtime->population, kernel_set_reserve(emitter->kernels, population.width, 0)};
    g_array_append_val(anchors, block);
    part->kinds = ARENA_NEW(emitter->scratch, KindKernels, runtime->kind_count);
    const Kernel **refresh = ARENA_NEW(emitter->arena, const Kernel *, runtime->kind_count);
    const Kernel **draw = ARENA_NEW(emitter->arena, const Kernel *, runtime->kind_count);
    for (uint32_t k = 0; k < runtime->kind_count; k++) {
        part->kinds[k] = write_kind(emitter, part_kind(layout, k), population, anchors);
        note_what_caches_read(emitter, number, &part->kinds[k]);
        refresh[k] = refresh_kernel(&part->kinds[k]);
        draw[k] = draw_kernel(emitter, &part->kinds[k], part_kind(layout, k)->groups);
    }
    runtime->refresh = refresh;
    runtime->draw = draw;
    runtime->anchors = (Anchor *)anchors->data;
    runtime->anchor_count = anchors->len;
    if (population.width > 0) {
        Arena *arena = arena_new();
        part->alone = factors_outside(emitter->scratch, factors_of(emitter->marks, arena, population),
                                      emitter->memberships, INTEGRATE_GROUPS);
        arena_free(arena);
        runtime->totals = part_sums(emitter, part, SUMS_POPULATION, NULL, NULL);
    }
}

void linear_write_parts(PlanEmitter *emitter)
{
    emitter->memberships = parts_memberships(emitter->scratch, emitter->list, &(Slot){0});
    emitter->parts = ARENA_NEW(emitter->scratch, PartKernels, emitter->list->part_count);
    emitter->cache_flags = ARENA_NEW(emitter->arena, Slot, emitter->list->part_count + 1);
    emitter->cache_reader = ARENA_NEW(emitter->scratch, uint32_t, emitter->graph->slot_count);
    for (const Move *move = emitter->list->moves; move < emitter->list->moves + emitter->list->count;
         move++) {
        double before = emitter->kernels->work;
        emitter->kernels->runs = emit_runs(emitter->list, move);
        if (move->method == METHOD_GAUSSIAN_PART && !emitter->parts[*move->parts].runtime)
            write_part(emitter, *move->parts);
        emitter->relieved[move->relieved_by] += emitter->kernels->work - before;
    }
}

Step emit_gaussian_part(PlanEmitter *emitter, const Move *move, G_GNUC_UNUSED Factors factors)
{
    LinearPart spec = *emitter->parts[*move->parts].runtime;
    spec.relaxation = move->over_relaxed ? RELAXATION : 0;
    return EMIT_STEP(emitter, linear_draw, spec);
}

static LinearView cached_view(PlanEmitter *emitter, PartKernels *part, bool whole)
{
    whole &= part->runtime->population.count > 0;
    PartSums wanted = whole ? SUMS_BOTH : SUMS_LIKELIHOOD;
    if (part->from_caches[wanted].count == 0)
        part->from_caches[wanted] = part_sums(emitter, part, wanted, NULL, NULL);
    return (LinearView){.part = part->runtime, .whole = whole, .cached = part->from_caches[wanted]};
}

const LinearView *linear_integrals(PlanEmitter *emitter)
{
    LinearView *views = ARENA_NEW(emitter->arena, LinearView, emitter->list->part_count);
    for (uint32_t k = 0; k < emitter->list->part_count; k++)
        views[k] = cached_view(emitter, &emitter->parts[k], true);
    return views;
}

static LinearView view_of(PlanEmitter *emitter, PartKernels *part, bool whole)
{
    LinearView view = cached_view(emitter, part, whole);
    PartSums wanted = view.whole ? SUMS_BOTH : SUMS_LIKELIHOOD;
    Depends **moving = ARENA_NEW(emitter->scratch, Depends *, part->runtime->kind_count);
    bool sums_move = false;
    for (uint32_t k = 0; k < part->runtime->kind_count; k++) {
        moving[k] = frame_reading(part->kinds[k].frame, emitter->marks->role, emitter->graph->slot_count);
        for (uint32_t s = 0; s < part->kinds[k].sum_count; s++)
            sums_move |= depends_on(moving[k], part->kinds[k].sums[s]);
    }
    GArray *copies = arena_list(emitter->arena, sizeof(CacheCopy));
    view.moved = sums_move ? part_sums(emitter, part, wanted, moving, copies) : view.cached;
    view.copies = (CacheCopy *)copies->data;
    view.copy_count = copies->len;
    return view;
}

void linear_add_views(PlanEmitter *emitter, const Move *move, BlockTarget *target)
{
    /* The numbered roles are needed for the population blocks. */
    roles_assign(emitter->marks, move->owners, ROLE_MOVING);
    LinearView *views = ARENA_NEW(emitter->arena, LinearView, move->part_count);
    for (uint32_t k = 0; k < move->part_count; k++)
        views[k] = view_of(emitter, &emitter->parts[move->parts[k]], move->integrated == INTEGRATE_ALL);
    roles_assign(emitter->marks, move->owners, ROLE_FIRST);
    target->views = views;
    target->view_count = move->part_count;
}

static void note_readers(const PlanEmitter *emitter, Slots slots, bool *spoilt)
{
    for (uint32_t k = 0; k < slots.count; k++) {
        uint32_t reader = emitter->cache_reader[slots.slots[k]];
        spoilt[reader == CACHES_MANY ? emitter->list->part_count + 1 : reader] = true;
    }
}

/* A Metropolis move that names parts keeps their caches right itself, and changes no others'. */
Slots linear_outdated_caches(PlanEmitter *emitter, const Move *move, NodeList stored)
{
    uint32_t parts = emitter->list->part_count, count = 0;
    if (move->part_count > 0 && move->method != METHOD_HAMILTONIAN)
        return (Slots){0};
    bool *spoilt = ARENA_NEW(emitter->work, bool, parts + 2);
    Slot *flags = ARENA_NEW(emitter->work, Slot, parts);
    note_readers(emitter, move->moved, spoilt);
    note_readers(emitter, move->followers, spoilt);
    note_readers(emitter, move->censored, spoilt);
    note_readers(emitter, move->summed.slots, spoilt);
    for (uint32_t k = 0; k < stored.count; k++)
        for (uint32_t j = 0; j < node_shape(emitter->table, stored.nodes[k])->value_count; j++)
            note_readers(emitter, (Slots){&(Slot){node_element(emitter->table, stored.nodes[k], j)}, 1},
                         spoilt);
    for (uint32_t k = 0; k < parts; k++)
        if (spoilt[k + 1] || spoilt[parts + 1])
            flags[count++] = emitter->cache_flags[k];
    return (Slots){arena_copy(emitter->arena, flags, count, sizeof *flags), count};
}
