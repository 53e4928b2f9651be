#include "integrate/integrand.h"

#include "graph/derive.h"
#include "integrate/piece_density.h"
#include "kernel/engine.h"
#include "kernel/frame.h"

#include <string.h>

/* The kernels' memory is a column for the result, one for each input, one for each hoisted expression,
 * and then the point. */
struct Integrand {
    GArray *coordinates, *inputs;
    Slot point;
    size_t point_stride;
    KernelSet *kernels;
    const Kernel *hoisted, *rest;
    GArray *plain, *plain_inputs;
    bool has_unknowns;
};

struct Workspace {
    const Graph *graph;
    double *values, *scratch;
    double *memory;
    size_t memory_length;
    Engine *engine; /* all threads share it */
    Runner *runner;
    size_t runner_scratch;

    const Integrand *integrand;
    const Sample *sample;
    size_t first, count;
};

enum { PIECES_ALIKE = 2 /* that share a program, at a guess */ };
enum { ON_POINT = 1, ON_STATE = 2 };

static Slot column(size_t number)
{
    return (Slot)(number * INTEGRAND_LANES);
}

/* Lists the inputs, and returns the largest expressions of the states alone that meet the point. */
static GArray *find_hoisted(Arena *arena, const PieceDensity *density, const GArray *parts, GArray *inputs)
{
    const Instr *code = density->pool->code;
    uint8_t *on = ARENA_NEW(arena, uint8_t, density->pool->length);
    GArray *hoisted = arena_list(arena, sizeof(Expr));
    for (guint k = 0; k < parts->len; k++) {
        Expr e = list_at(parts, k);
        if (code[e].op == OP_VAR) {
            Slot slot = list_at(density->leaves, code[e].index);
            on[e] = !list_has(density->numeric, slot) ? ON_STATE : ON_POINT;
            if (on[e] == ON_STATE)
                g_array_append_val(inputs, slot);
        }
        for (unsigned a = 0; a < op_arity(code[e].op); a++)
            on[e] |= on[code[e].arg[a]];
        for (unsigned a = 0; on[e] & ON_POINT && a < op_arity(code[e].op); a++) {
            Expr argument = code[e].arg[a];
            if (on[argument] == ON_STATE && code[argument].op != OP_VAR && code[argument].op != OP_PAIR)
                g_array_append_val(hoisted, argument);
        }
    }
    list_sort(inputs);
    list_sort(hoisted);
    return hoisted;
}

static Expr frame_leaf(Frame *frame, const Integrand *integrand, Slot slot)
{
    uint32_t coordinate = list_find(integrand->coordinates, slot);
    if (coordinate == NODE_NONE)
        return frame_state(frame, column(1 + (size_t)list_find(integrand->inputs, slot)));
    return integrand->point_stride == 1 ? frame_slot(frame, integrand->point + coordinate)
                                        : frame_state(frame, integrand->point + column(coordinate));
}

/* Whether a change in rounding could change its value by more than that. */
static bool has_steps(const ExprPool *pool, const GArray *parts)
{
    for (guint k = 0; k < parts->len; k++)
        if (op_feels_rounding(expr_op(pool, list_at(parts, k))))
            return true;
    return false;
}

static void write_kernels(Arena *arena, Arena *scratch, Integrand *integrand, const PieceDensity *density)
{
    g_autoptr(GArray) parts = algebra_parts(density->pool, &density->log_density, 1);
    const GArray *hoisted = find_hoisted(scratch, density, parts, integrand->inputs);
    size_t first_hoisted = 1 + integrand->inputs->len;
    integrand->point = column(first_hoisted + hoisted->len);
    integrand->kernels = kernel_set_new(arena, integrand->point + column(integrand->coordinates->len),
                                        has_steps(density->pool, parts));
    g_autoptr(Frame) frame = frame_new(integrand->kernels, INTEGRAND_LANES);
    /* Hoisted expressions may be parts of one another, so each expression is copied in two ways. */
    Expr *whole = ARENA_NEW(scratch, Expr, density->pool->length);
    Expr *cut = ARENA_NEW(scratch, Expr, density->pool->length);
    for (guint k = 0; k < parts->len; k++) {
        Expr e = list_at(parts, k);
        Instr instr = density->pool->code[e], other = instr;
        if (instr.op == OP_VAR) {
            whole[e] = cut[e] = frame_leaf(frame, integrand, list_at(density->leaves, instr.index));
            continue;
        }
        for (unsigned a = 0; a < op_arity(instr.op); a++) {
            other.arg[a] = cut[instr.arg[a]];
            instr.arg[a] = whole[instr.arg[a]];
        }
        uint32_t number = list_find(hoisted, e);
        whole[e] = expr_intern(frame->pool, instr);
        cut[e] = number == NODE_NONE ? expr_intern(frame->pool, other)
                                     : frame_state(frame, column(first_hoisted + number));
    }
    for (guint k = 0; k < hoisted->len; k++)
        frame_store(frame, column(first_hoisted + k), whole[list_at(hoisted, k)]);
    integrand->kernels->runs = 0;
    integrand->hoisted = hoisted->len > 0 ? frame_finish(frame) : NULL;
    frame_store(frame, column(0), cut[density->log_density]);
    integrand->kernels->runs = 1;
    integrand->rest = frame_finish(frame);
}

Integrand *integrand_new(Arena *arena, const Graph *graph, Piece piece, const double *anchors, Points points)
{
    Arena *scratch = arena_new();
    PieceDensity density = piece_density(scratch, graph, piece, anchors);
    if (density.log_density == EXPR_NONE) {
        arena_free(scratch);
        return NULL;
    }
    Integrand *integrand = ARENA_NEW(arena, Integrand, 1);
    *integrand = (Integrand){.coordinates = list_copy(arena, density.numeric),
                             .inputs = list_new(arena),
                             .plain = list_copy(arena, density.plain),
                             .plain_inputs = list_new(arena),
                             .point_stride = points == POINTS_SHARED ? 1 : INTEGRAND_LANES,
                             .has_unknowns = piece.unknowns->len > 0};
    for (guint k = 0; k < density.plain->len; k++)
        walk_add_reads(graph, list_at(density.plain, k), integrand->plain_inputs);
    list_sort(integrand->plain_inputs);
    write_kernels(arena, scratch, integrand, &density);
    arena_free(scratch);
    return integrand;
}

const GArray *integrand_coordinates(const Integrand *integrand)
{
    return integrand->coordinates;
}

static void release_workspace(void *object)
{
    Workspace *workspace = object;
    g_aligned_free(workspace->memory);
    if (workspace->runner)
        runner_free(workspace->runner);
}

Workspace **workspaces_new(Arena *arena, const Graph *graph, uint32_t count)
{
    Engine *engine = arena_adopt(arena, engine_new(runner_native_width()), (GDestroyNotify)engine_free);
    Workspace **workspaces = ARENA_NEW(arena, Workspace *, count);
    for (uint32_t k = 0; k < count; k++) {
        Workspace workspace = {.graph = graph,
                               .engine = engine,
                               .values = arena_copy(arena, graph->values, graph->slot_count, sizeof(double)),
                               .scratch = ARENA_NEW(arena, double, graph->table.scratch_length)};
        workspaces[k] =
            arena_adopt(arena, arena_copy(arena, &workspace, 1, sizeof workspace), release_workspace);
    }
    return workspaces;
}

static void make_room(Workspace *workspace, const KernelSet *kernels)
{
    size_t length = kernel_set_memory_length(kernels);
    if (workspace->runner && length <= workspace->memory_length &&
        kernels->needs.scratch <= workspace->runner_scratch)
        return;
    release_workspace(workspace);
    RunnerNeeds needs = kernels->needs;
    needs.scratch = workspace->runner_scratch = MAX(needs.scratch, workspace->runner_scratch);
    workspace->memory_length = MAX(length, workspace->memory_length);
    workspace->memory = g_aligned_alloc0(workspace->memory_length, sizeof(double), LANES * sizeof(double));
    workspace->runner = runner_new(&needs, runner_native_width(), 1);
}

void workspace_expect(Workspace *workspace, const Integrand *integrand, double evaluations)
{
    double runs = evaluations * PIECES_ALIKE;
    /* Without the JIT the interpreter gives the same numbers. */
    if (engine_would_pay(workspace->engine, integrand->kernels, runs))
        engine_compile(workspace->engine, integrand->kernels, runs);
}

static void run_kernel(Workspace *workspace, Kernel kernel)
{
    kernel.blocks = (uint32_t)(workspace->count + LANES - 1) / LANES;
    runner_run(workspace->runner, &kernel, workspace->memory, NULL, NULL);
}

void workspace_load(Workspace *workspace, const Integrand *integrand, const Sample *sample, size_t first,
                    size_t count)
{
    make_room(workspace, integrand->kernels);
    workspace->integrand = integrand;
    workspace->sample = sample;
    workspace->first = first;
    workspace->count = count;
    kernel_set_fill_reserved(integrand->kernels, workspace->memory);
    for (guint k = 0; k < integrand->inputs->len; k++) {
        Slot slot = list_at(integrand->inputs, k);
        double *lanes = workspace->memory + column(1 + k);
        if (sample->columns[slot])
            memcpy(lanes, sample->columns[slot] + first, count * sizeof(double));
        for (size_t lane = 0; !sample->columns[slot] && lane < count; lane++)
            lanes[lane] = sample->means[slot];
    }
    if (integrand->hoisted)
        run_kernel(workspace, *integrand->hoisted);
}

static double plain_log_density(Workspace *workspace, size_t state, const double *point)
{
    const Integrand *integrand = workspace->integrand;
    const Graph *graph = workspace->graph;
    sample_load(workspace->sample, integrand->plain_inputs, state, workspace->values);
    for (guint k = 0; k < integrand->coordinates->len; k++)
        workspace->values[list_at(integrand->coordinates, k)] = point[k * integrand->point_stride];
    double sum = 0;
    for (guint k = 0; k < integrand->plain->len; k++) {
        uint32_t node = list_at(integrand->plain, k);
        const Shape *shape = node_shape(&graph->table, node);
        if (shape->kind != SHAPE_RANDOM)
            node_compute(&graph->table, node, workspace->values, workspace->scratch);
        else if (integrand->has_unknowns ? scope_takes_marginal(graph, node) : derive_is_outcome(graph, node))
            sum += derive_log_likelihood(graph, node, workspace->values, workspace->scratch);
        else
            sum += node_log_density(&graph->table, node, workspace->values, workspace->scratch);
    }
    return sum;
}

const double *workspace_evaluate(Workspace *workspace, const double *point)
{
    const Integrand *integrand = workspace->integrand;
    if (point)
        memcpy(workspace->memory + integrand->point, point,
               integrand->coordinates->len * integrand->point_stride * sizeof *point);
    run_kernel(workspace, *integrand->rest);
    for (size_t lane = 0; integrand->plain->len > 0 && lane < workspace->count; lane++)
        workspace->memory[lane] +=
            plain_log_density(workspace, workspace->first + lane,
                              workspace->memory + integrand->point + lane % integrand->point_stride);
    return workspace->memory;
}
