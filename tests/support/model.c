#include "tests/support/model.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

Arena *test_arena(void)
{
    static Arena *arena;
    return arena ? arena : (arena = arena_new());
}

static const Source *sources(const char *name, const char *const *texts, size_t *count)
{
    Source *list = ARENA_NEW(test_arena(), Source, TEST_OPTIONS);
    for (*count = 0; *count < TEST_OPTIONS && texts[*count]; ++*count)
        list[*count] = *source_from_text(test_arena(), name, texts[*count]);
    return list;
}

Model *test_compile(TestModel text, const char **messages)
{
    Arena *arena = test_arena();
    Source *data = ARENA_NEW(arena, Source, 2);
    ModelInputs inputs = {.model = source_from_text(arena, "model.bcp", text.model),
                          .data = data,
                          .where = text.where ? source_from_text(arena, "--where", text.where) : NULL,
                          .dialect = text.dialect,
                          .seed = text.seed,
                          .prior_only = text.prior_only,
                          .without_patterns = text.without_patterns,
                          .data_optional = text.data_optional};
    if (text.data)
        data[inputs.data_count++] = *source_from_text(arena, "data", text.data);
    if (text.more_data)
        data[inputs.data_count++] = *source_from_text(arena, "more", text.more_data);
    inputs.sets = sources("--set", text.sets, &inputs.set_count);
    inputs.priors = sources("--prior", text.priors, &inputs.prior_count);
    inputs.expressions = sources("--expr", text.expressions, &inputs.expression_count);
    Diags *diags = diags_new();
    Model *model = arena_adopt(arena, model_compile(&inputs, diags), (GDestroyNotify)model_free);
    *messages = arena_adopt(arena, diags_take_text(diags), g_free);
    diags_free(diags);
    return model;
}

Model *test_model(TestModel text)
{
    const char *messages = NULL;
    Model *model = test_compile(text, &messages);
    cr_assert_not_null(model, "%s", messages);
    return model;
}

const Graph *test_graph(const char *model, const char *data)
{
    const Graph *graph = test_model((TestModel){.model = model, .data = data, .data_optional = !data})->graph;
    cr_assert_not_null(graph, "the model has a fault, or needs data: %s", model);
    return graph;
}

Slot test_slot(const Graph *graph, const char *name)
{
    g_autofree char *bare = g_strndup(name, strcspn(name, "["));
    const Variable *variable = graph_variable(graph, bare);
    cr_assert_not_null(variable, "there is no %s", bare);
    Slot slot = variable->first;
    char *at = (char *)name + strlen(bare);
    for (uint32_t d = 0, stride = 1; *at == '[' || *at == ','; stride *= variable->dims[d++])
        slot += (g_ascii_strtoull(at + 1, &at, 10) - 1) * stride;
    cr_assert_lt(slot - variable->first, variable->length, "there is no %s", name);
    return slot;
}

uint32_t test_node(const Graph *graph, const char *name)
{
    uint32_t node = graph->slot_node[test_slot(graph, name)];
    cr_assert_neq(node, NODE_NONE, "%s has no node", name);
    return node;
}

double *test_values(const Model *model, const char *inits)
{
    const Graph *graph = model->graph;
    double *values = ARENA_NEW(test_arena(), double, graph->slot_count);
    double *scratch = ARENA_NEW(test_arena(), double, graph->table.scratch_length);
    Diags *diags = arena_adopt(test_arena(), diags_new(), (GDestroyNotify)diags_free);
    if (inits && !model_read_inits(model, source_from_text(test_arena(), "inits", inits), values, diags))
        cr_assert_fail("%s", diags_take_text(diags));
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        if (!inits || graph->slot_kind[slot] != SLOT_UNKNOWN)
            values[slot] = graph->values[slot];
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (node_shape(&graph->table, node)->kind != SHAPE_RANDOM)
            node_compute(&graph->table, node, values, scratch);
    return values;
}

double test_log_density(const Graph *graph, const double *values)
{
    double *scratch = g_new(double, graph->table.scratch_length), sum = 0;
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (graph->live[node] && node_shape(&graph->table, node)->kind == SHAPE_RANDOM)
            sum += node_log_density(&graph->table, node, values, scratch);
    g_free(scratch);
    return sum;
}
