#include "analysis/generator.h"

#include "base/suggest.h"

#include <string.h>

#define COLUMN_NONE UINT32_MAX

/* A compiled generator, and what to do with each of its nodes. */
typedef struct {
    const Model *model;
    uint32_t *column; /* by slot: the column of the run's draws that gives it, or COLUMN_NONE */
    bool *fixed;      /* by node: the data or the run give all of it */
    bool *needed;     /* by node: something observed follows from it */
} Recipe;

struct Generator {
    Arena *arena;
    GeneratorInputs inputs;
    const Model *fitted; /* the run's own model */
    SlotList sampled;    /* its slots, for the columns of the run's draws */
    Recipe recipe;
    bool varies; /* the data block is random, so each simulation has a graph of its own */
};

uint64_t generator_seed(uint64_t study_seed, uint64_t replication, uint64_t part)
{
    Rng rng = rng_stream(study_seed, STREAM_STUDY, replication, part);
    return rng_bits(&rng) >> 1;
}

const DataArray *generator_file_array(const Model *model, const char *name)
{
    const DataArray *array = model->table ? dataset_find(model->table, name) : NULL;
    for (size_t k = 0; !array && k < model->dataset_count; k++)
        array = dataset_find(model->datasets[k], name);
    return array;
}

static bool check_names(const Model *model, const char *option, const char *const *names, Diags *diags)
{
    const Graph *graph = model->graph;
    for (const char *const *name = names; *name; name++) {
        if (graph_variable(graph, *name) || generator_file_array(model, *name))
            continue;
        Suggestion nearest = suggestion_for(*name);
        for (uint32_t v = 0; v < graph->variable_count; v++)
            suggestion_offer(&nearest, graph->variables[v].name);
        Diag *diag =
            diag_error(diags, SPAN_NONE, "%s names %s, but the generator has no such node", option, *name);
        if (strchr(*name, '['))
            diag_note(diag, SPAN_NONE, "it takes whole arrays, with no subscripts");
        else if (nearest.name)
            diag_note(diag, SPAN_NONE, "did you mean %s?", nearest.name);
        return false;
    }
    return true;
}

static bool same_elements(const Variable *a, const Variable *b)
{
    if (a->rank != b->rank || memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) != 0)
        return false;
    for (uint32_t d = 0; d < a->rank; d++)
        for (uint32_t k = 0; a->labels[d] && b->labels[d] && k < a->dims[d]; k++)
            if (strcmp(a->labels[d][k], b->labels[d][k]) != 0)
                return false;
    return true;
}

static bool take_from_run(const Generator *generator, Recipe *recipe, Diags *diags)
{
    const Graph *graph = recipe->model->graph;
    const Variable *fitted = NULL, *own = NULL;
    for (uint32_t column = 0; column < generator->sampled.count; column++) {
        Slot slot = generator->sampled.slots[column];
        if (!fitted || slot < fitted->first || slot >= fitted->first + fitted->length) {
            fitted = graph_slot_variable(generator->fitted->graph, slot);
            bool redrawn = g_strv_contains(generator->inputs.model.redrawn, fitted->name);
            own = redrawn ? NULL : graph_variable(graph, fitted->name);
            if (own && !same_elements(own, fitted)) {
                diag_note(diag_error(diags, SPAN_NONE, "%s has other elements here than in the run %s",
                                     own->name, generator->inputs.run->path),
                          SPAN_NONE, "to draw it afresh, as for new subjects, add --redraw %s", own->name);
                return false;
            }
        }
        if (own && graph->slot_kind[own->first + slot - fitted->first] == SLOT_UNKNOWN)
            recipe->column[own->first + slot - fitted->first] = column;
    }
    return true;
}

static uint32_t given_elements(const Recipe *recipe, uint32_t node)
{
    const Graph *graph = recipe->model->graph;
    const Shape *shape = node_shape(&graph->table, node);
    uint32_t given = 0;
    for (uint32_t k = 0; shape->kind == SHAPE_RANDOM && k < shape->value_count; k++) {
        Slot slot = node_element(&graph->table, node, k);
        given += graph->slot_kind[slot] != SLOT_UNKNOWN || recipe->column[slot] != COLUMN_NONE;
    }
    return given;
}

static Span node_span(const Graph *graph, uint32_t node)
{
    return graph->statements[graph->table.nodes[node].statement].span;
}

static void need_observed(Recipe *recipe, const char *const *observed)
{
    const Graph *graph = recipe->model->graph;
    for (const char *const *name = observed; *name; name++) {
        const Variable *variable = graph_variable(graph, *name);
        for (uint32_t k = 0; variable && k < variable->length; k++)
            if (graph->slot_node[variable->first + k] != NODE_NONE)
                recipe->needed[graph->slot_node[variable->first + k]] = true;
    }
}

/* Children follow their parents, so one backward pass is enough. */
static bool sort_nodes(Recipe *recipe, Diags *diags)
{
    const Graph *graph = recipe->model->graph;
    for (uint32_t node = graph->table.node_count; node-- > 0;) {
        const Shape *shape = node_shape(&graph->table, node);
        uint32_t given = given_elements(recipe, node);
        recipe->fixed[node] = given > 0;
        if (recipe->needed[node] && given > 0 && given < shape->value_count) {
            diag_error(diags, node_span(graph, node),
                       "the data give only part of %s: give all of it, or name it in --observe",
                       graph_node_name(graph, recipe->model->arena, node));
            return false;
        }
        for (uint32_t i = 0; recipe->needed[node] && given == 0 && i < shape->length; i++)
            if (shape->code[i].op == OP_VAR)
                recipe->needed[graph->slot_node[node_row(&graph->table, node)[shape->code[i].index]]] = true;
    }
    return true;
}

static bool prepare(const Generator *generator, Arena *arena, uint64_t seed, Recipe *recipe, Diags *diags)
{
    ModelInputs inputs = generator->inputs.model;
    inputs.seed = seed;
    const Model *model = arena_adopt(arena, model_compile(&inputs, diags), (GDestroyNotify)model_free);
    if (!model || !check_names(model, "--observe", generator->inputs.observed, diags) ||
        !check_names(model, "--redraw", inputs.redrawn, diags))
        return false;
    const Graph *graph = model->graph;
    *recipe = (Recipe){.model = model,
                       .column = ARENA_NEW(arena, uint32_t, graph->slot_count),
                       .fixed = ARENA_NEW(arena, bool, graph->table.node_count),
                       .needed = ARENA_NEW(arena, bool, graph->table.node_count)};
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        recipe->column[slot] = COLUMN_NONE;
    need_observed(recipe, generator->inputs.observed);
    return take_from_run(generator, recipe, diags) && sort_nodes(recipe, diags);
}

static bool is_random(AstBlock block)
{
    for (uint32_t k = 0; k < block.count; k++)
        if (block.statements[k]->kind == AST_STOCHASTIC || is_random(block.statements[k]->body))
            return true;
    return false;
}

static bool open_fitted(Generator *generator, Diags *diags)
{
    const Run *run = generator->inputs.run;
    const Model *model = generator->fitted =
        arena_adopt(generator->arena, run_compile(run, NULL, 0, diags), (GDestroyNotify)model_free);
    RunReader *reader = model ? run_reader_new(run, model, (SlotList){0}, diags) : NULL;
    if (!reader)
        return false;
    SlotList sampled = reader->sampled;
    generator->sampled =
        (SlotList){arena_copy(generator->arena, sampled.slots, sampled.count, sizeof(Slot)), sampled.count};
    if (reader->count == 0)
        diag_error(diags, SPAN_NONE, "the run %s has no draws of its unknowns yet", run->path);
    bool has_draws = reader->count > 0;
    return run_reader_free(reader) && has_draws;
}

/* A constant such as mean(x) is part of what the run's parameters mean, and new data move it. */
static void warn_of_moved_constants(const Generator *generator, Diags *diags)
{
    const Graph *graph = generator->recipe.model->graph, *fitted = generator->fitted->graph;
    g_autoptr(GString) moved = g_string_new(NULL);
    for (const Variable *own = graph->variables; own < graph->variables + graph->variable_count; own++) {
        const Variable *old = own->length == 1 ? graph_variable(fitted, own->name) : NULL;
        if (old && old->length == 1 && graph->slot_kind[own->first] == SLOT_CONSTANT &&
            fitted->slot_kind[old->first] == SLOT_CONSTANT &&
            graph->values[own->first] != fitted->values[old->first])
            g_string_append_printf(moved, "%s%s (%g, was %g)", moved->len > 0 ? ", " : "", own->name,
                                   graph->values[own->first], fitted->values[old->first]);
    }
    if (moved->len > 0)
        diag_warning(diags, SPAN_NONE, "these constants differ from the run's, and --set can hold them: %s",
                     moved->str);
}

static const char *const *joined_names(Arena *arena, const char *const *first, const char *const *second)
{
    GArray *names = arena_list(arena, sizeof(const char *));
    g_array_append_vals(names, first, g_strv_length((char **)first));
    g_array_append_vals(names, second, g_strv_length((char **)second) + 1);
    return (const char *const *)names->data;
}

Generator *generator_new(const GeneratorInputs *inputs, Diags *diags)
{
    Arena *arena = arena_new();
    Generator *generator = ARENA_NEW(arena, Generator, 1);
    *generator = (Generator){.arena = arena, .inputs = *inputs};
    generator->inputs.model.prior_only = true;
    generator->inputs.model.redrawn = joined_names(arena, inputs->observed, inputs->redrawn);
    Recipe recipe;
    if ((inputs->run && !open_fitted(generator, diags)) ||
        !prepare(generator, arena, inputs->model.seed, &recipe, diags)) {
        arena_free(arena);
        return NULL;
    }
    generator->recipe = recipe;
    /* A run's draws go with the data that its own seed gave. */
    generator->varies = !inputs->run && is_random(recipe.model->tree->data);
    if (inputs->run)
        warn_of_moved_constants(generator, diags);
    return generator;
}

void generator_free(Generator *generator)
{
    if (generator)
        arena_free(generator->arena);
}

static bool load_stored_draw(const Generator *generator, const Recipe *recipe, Rng *rng, double *values,
                             Diags *diags)
{
    const Draws *draws = generator->inputs.run->unknowns;
    uint32_t chain = (uint32_t)rng_below(rng, draws->chains);
    Indices row = {rng_below(rng, draws_rows(draws)), 1};
    g_autofree double *stored = g_new(double, draws->width + 1);
    if (!draws_read(draws, chain, row, (Indices){0, draws->width}, stored, diags))
        return false;
    for (Slot slot = 0; slot < recipe->model->graph->slot_count; slot++)
        if (recipe->column[slot] != COLUMN_NONE)
            values[slot] = stored[recipe->column[slot]];
    return true;
}

static void refuse_draw(const Graph *graph, Arena *arena, uint32_t node, const double *values,
                        double *scratch, Diags *diags)
{
    const Shape *shape = node_shape(&graph->table, node);
    const double *parameters = node_roots(&graph->table, node, values, scratch) + shape->value_count;
    size_t which = 0;
    const char *rule = shape->dist->draw ? shape->dist->check(parameters, shape->size, &which) : NULL;
    const char *cause = rule ? arena_printf(arena, "its %s %s", shape->dist->params[which].name, rule)
                        : shape->dist->draw ? "its bounds leave no room"
                                            : "its distribution is improper";
    Diag *diag = diag_error(diags, node_span(graph, node), "cannot draw %s: %s",
                            graph_node_name(graph, arena, node), cause);
    diag_note(diag, SPAN_NONE, "vague priors give wild draws: fix the true values with --set or --prior");
}

static bool draw_nodes(const Recipe *recipe, Arena *arena, Rng *rng, double *values, Diags *diags)
{
    const Graph *graph = recipe->model->graph;
    double *scratch = ARENA_NEW(arena, double, graph->table.scratch_length);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        if (node_shape(&graph->table, node)->kind != SHAPE_RANDOM) {
            node_compute(&graph->table, node, values, scratch);
        } else if (!recipe->fixed[node] && !node_draw(&graph->table, node, rng, values, scratch) &&
                   recipe->needed[node]) {
            refuse_draw(graph, arena, node, values, scratch, diags);
            return false;
        }
    }
    return true;
}

const Simulation *generator_draw(const Generator *generator, Arena *arena, uint64_t seed, Diags *diags)
{
    Recipe recipe = generator->recipe;
    if (generator->varies && !prepare(generator, arena, seed, &recipe, diags))
        return NULL;
    const Graph *graph = recipe.model->graph;
    double *values = arena_copy(arena, graph->values, graph->slot_count, sizeof(double));
    Rng rng = rng_stream(seed, STREAM_STUDY, 0, 0);
    if ((generator->inputs.run && !load_stored_draw(generator, &recipe, &rng, values, diags)) ||
        !draw_nodes(&recipe, arena, &rng, values, diags))
        return NULL;
    Simulation simulation = {recipe.model, values, generator->inputs.observed};
    return arena_copy(arena, &simulation, 1, sizeof simulation);
}
