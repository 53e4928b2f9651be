/* A Gaussian field's spec: the rows of its plates, and the ties of its links. */
#include "kernel/lower.h"
#include "plan/emit/field_rows.h"
#include "runtime/math/linalg.h"

/* Fixed numbers go into constants. */
static Slot *keep_column(const FieldWriter *w, Expr e)
{
    Frame *frame = w->frame;
    Slot *slots = ARENA_NEW(frame->arena, Slot, frame->lanes);
    const double *numbers = frame_fact(frame, e)->fixed ? lower_data(frame, e) : NULL;
    Slot first = numbers ? 0 : frame_reserve(frame, 0);
    for (uint32_t l = 0; l < frame->lanes; l++)
        slots[l] = numbers ? kernel_set_constant(frame->set, numbers[l]) : first + l;
    if (!numbers)
        frame_store(frame, first, e);
    return slots;
}

static const uint32_t *list_entries(const FieldWriter *w, const TieTerm *terms, size_t width)
{
    uint32_t *entries = width > 0 ? ARENA_NEW(w->emitter->arena, uint32_t, linalg_packed(width)) : NULL;
    for (size_t j = 0; j < width; j++)
        for (size_t k = 0; k <= j; k++)
            entries[linalg_packed(j) + k] =
                sparse_entry(w->field->pattern, terms[j].unknown, terms[k].unknown);
    return entries;
}

static void add_links(const FieldWriter *w, const BoundPlate *bound)
{
    const GArray *nodes = w->plate->nodes;
    Affine form = field_affine(w, formula_sum(w->frame->pool, bound->roots, w->plate->shape->root_count));
    uint32_t width = form.holes->len;
    const uint32_t *unknowns = field_unknowns(w, w->frame->arena, form);
    const Slot *offsets = keep_column(w, form.offset);
    TieTerm *terms = ARENA_NEW(w->emitter->arena, TieTerm, (width + 1) * (size_t)nodes->len);
    for (size_t j = 0; j < width; j++) {
        const Slot *slopes = keep_column(w, list_at(form.slopes, j));
        for (size_t l = 0; l < nodes->len; l++)
            terms[l * (width + 1) + 1 + j] = (TieTerm){unknowns[l * width + j], slopes[l]};
    }
    const FieldLayout *layout = &w->emitter->list->field;
    for (size_t l = 0; l < nodes->len; l++, terms += width + 1) {
        const uint32_t *link = bsearch(list_items(nodes) + l, layout->links.nodes, layout->links.count,
                                       sizeof *link, compare_uint32);
        *terms = (TieTerm){w->places[w->emitter->table->nodes[*link].slot],
                           kernel_set_constant(w->frame->set, -1)};
        w->ties[link - layout->links.nodes] = (FieldTie){
            terms, list_entries(w, terms, w->holes->len > layout->longest_in_pattern ? 0 : width + 1),
            width + 1, offsets[l]};
    }
    g_ptr_array_add(w->weighing, (gpointer)frame_finish(w->frame));
}

static void write_plate(FieldWriter *w, const Plate *plate)
{
    g_autoptr(Frame) frame = w->frame = frame_new(w->emitter->kernels, plate->nodes->len);
    BoundPlate bound = plate_bind(w->emitter, frame, w->plate = plate, NO_LOOP, list_items(plate->nodes),
                                  plate->nodes->len, NULL);
    w->holes = list_new(frame->arena);
    w->leaves = list_new(frame->arena);
    w->zeros = list_new(frame->arena);
    for (uint32_t h = 0; h < plate->shape->hole_count; h++) {
        if (plate->roles[h] != ROLE_NONE) {
            list_add(w->holes, h);
            list_add(w->leaves, bound.holes[h]);
            list_add(w->zeros, expr_const(frame->pool, 0));
        }
    }
    w->on_field = bound.moving;
    w->bound = arena_copy(frame->arena, &bound, 1, sizeof bound);
    if (plate->shape->kind != SHAPE_RANDOM)
        add_links(w, &bound);
    else
        field_add_rows(w);
}

static void write_kernels(FieldWriter *w, const FieldLayout *layout)
{
    PlanEmitter *emitter = w->emitter;
    Field *field = w->field;
    Owners all = {(Slot *)field->slots, 1, field->member_count + layout->links.count};
    Factors factors = factors_of(emitter->marks, w->arena, (Owners){all.slots, 1, field->member_count});
    Factors links = {1, (uint32_t[]){0, layout->links.count}, (uint32_t *)layout->links.nodes, {0}};
    emitter->kernels->runs = USUAL_RUNS / 2;
    emitter->work = w->arena;
    roles_assign(emitter->marks, all, ROLE_MOVING);
    for (int k = 0; k < 2; k++) {
        const GPtrArray *plates = plates_of(emitter->marks, w->arena, k ? links : factors);
        for (guint p = 0; p < plates->len; p++)
            write_plate(w, plates->pdata[p]);
    }
    field->links = emit_stored(emitter, layout->links);
    field->density = summing_log_density(emitter, (Owners){NULL, 1, 0}, factors);
    roles_assign(emitter->marks, all, ROLE_NONE);
    field->weights = summing_totals(emitter, w->steady->len, w->weighing);
    field->holding = summing_totals(emitter, 0, w->holding);
    field->missing = summing_totals(emitter, 0, w->missing);
    field->learning = summing_totals(emitter, 0, w->learning);
}

void field_write(PlanEmitter *emitter)
{
    const FieldLayout *layout = &emitter->list->field;
    Arena *arena = arena_new();
    GArray *slots =
        g_array_append_vals(list_new(emitter->arena), layout->members.slots, layout->members.count);
    for (uint32_t k = 0; k < layout->links.count; k++)
        list_add(slots, emitter->table->nodes[layout->links.nodes[k]].slot);
    Field *field = emitter->field = ARENA_NEW(emitter->arena, Field, 1);
    *field = (Field){layout->pattern, list_items(slots), layout->members.count,

                     .learning_period = layout->learning_period,
                     .gain = kernel_set_reserve(emitter->kernels, 1, 0)};
    FieldWriter w = {
        emitter,
        arena,
        field,
        ARENA_NEW(emitter->arena, FieldTie, layout->links.count),
        ARENA_NEW(arena, uint32_t, emitter->graph->slot_count),
        arena_list(emitter->arena, sizeof(FieldRows)),
        arena_list(emitter->arena, sizeof(SteadyRows)),
        arena_pointers(arena),
        arena_pointers(arena),
        arena_pointers(arena),
        arena_pointers(arena),
        .sums = ARENA_NEW(arena, double, sparse_entry_count(field->pattern) + (size_t)field->pattern->size)};
    for (guint k = 0; k < slots->len; k++)
        w.places[list_at(slots, k)] = field->pattern->places[k];
    write_kernels(&w, layout);
    field->ties = w.ties;
    field->rows = (FieldRows *)w.rows->data;
    field->row_count = w.rows->len;
    field->steady = (SteadyRows *)w.steady->data;
    field->steady_count = w.steady->len;
    field->state = kernel_set_reserve(emitter->kernels, field_state_length(field), 0);
    emitter->cache_flags[emitter->list->part_count] =
        field->state + offsetof(FieldState, fresh) / sizeof(double);
    arena_free(arena);
}

NodeList field_without_links(const PlanEmitter *emitter, NodeList stored)
{
    NodeList links = emitter->list->field.links;
    GArray *others = list_new(emitter->work);
    for (uint32_t k = 0, link = 0; k < stored.count; k++) {
        if (link < links.count && stored.nodes[k] == links.nodes[link])
            link++;
        else
            list_add(others, stored.nodes[k]);
    }
    return (NodeList){.nodes = list_items(others), others->len};
}

Step emit_field(PlanEmitter *emitter, const Move *move, G_GNUC_UNUSED Factors factors)
{
    emitter->rests[move - emitter->list->moves + 1] = emitter->field->state;
    return (Step){.update = field_update, .spec = emitter->field};
}
