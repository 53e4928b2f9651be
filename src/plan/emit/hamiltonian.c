/* The population's side of a Hamiltonian move, as scalar code: from its free coordinates to the slots that
 * the lanes read, and from the slopes in those back again. */
#include "kernel/stored.h"
#include "plan/emit/gradient.h"
#include "plan/emit/linear.h"
#include "runtime/update/path.h"
#include "runtime/update/transform_forms.h"

#include <string.h>

enum { MOST_SCALAR_FACTORS = 48 };

/* As KernelSet.work: the share of each draw in starting a fit, and in storing and judging it. */
static const double WORK_OF_A_DRAW = 1e5;

typedef struct {
    GradientWriter *writer;
    Frame *frame;
    Expr *position;
    GHashTable *values; /* by slot that moves: 1 + its expression */
    Expr log_density;
} PopulationWriter;

static void set_value(PopulationWriter *w, Slot slot, Expr value)
{
    g_hash_table_insert(w->values, GUINT_TO_POINTER(slot), GUINT_TO_POINTER(value + 1));
}

static Expr value_of(const PopulationWriter *w, Slot slot)
{
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(w->values, GUINT_TO_POINTER(slot)));
    return known ? known - 1 : frame_slot(w->frame, slot);
}

static const Expr *roots_of(const PopulationWriter *w, uint32_t node)
{
    const Graph *graph = w->writer->emitter->graph;
    const Shape *shape = node_shape(&graph->table, node);
    Expr *holes = ARENA_NEW(w->frame->arena, Expr, shape->hole_count + shape->length + shape->root_count);
    Expr *results = holes + shape->hole_count, *roots = results + shape->length;
    for (const Instr *instr = shape->code; instr < shape->code + shape->length; instr++) {
        if (instr->op != OP_VAR && instr->op != OP_DATA)
            continue;
        Slot slot = node_row(&graph->table, node)[instr->index];
        holes[instr->index] =
            instr->op == OP_VAR ? value_of(w, slot) : expr_const(w->frame->pool, graph->values[slot]);
    }
    density_instantiate(w->frame->pool, shape, holes, results);
    for (uint32_t r = 0; r < shape->root_count; r++)
        roots[r] = results[shape->roots[r]];
    return roots;
}

static void write_values(PopulationWriter *w)
{
    const Hamiltonian *spec = w->writer->spec;
    const NodeTable *table = w->writer->emitter->table;
    ExprPool *pool = w->frame->pool;
    const Expr *position = w->position;
    for (const Transform *t = spec->transforms; t < spec->transforms + spec->transform_count;
         position += transform_dimension(t++)) {
        Expr *values = ARENA_NEW(w->frame->arena, Expr, transform_slot_count(t));
        w->log_density = ADD(w->log_density, transform_expressions(pool, t, position, values));
        for (uint32_t k = 0; k < transform_slot_count(t); k++)
            set_value(w, t->slots[k], values[k]);
    }
    for (const uint32_t *node = spec->stored.nodes;
         spec->stored.count && node < spec->stored.nodes + spec->stored.count; node++) {
        const Shape *shape = node_shape(table, *node);
        Expr *outputs = ARENA_NEW(w->frame->arena, Expr, shape->value_count);
        stored_expressions(pool, shape, roots_of(w, *node), outputs);
        for (uint32_t k = 0; k < shape->value_count; k++)
            set_value(w, node_element(table, *node, k), outputs[k]);
    }
}

/* A factor with no subject's effect goes into the scalar code, unless it has many like it. */
static void write_other_plate(PopulationWriter *w, const Plate *plate, Depends *moving)
{
    GradientWriter *writer = w->writer;
    const uint32_t *nodes = list_items(plate->nodes);
    if (plate->nodes->len <= MOST_SCALAR_FACTORS || !density_has_expression(plate->shape)) {
        for (guint k = 0; k < plate->nodes->len; k++) {
            BoundPlate bound = {.plate = plate, .roots = roots_of(w, nodes[k]), .moving = moving};
            w->log_density = expr_binary(w->frame->pool, OP_ADD, w->log_density,
                                         gradient_density(writer, w->frame, &bound, NO_LOOP, nodes + k, 1));
        }
        return;
    }
    g_autoptr(Frame) frame = frame_new(writer->emitter->kernels, plate->nodes->len);
    BoundPlate bound = plate_bind(writer->emitter, frame, plate, NO_LOOP, nodes, plate->nodes->len, NULL);
    Expr density = gradient_density(writer, frame, &bound, NO_LOOP, nodes, plate->nodes->len);
    LaneSlopes slopes = gradient_in_lanes(writer, frame, density, (LaneOwn){0});
    gradient_add_kernel(writer, frame, &slopes);
}

static Sums scalar_sums(const PopulationWriter *w, const Expr *values, uint32_t count)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    for (uint32_t k = 0; k < count; k++)
        if (values[k] != EXPR_NONE)
            frame_total_once(w->frame, k, values[k]);
    w->frame->set->runs = RUNS_ALONG_PATHS;
    g_ptr_array_add(kernels, (gpointer)frame_finish(w->frame));
    return summing_totals(w->writer->emitter, count, kernels);
}

static void write_both_ways(const PopulationWriter *w, Depends *moving)
{
    Hamiltonian *spec = w->writer->spec;
    Frame *frame = w->frame;
    uint32_t count = spec->inputs.count;
    Expr *inputs = ARENA_NEW(frame->arena, Expr, count),
         *results = ARENA_NEW(frame->arena, Expr, 1 + spec->dimension);
    Adjoint *seeds = ARENA_NEW(frame->arena, Adjoint, count + 1);
    for (uint32_t k = 0; k < count; k++) {
        inputs[k] = value_of(w, spec->inputs.slots[k]);
        seeds[k] = (Adjoint){inputs[k], frame_slot(frame, spec->step.out + STEP_SLOPES + k)};
    }
    seeds[count] = (Adjoint){w->log_density, expr_const(frame->pool, 1)};
    const Expr *slopes =
        algebra_adjoints(frame->arena, frame->pool, seeds, count + 1, (Reversal){.moving = moving});
    results[0] = w->log_density;
    for (uint32_t k = 0; k < spec->dimension; k++)
        results[1 + k] = slopes[w->position[k]];
    spec->input_values = scalar_sums(w, inputs, count);
    spec->finish = scalar_sums(w, results, 1 + spec->dimension);
}

static bool is_not_taken(const void *taken, uint32_t node)
{
    return !((const bool *)taken)[node];
}

static void write_population(GradientWriter *writer, Factors others)
{
    PlanEmitter *emitter = writer->emitter;
    Hamiltonian *spec = writer->spec;
    g_autoptr(Frame) frame = frame_new(emitter->kernels, 1);
    g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
    PopulationWriter w = {writer, frame, ARENA_NEW(frame->arena, Expr, spec->dimension), values,
                          expr_const(frame->pool, 0)};
    for (uint32_t k = 0; k < spec->dimension; k++)
        w.position[k] = frame_slot(frame, spec->position + k);
    Depends *moving = depends_new(frame->arena, frame->pool, w.position, spec->dimension);
    write_values(&w);
    const GPtrArray *plates = plates_of(emitter->marks, emitter->work, others);
    for (guint p = 0; p < plates->len; p++)
        write_other_plate(&w, plates->pdata[p], moving);
    spec->inputs = (Slots){list_items(writer->inputs), writer->inputs->len};
    spec->step = summing_totals(emitter, STEP_SLOPES + spec->inputs.count, writer->kernels);
    write_both_ways(&w, moving);
}

static void write_parts(GradientWriter *writer)
{
    PlanEmitter *emitter = writer->emitter;
    const Move *move = writer->move;
    const LinearPart **parts = ARENA_NEW(emitter->arena, const LinearPart *, move->part_count);
    for (uint32_t p = 0; p < move->part_count; p++) {
        const PartKernels *part = &emitter->parts[move->parts[p]];
        parts[p] = part->runtime;
        for (const KindKernels *kind = part->kinds; kind < part->kinds + part->runtime->kind_count; kind++) {
            uint32_t width = (uint32_t)kind->marginal.integral.p;
            Expr *roots = ARENA_NEW(emitter->work, Expr, width + 1);
            memcpy(roots, kind->marginal.integral.peak, width * sizeof *roots);
            roots[width] = quadratic_log(&kind->marginal.integral);
            roots = linear_from_caches(
                kind, roots, width + 1,
                frame_reading(kind->frame, emitter->marks->role, emitter->graph->slot_count));
            LaneSlopes slopes = gradient_in_lanes(writer, kind->frame, roots[width],
                                                  (LaneOwn){.peak = roots, .peak_count = width});
            gradient_add_kernel(writer, kind->frame, &slopes);
        }
    }
    writer->spec->parts = parts;
    writer->spec->part_count = move->part_count;
}

static void list_censored(const PlanEmitter *emitter, const Move *move, Hamiltonian *spec)
{
    uint32_t *nodes = ARENA_NEW(emitter->arena, uint32_t, move->censored.count);
    Range *ranges = ARENA_NEW(emitter->arena, Range, move->censored.count);
    for (uint32_t k = 0; k < move->censored.count; k++) {
        nodes[k] = emitter->graph->slot_node[move->censored.slots[k]];
        support_censoring(emitter->graph, move->censored.slots[k], &ranges[k]);
    }
    spec->censored = (NodeList){.nodes = nodes, move->censored.count};
    spec->censoring = ranges;
}

Step emit_hamiltonian(PlanEmitter *emitter, const Move *move, Factors factors)
{
    Hamiltonian spec = {.transforms = move->transforms,
                        .transform_count = move->transform_count,
                        .stored = factors.stored,
                        .cohort_count = move->cohort_count,
                        .drift = kernel_set_reserve(emitter->kernels, 2, 0),
                        .narrowing = kernel_set_reserve(emitter->kernels, 1, 1),
                        .softness = kernel_set_reserve(emitter->kernels, 1, 1)};
    spec.kick = spec.drift + 1;
    for (uint32_t k = 0; k < spec.transform_count; k++) {
        spec.dimension += transform_dimension(&spec.transforms[k]);
        spec.slot_count += transform_slot_count(&spec.transforms[k]);
    }
    spec.path = kernel_set_reserve(emitter->kernels, path_length(&spec), 0);
    spec.log_density = kernel_set_reserve(emitter->kernels, 1, NAN);
    spec.whitened = kernel_set_reserve(emitter->kernels, spec.dimension, 0);
    if (covers_population(move))
        emitter->cache_flags[emitter->list->part_count] = spec.path;
    spec.position = kernel_set_reserve(emitter->kernels, spec.dimension, 0);
    list_censored(emitter, move, &spec);
    double before = emitter->kernels->work;
    size_t number = (size_t)(move - emitter->list->moves) + 1;
    roles_assign(emitter->marks, move->owners, ROLE_MOVING);
    roles_assign(emitter->marks, (Owners){(Slot *)move->followers.slots, 1, move->followers.count},
                 ROLE_NONE);
    GradientWriter writer = {emitter, move, &spec, list_new(emitter->arena), arena_pointers(emitter->work)};
    bool *taken = ARENA_NEW(emitter->work, bool, emitter->table->node_count);
    Cohort *cohorts = ARENA_NEW(emitter->arena, Cohort, move->cohort_count);
    for (uint32_t c = 0; c < move->cohort_count; c++)
        cohorts[c] = cohort_write(&writer, &move->cohorts[c], taken);
    spec.cohorts = cohorts;
    write_parts(&writer);
    spec.forest = tables_write(&writer, taken);
    write_population(&writer, factors_filter(emitter->work, factors, is_not_taken, taken));
    spec.relieved_steps =
        USUAL_REST * emitter->relieved[number] * RUNS_ALONG_PATHS / (emitter->kernels->work - before);
    spec.other_steps = 3 + WORK_OF_A_DRAW * RUNS_ALONG_PATHS / (emitter->kernels->work - before);
    emitter->rests[number] = spec.state =
        kernel_set_reserve(emitter->kernels, hamiltonian_state_length(&spec), 0);
    return EMIT_STEP(emitter, hamiltonian_update, spec);
}
