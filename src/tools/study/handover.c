#include "tools/study/handover.h"

#include "front/bind/outcomes.h"
#include "front/eval/frozen.h"
#include "syntax/parse.h"
#include "syntax/rewrite.h"

#define AS_DRAWN " as drawn"

/* Fewer values than this may well come out the same twice. */
enum { TELLING_VALUES = 30, TELLING_DISTINCT = 3 };

static const Layers *arrange(Arena *arena, const ModelInputs *inputs, Diags *diags)
{
    size_t count = inputs->set_count + inputs->prior_count;
    const AstModel *tree = parse_model(arena, inputs->model, diags),
                   **options = ARENA_NEW(arena, const AstModel *, count);
    bool ok = tree != NULL;
    for (size_t k = 0; k < count; k++)
        ok &= (options[k] = parse_statements(
                   arena, k < inputs->set_count ? &inputs->sets[k] : &inputs->priors[k - inputs->set_count],
                   diags)) != NULL;
    if (!ok)
        return NULL;
    Layers layers = layers_arrange(arena, tree, options, inputs->set_count, count, catalog_new(arena));
    return arena_copy(arena, &layers, 1, sizeof layers);
}

bool handover_find_nodes(Arena *arena, const ModelInputs *fitted, GPtrArray *names, Diags *diags)
{
    const Layers *layers = arrange(arena, fitted, diags);
    for (guint k = 0; layers && k < layers->clauses->all->len; k++) {
        const Clause *clause = layers->clauses->all->pdata[k];
        g_ptr_array_add(names, clause_name(clause));
        for (guint r = 0; r < clause->uses->len; r++)
            g_ptr_array_add(names, use_name(clause_use(clause, r)));
    }
    return layers != NULL;
}

static bool generator_has_set(const Model *generator, const Clause *clause)
{
    const GPtrArray *definers = clauses_defining(generator->layers->clauses, clause_name(clause));
    for (guint k = 0; k < definers->len; k++) {
        const Clause *own = definers->pdata[k];
        if (layers_is_set(generator->layers, own) &&
            ast_same(own->statement->value, clause->statement->value))
            return true;
    }
    return false;
}

/* The model takes the name from its data: it does not compute it, and a node of that name is no parameter. */
static bool takes_as_data(const Model *generator, const Layers *layers, const char *name)
{
    const GPtrArray *definers = clauses_defining(layers->clauses, name);
    const Given *given = model_data(generator, name);
    bool takes = given && !g_hash_table_contains(generator->forgetting->withheld, name);
    for (guint k = 0; takes && k < definers->len; k++) {
        const Clause *clause = definers->pdata[k];
        if (clause->in_data)
            takes = layers_is_set(layers, clause) && generator_has_set(generator, clause);
        else
            takes = clause_is_random(clause) &&
                    (given->table || g_hash_table_contains(generator->forgetting->drawn, name));
    }
    return takes;
}

static bool is_applied(const Handover *handover, size_t source)
{
    for (guint k = 0; k < handover->layers->clauses->all->len; k++) {
        const Clause *clause = handover->layers->clauses->all->pdata[k];
        if (clause->source == source &&
            !g_ptr_array_find_with_equal_func(handover->passed, clause_name(clause), g_str_equal, NULL))
            return false;
    }
    return true;
}

const Handover *handover_new(Arena *arena, const Model *generator, const ModelInputs *fitted, Diags *diags)
{
    Handover *handover = ARENA_NEW(arena, Handover, 1);
    *handover =
        (Handover){*fitted, arrange(arena, fitted, diags), arena_pointers(arena), arena_pointers(arena)};
    if (!handover->layers)
        return NULL;
    for (guint k = 0; k < generator->layers->clauses->all->len; k++) {
        const Clause *clause = generator->layers->clauses->all->pdata[k];
        char *name = clause_name(clause);
        if (layers_is_set(generator->layers, clause) &&
            clauses_mention(handover->layers->clauses, name, strcmp) &&
            takes_as_data(generator, handover->layers, name))
            g_ptr_array_add(handover->passed, name);
    }
    GArray *sets = arena_list(arena, sizeof(Source));
    for (guint k = 0; k < handover->layers->clauses->all->len; k++) {
        const Clause *clause = handover->layers->clauses->all->pdata[k];
        /* The model computes an outcome, as by y <- result == "yes", from columns that no simulation can
         * give. */
        if (clause->source == 0 && !clause->replaced_by && clause->in_data &&
            g_hash_table_contains(generator->forgetting->drawn, clause_name(clause)) &&
            clause_reads_any(clause, generator->forgetting->withheld, USE_VALUE)) {
            g_ptr_array_add(handover->replaced, clause_name(clause));
            g_array_append_vals(sets,
                                source_from_text(arena, "--set",
                                                 arena_printf(arena, "`%s` = `%s" AS_DRAWN "`",
                                                              clause_name(clause), clause_name(clause))),
                                1);
        }
    }
    for (size_t k = 0; k < fitted->set_count; k++)
        if (!is_applied(handover, k + 1))
            g_array_append_vals(sets, &fitted->sets[k], 1);
    handover->inputs.sets = (const Source *)(void *)sets->data;
    handover->inputs.set_count = sets->len;
    if (generator->frozen)
        handover->inputs.frozen =
            frozen_for_other_model(generator->frozen, generator->forgetting->summarised);
    return handover;
}

Simulated handover_data(Arena *arena, const Handover *handover, const Simulation *simulation)
{
    Simulated data = simulated_data(arena, simulation);
    simulated_add_constants(arena, &data, simulation, handover->layers->tree);
    for (guint k = 0; k < handover->passed->len; k++)
        simulated_pass_on(arena, &data, simulation, handover->passed->pdata[k], handover->passed->pdata[k]);
    for (guint k = 0; k < handover->replaced->len; k++) {
        const char *name = handover->replaced->pdata[k];
        simulated_pass_on(arena, &data, simulation, name, arena_printf(arena, "%s" AS_DRAWN, name));
    }
    return data;
}

bool handover_check(const Handover *handover, const Simulated *data, const Simulation *simulation,
                    Diags *diags)
{
    const Model *model = simulation->model;
    size_t errors = diags_error_count(diags);
    for (size_t k = 0; k < model->dataset_count && !simulation->is_fitted; k++) {
        for (const DataArray *array = model->datasets[k]->arrays;
             array < model->datasets[k]->arrays + model->datasets[k]->count; array++) {
            if (!ast_defines(handover->layers->tree->model, array->name) ||
                g_strv_contains(simulation->observed, array->name) ||
                g_hash_table_contains(model->forgetting->drawn, array->name))
                continue;
            if (dataset_find(&data->table, array->name))
                diag_remark(diags, array->span,
                            "every fit takes this %s as observed; if it is a true value, move it out of the "
                            "design table",
                            array->name);
            else if (!ast_defines(model->tree->model, array->name))
                diag_note(
                    diag_error(diags, array->span,
                               "%s may be data for the fits, or a true value that they must not be told",
                               array->name),
                    SPAN_NONE, "if it is data, add it to --observe; if not, rename it");
        }
    }
    return diags_error_count(diags) == errors;
}

static bool is_repeated(const Graph *first, const Graph *second, const char *name)
{
    const Variable *a = graph_variable(first, name), *b = graph_variable(second, name);
    if (!a || !b || a->length != b->length)
        return false;
    g_autoptr(GHashTable) distinct = g_hash_table_new(g_double_hash, g_double_equal);
    uint32_t observed = 0;
    for (uint32_t k = 0; k < a->length; k++) {
        if (first->slot_kind[a->first + k] != SLOT_OBSERVED)
            continue;
        if (first->values[a->first + k] != second->values[b->first + k])
            return false;
        g_hash_table_add(distinct, (double *)&first->values[a->first + k]);
        observed++;
    }
    return g_hash_table_size(distinct) > (observed >= TELLING_VALUES ? 1 : TELLING_DISTINCT);
}

bool handover_check_varies(const Model *first, const Model *second, Diags *diags)
{
    const Clauses *clauses = first->layers->clauses;
    GHashTable *terminal = outcomes_terminal(clauses);
    for (guint k = 0; k < clauses->all->len; k++) {
        const Clause *clause = clauses->all->pdata[k];
        if (!g_hash_table_contains(terminal, clause) ||
            !is_repeated(first->graph, second->graph, clause_name(clause)))
            continue;
        diag_note(diag_error(diags, clause->statement->target->span,
                             "%s is the same in every data set, so it is not simulated", clause_name(clause)),
                  SPAN_NONE,
                  "the generator must draw it, and --observe or the fit's --set must give it this name");
        return false;
    }
    return true;
}
