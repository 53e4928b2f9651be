#include "tools/study/generator.h"

#include "diag/suggest.h"
#include "front/bind/forget.h"
#include "front/bind/outcomes.h"
#include "front/eval/frozen.h"
#include "graph/walk.h"
#include "tools/study/recruits.h"
#include "tools/study/run_source.h"

#include <string.h>

/* A compiled generator, and what to do with each of its nodes. */
typedef struct {
    const Model *model;
    RunSource *source; /* NULL if there is no run */
    bool *fixed;       /* by node: the data or the run give all of it */
    bool *needed;      /* by node: something observed follows from it */
} Recipe;

struct Generator {
    Arena *arena;
    GeneratorInputs inputs;
    RunSource *source;          /* NULL if there is no run */
    const Recruiter *recruiter; /* NULL without GeneratorInputs.subjects */
    Recipe recipe;
    bool varies; /* the subjects or the data block are random, so each simulation has a graph of its own */
};

uint64_t generator_seed(uint64_t study_seed, uint64_t replication, uint64_t part)
{
    Rng rng = rng_stream(study_seed, STREAM_STUDY, replication, part);
    return rng_bits(&rng) >> 1;
}

static bool check_names(const Model *model, bool is_fitted, const char *option, const char *const *names,
                        Diags *diags)
{
    const Graph *graph = model->graph;
    for (const char *const *name = names; *name; name++) {
        const Given *given = model_data(model, *name);
        if (given && (given->array.unusable || !given->array.texts) &&
            data_require_numbers(&given->array, diags))
            return false;
        if (graph_variable(graph, *name) || given)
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
        else if (is_fitted)
            diag_note(diag, SPAN_NONE,
                      "a run holds only the columns that its model read, or that --keep-columns named");
        return false;
    }
    return true;
}

static uint32_t given_elements(const RunSource *source, const Recipe *recipe, uint32_t node)
{
    const Graph *graph = recipe->model->graph;
    const Shape *shape = node_shape(&graph->table, node);
    uint32_t given = 0;
    for (uint32_t k = 0; shape->kind == SHAPE_RANDOM && k < shape->value_count; k++) {
        Slot slot = node_element(&graph->table, node, k);
        given += graph->slot_kind[slot] != SLOT_UNKNOWN || (source && run_source_gives(source, slot));
    }
    return given;
}

static void need_variable(Recipe *recipe, const Variable *variable)
{
    const Graph *graph = recipe->model->graph;
    for (uint32_t k = 0; variable && k < variable->length; k++)
        if (graph->slot_node[variable->first + k] != NODE_NONE)
            recipe->needed[graph->slot_node[variable->first + k]] = true;
}

/* The data set also has the columns that held real outcomes. */
static void need_data_set(Recipe *recipe, const char *const *observed)
{
    const Model *model = recipe->model;
    for (const char *const *name = observed; *name; name++)
        need_variable(recipe, graph_variable(model->graph, *name));
    for (uint32_t v = 0; v < model->graph->variable_count; v++) {
        const char *name = model->graph->variables[v].name;
        if (g_hash_table_contains(model->forgetting->redone, name) ||
            (g_hash_table_contains(model->forgetting->drawn, name) && model->table &&
             dataset_find(model->table, name)))
            need_variable(recipe, &model->graph->variables[v]);
    }
}

/* As when the model reads y only to make a likelihood of its own, by the zeros trick. */
static bool check_something_drawn(const Recipe *recipe, const char *const *observed, Diags *diags)
{
    const Model *model = recipe->model;
    const Graph *graph = model->graph;
    bool has_outcomes = false;
    for (const char *const *name = observed; *name; name++) {
        const Given *given = model_data(model, *name);
        const Variable *variable = graph_variable(graph, *name);
        for (uint32_t k = 0; variable && k < variable->length; k++)
            if (graph->slot_node[variable->first + k] != NODE_NONE)
                return true;
        has_outcomes |=
            given && !given->computed && g_hash_table_size(outcomes_terminal(model->layers->clauses)) > 0;
    }
    if (has_outcomes)
        diag_note(
            diag_error(diags, SPAN_NONE,
                       "the generator draws nothing that --observe names, so these would be the real data"),
            SPAN_NONE, "name an array that has a distribution, or a formula of one");
    return !has_outcomes;
}

/* Finds which nodes are fixed, and all that the needed ones follow from. */
static bool sort_nodes(const RunSource *source, Recipe *recipe, Diags *diags)
{
    const Graph *graph = recipe->model->graph;
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        recipe->fixed[node] = given_elements(source, recipe, node) > 0;
    walk_mark_ancestors(graph, recipe->fixed, recipe->needed);
    for (uint32_t node = graph->table.node_count; node-- > 0;) {
        if (recipe->needed[node] && recipe->fixed[node] &&
            given_elements(source, recipe, node) < node_shape(&graph->table, node)->value_count) {
            diag_error(diags, graph_statement(graph, node)->span,
                       "the data give only part of %s: give all of it, or name it in --observe",
                       graph_node_name(graph, recipe->model->arena, node));
            return false;
        }
    }
    return true;
}

/* Such as the first value of a series, or a covariate that has a distribution. */
static void note_undrawn_elements(const Model *model, Diags *diags)
{
    const Graph *graph = model->graph;
    for (const Variable *variable = graph->variables; variable < graph->variables + graph->variable_count;
         variable++) {
        const Given *given = model_data(model, variable->name);
        bool drawn = g_hash_table_contains(model->forgetting->drawn, variable->name);
        Slot slot = variable->first, end = variable->first + variable->length;
        while (slot < end && graph->slot_kind[slot] != (drawn ? SLOT_CONSTANT : SLOT_OBSERVED))
            slot++;
        if (slot < end && given && drawn)
            diag_remark(diags, SPAN_NONE,
                        "%s has no distribution, so it keeps its real value, as does any other such element",
                        graph_slot_name(graph, model->arena, slot));
        else if (slot < end && given && given->table)
            diag_remark(diags, SPAN_NONE,
                        "%s keeps its real values, as a covariate; to draw it, add it to --observe",
                        variable->name);
    }
}

static bool prepare(const Generator *generator, Arena *arena, uint64_t seed, Recipe *recipe, Diags *diags)
{
    ModelInputs inputs = generator->inputs.model;
    inputs.seed = generator->source ? inputs.seed : seed;
    if (generator->recruiter) {
        Rng rng = rng_stream(seed, STREAM_STUDY, 0, 1);
        inputs.datasets =
            arena_copy(arena, (const Dataset *[]){recruits_draw(generator->recruiter, arena, &rng)}, 1,
                       sizeof(Dataset *));
        inputs.dataset_count = 1;
        inputs.frozen = frozen_copy(inputs.frozen, arena);
    }
    bool same_data = generator->recruiter ||
                     (generator->source && inputs.data == generator->inputs.run->inputs.model.data);
    const Model *model = model_adopt(arena, (same_data ? model_rebuild : model_compile)(&inputs, diags));
    RunSource *source = generator->varies && generator->source ? run_source_copy(arena, generator->source)
                                                               : generator->source;
    const char *const *observed = generator->inputs.observed;
    if (!model || !check_names(model, source, "--observe", observed, diags) ||
        !check_names(model, source, "--redraw", inputs.redrawn, diags) ||
        (source && !run_source_bind(source, model, diags)))
        return false;
    uint32_t count = model->graph->table.node_count;
    *recipe = (Recipe){model, source, ARENA_NEW(arena, bool, count), ARENA_NEW(arena, bool, count)};
    need_data_set(recipe, observed);
    return check_something_drawn(recipe, observed, diags) && sort_nodes(source, recipe, diags) &&
           (!source || run_source_check(source, recipe->needed, diags));
}

static bool is_random(AstBlock block)
{
    for (uint32_t k = 0; k < block.count; k++)
        if (block.statements[k]->kind == AST_STOCHASTIC || is_random(block.statements[k]->body))
            return true;
    return false;
}

static const char *const *joined_names(Arena *arena, const char *const *first, const char *const *second)
{
    GArray *names = arena_list(arena, sizeof(const char *));
    g_array_append_vals(names, first, g_strv_length((char **)first));
    g_array_append_vals(names, second, g_strv_length((char **)second) + 1);
    return (const char *const *)names->data;
}

static bool recruit(Generator *generator, Diags *diags)
{
    GeneratorInputs *inputs = &generator->inputs;
    const Model *fitted = model_adopt(generator->arena, run_compile(inputs->run, NULL, 0, diags));
    generator->recruiter =
        fitted ? recruits_prepare(generator->arena, fitted, inputs->subject_column, inputs->subjects, diags)
               : NULL;
    if (!generator->recruiter)
        return false;
    inputs->model.redrawn =
        joined_names(generator->arena, inputs->model.redrawn, recruits_own_nodes(generator->recruiter));
    inputs->model.data = inputs->model.where = NULL;
    inputs->model.data_count = 0;
    return true;
}

Generator *generator_new(const GeneratorInputs *inputs, Diags *diags)
{
    Arena *arena = arena_new();
    Generator *generator = ARENA_NEW(arena, Generator, 1);
    *generator = (Generator){.arena = arena, .inputs = *inputs};
    generator->inputs.model.prior_only = true;
    generator->inputs.model.redrawn = joined_names(arena, inputs->observed, inputs->redrawn);
    Recipe recipe;
    if ((inputs->subjects > 0 && !recruit(generator, diags)) ||
        (inputs->run &&
         !(generator->source = run_source_new(arena, inputs->run, &generator->inputs.model, diags))) ||
        !prepare(generator, arena, inputs->model.seed, &recipe, diags) ||
        (generator->recruiter && !recruits_check_censoring(generator->recruiter, recipe.model, diags))) {
        arena_free(arena);
        return NULL;
    }
    generator->recipe = recipe;
    note_undrawn_elements(recipe.model, diags);
    /* A run's draws go with the data that its own seed gave. */
    generator->varies = inputs->run ? inputs->subjects > 0 : is_random(recipe.model->tree->data);
    return generator;
}

void generator_free(Generator *generator)
{
    if (generator)
        arena_free(generator->arena);
}

const Model *generator_model(const Generator *generator)
{
    return generator->recipe.model;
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
    Diag *diag = diag_error(diags, graph_statement(graph, node)->span, "cannot draw %s: %s",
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
    if ((recipe.source && !run_source_load(recipe.source, &rng, values, diags)) ||
        !draw_nodes(&recipe, arena, &rng, values, diags))
        return NULL;
    Simulation simulation = {recipe.model,
                             values,
                             generator->inputs.observed,
                             generator->source != NULL,
                             generator->inputs.prefers_columns,
                             generator->recruiter != NULL};
    return arena_copy(arena, &simulation, 1, sizeof simulation);
}
