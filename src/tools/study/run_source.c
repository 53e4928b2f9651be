#include "tools/study/run_source.h"

#include "front/bind/outcomes.h"
#include "front/bind/swap.h"
#include "front/eval/frozen.h"
#include "graph/walk.h"
#include "syntax/rewrite.h"

#include <math.h>

#define COLUMN_NONE UINT32_MAX

static const double SAME_NUMBER = 1e-9;

struct RunSource {
    Arena *arena;
    const Run *run;
    const ModelInputs *inputs;
    Counterparts pair;
    SlotList sampled;            /* the fitted model's slots, for the columns of the run's draws */
    const double *fitted_values; /* at its first stored draw */
    uint32_t *column;            /* by slot of the model: the column that gives it, or COLUMN_NONE */
    bool other_rows;
    bool is_copy; /* so the fitted model has been checked, and its arena is not ours */
};

static bool read_first_draw(RunSource *source, Diags *diags)
{
    RunReader *reader = run_reader_new(source->run, source->pair.fitted, (SlotList){0}, diags);
    if (!reader)
        return false;
    if (reader->count == 0)
        diag_error(diags, SPAN_NONE, "the run %s has no draws of its unknowns yet", source->run->path);
    bool ok = run_reader_next(reader, diags);
    source->sampled = reader->sampled;
    source->fitted_values =
        arena_copy(source->arena, reader->values, reader->graph->slot_count, sizeof(double));
    return run_reader_free(reader) && ok;
}

static bool is_taken(const RunSource *source, const Variable *variable)
{
    return graph_has_sampled(source->pair.fitted->graph, variable) &&
           !g_strv_contains(source->inputs->redrawn, variable->name);
}

/* Where all of the subjects' effects are redrawn, the fitted subjects have no part in the new data. */
static void release_redrawn_levels(const RunSource *source)
{
    const Graph *graph = source->pair.fitted->graph;
    for (const char *const *name = source->inputs->redrawn; *name; name++) {
        const Variable *redrawn = graph_variable(graph, *name);
        bool released = redrawn && redrawn->labels[0];
        for (uint32_t v = 0; released && v < graph->variable_count; v++)
            for (uint32_t d = 0; d < graph->variables[v].rank; d++)
                released &= graph->variables[v].dims[d] != redrawn->dims[0] ||
                            !graph->variables[v].labels[d] || !is_taken(source, &graph->variables[v]);
        if (released)
            frozen_release_levels(source->inputs->frozen, redrawn->labels[0], redrawn->dims[0]);
    }
}

RunSource *run_source_new(Arena *arena, const Run *run, ModelInputs *inputs, Diags *diags)
{
    RunSource *source = ARENA_NEW(arena, RunSource, 1);
    ModelInputs fitted = run->inputs.model;
    inputs->frozen = fitted.frozen = frozen_new(arena);
    *source = (RunSource){.arena = arena,
                          .run = run,
                          .inputs = inputs,
                          .pair.fitted = model_adopt(arena, model_rebuild_quietly(&fitted, diags)),
                          .other_rows = inputs->data != fitted.data || inputs->where != fitted.where};
    frozen_freeze(inputs->frozen, FROZEN_ROWS_REPLACED);
    if (!source->pair.fitted || !read_first_draw(source, diags))
        return NULL;
    release_redrawn_levels(source);
    return source;
}

RunSource *run_source_copy(Arena *arena, const RunSource *source)
{
    RunSource *copy = arena_copy(arena, source, 1, sizeof *source);
    copy->arena = arena;
    copy->is_copy = true;
    return copy;
}

static bool same_number(double a, double b)
{
    return a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= SAME_NUMBER * fmax(fabs(a), fabs(b));
}

static bool has_own_options(const ModelInputs *inputs)
{
    return inputs->set_count > inputs->fitted_sets || inputs->prior_count > inputs->fitted_priors;
}

static bool same_distribution(const RunSource *source, uint32_t node, const double *values, double *scratch)
{
    const Graph *graph = source->pair.model->graph, *fitted = source->pair.fitted->graph;
    const Shape *shape = node_shape(&graph->table, node);
    uint32_t twin = fitted->slot_node[source->sampled.slots[source->column[graph->table.nodes[node].slot]]];
    const Shape *old = node_shape(&fitted->table, twin);
    bool truncated = shape->bounds == BOUNDS_TRUNCATED;
    /* Other data alone leave a parameter as it was fitted, even if its prior's range follows them. */
    if (!has_own_options(source->inputs) && shape_has_fixed_prior(shape))
        return true;
    if (old->dist != shape->dist || old->size != shape->size ||
        (old->bounds == BOUNDS_TRUNCATED) != truncated)
        return false;
    const double *now = node_roots(&graph->table, node, values, scratch);
    const double *then =
        node_roots(&fitted->table, twin, source->fitted_values, scratch + graph->table.scratch_length);
    bool same = true;
    for (uint32_t r = shape->value_count; r < shape_bounds_root(shape) + (truncated ? 2 : 0); r++)
        same &= same_number(now[r], then[r]);
    return same;
}

static void note_redrawn(const Graph *graph, const bool *lost, Diags *diags)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (uint32_t v = 0; v < graph->variable_count; v++)
        if (lost[v])
            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", graph->variables[v].name);
    if (names->len > 0)
        diag_remark(diags, SPAN_NONE, "drawn afresh, since what they depend on is not as in the run: %s",
                    names->str);
}

/* Parents come first, so one pass is enough. */
static void drop_what_follows_changes(RunSource *source, Diags *diags)
{
    const Graph *graph = source->pair.model->graph;
    Arena *arena = source->arena;
    double *values = arena_copy(arena, graph->values, graph->slot_count, sizeof(double));
    double *scratch = ARENA_NEW(
        arena, double, graph->table.scratch_length + source->pair.fitted->graph->table.scratch_length);
    bool *fresh = ARENA_NEW(arena, bool, graph->slot_count),
         *lost = ARENA_NEW(arena, bool, graph->variable_count);
    for (Slot slot = 0; slot < graph->slot_count; slot++) {
        fresh[slot] = graph->slot_kind[slot] == SLOT_UNKNOWN && source->column[slot] == COLUMN_NONE;
        if (source->column[slot] != COLUMN_NONE)
            values[slot] = source->fitted_values[source->sampled.slots[source->column[slot]]];
    }
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        const Shape *shape = node_shape(&graph->table, node);
        bool stored = source->column[graph->table.nodes[node].slot] != COLUMN_NONE;
        bool changed = walk_reads_any(graph, node, fresh) ||
                       (stored && !same_distribution(source, node, values, scratch));
        if (shape->kind != SHAPE_RANDOM)
            node_compute(&graph->table, node, values, scratch);
        lost[graph_statement(graph, node)->variable] |= stored && changed;
        for (uint32_t k = 0; changed && k < shape->value_count; k++) {
            Slot slot = node_element(&graph->table, node, k);
            fresh[slot] = graph->slot_kind[slot] != SLOT_OBSERVED;
            source->column[slot] = COLUMN_NONE;
        }
    }
    note_redrawn(graph, lost, diags);
}

/* The names that some subscript from the data picks from, as own[subject[r]] does. */
static GHashTable *names_by_group(const Model *model)
{
    const Clauses *clauses = model->layers->clauses;
    GHashTable *names = name_set_new(model->arena);
    for (guint k = 0; k < clauses->uses->len; k++) {
        const AstExpr *reference = clauses_use(clauses, k)->reference;
        if (reference->arg_count > 0 && reference->args[0]->kind == AST_INDEX)
            g_hash_table_add(names, (char *)reference->name);
    }
    return names;
}

/* Other rows are other visits, and perhaps other people. */
static bool belongs_to_old_rows(const RunSource *source, Slot slot, GHashTable *by_group)
{
    const Model *fitted = source->pair.fitted;
    const Variable *variable = graph_slot_variable(fitted->graph, slot);
    return source->other_rows && !variable->labels[0] && !g_hash_table_contains(by_group, variable->name) &&
           model_node_row(fitted, fitted->graph->slot_node[slot]) != ROW_NONE;
}

static bool is_fixed_constant(const Model *model, const Variable *variable)
{
    const Given *given = model_data(model, variable->name);
    bool fixed = (!given || given->computed) && !variable->labels[0] &&
                 (variable->length == 1 || (model->table && variable->dims[0] != model->table->row_count));
    for (Slot slot = variable->first; fixed && slot < variable->first + variable->length; slot++)
        fixed = model->graph->slot_kind[slot] == SLOT_CONSTANT;
    return fixed;
}

/* A constant such as sort(t)[c(10, 20)] is part of what the run's parameters mean, and no summary that could
 * be held. */
static bool check_constant(const RunSource *source, const char *name, Diags *diags)
{
    const Model *model = source->pair.model, *fitted = source->pair.fitted;
    const Variable *own = graph_variable(model->graph, name), *old = graph_variable(fitted->graph, name);
    if (!own || !old || own->length != old->length || !is_fixed_constant(model, own) ||
        !is_fixed_constant(fitted, old))
        return true;
    const double *now = model->graph->values + own->first, *then = fitted->graph->values + old->first;
    uint32_t k = 0;
    while (k < own->length && same_number(now[k], then[k]))
        k++;
    if (k == own->length)
        return true;
    Diag *diag =
        diag_error(diags, SPAN_NONE, "on these data %s would be %.15g, but the run's draws are for %.15g",
                   graph_slot_name(model->graph, model->arena, own->first + k), now[k], then[k]);
    diag_note(diag, SPAN_NONE, "give the value that you mean with --set '%s = ...'", name);
    return false;
}

static bool check_constants(const RunSource *source, Diags *diags)
{
    const Clauses *clauses = source->pair.model->layers->clauses;
    GHashTable *settled = layers_under_fresh_options(source->pair.model->layers);
    GHashTable *sizes = clauses_sizes(clauses);
    bool ok = true;
    for (guint k = 0; ok && k < clauses->uses->len; k++) {
        const Use *use = clauses_use(clauses, k);
        if (!use->reader->in_data && !use->reader->replaced_by && use->kind == USE_VALUE &&
            !(use->places & (AT_RANGE | AT_SUBSCRIPT)) && !g_hash_table_contains(sizes, use_name(use)) &&
            g_hash_table_add(settled, use_name(use)))
            ok = check_constant(source, use_name(use), diags);
    }
    return ok;
}

static bool is_by_row(const Model *model, const char *name)
{
    const Variable *variable = graph_variable(model->graph, name);
    return model->table && variable && !variable->labels[0] && variable->rank > 0 &&
           variable->dims[0] == model->table->row_count;
}

/* A rank, or the mean of something unknown over the rows, has no fitted value that could be held. */
static bool check_rows_are_independent(const RunSource *source, Diags *diags)
{
    const Model *fitted = source->pair.fitted;
    const Clauses *clauses = fitted->layers->clauses;
    GHashTable *unknown = swap_unknown_names(fitted->layers, fitted->catalog);
    GHashTable *informed =
        layers_upstream(fitted->layers, outcomes_find(fitted->layers, fitted->catalog, NULL));
    for (guint c = 0; source->other_rows && c < clauses->all->len; c++) {
        const Clause *clause = clauses->all->pdata[c];
        const AstExpr *found = is_by_row(fitted, clause_name(clause))
                                   ? ast_find_call(clause->statement->value, "rank", 1)
                                   : NULL;
        for (guint k = 0; k < clause->uses->len; k++) {
            const Use *use = clause_use(clause, k);
            for (guint j = 0;
                 use->kind == USE_SUMMARY && is_by_row(fitted, use_name(use)) && j < clause->uses->len; j++)
                if (clause_use(clause, j)->summary == use->summary &&
                    g_hash_table_contains(unknown, use_name(clause_use(clause, j))))
                    found = use->summary;
        }
        if (found && g_hash_table_contains(informed, clause)) {
            diag_error(
                diags, found->span,
                "this depends on all the rows, so on other rows the run's draws would mean something else");
            return false;
        }
    }
    return true;
}

bool run_source_bind(RunSource *source, const Model *model, Diags *diags)
{
    const Graph *graph = model->graph;
    GHashTable *by_group = names_by_group(model);
    source->pair = counterparts_find(source->arena, source->pair.fitted, model);
    source->column = list_of_nones(source->arena, graph->slot_count);
    for (uint32_t column = 0; column < source->sampled.count; column++) {
        Slot old = source->sampled.slots[column], slot = source->pair.match[old];
        if (slot != NO_SLOT && graph->slot_kind[slot] == SLOT_UNKNOWN &&
            !belongs_to_old_rows(source, old, by_group) &&
            !g_hash_table_contains(model->forgetting->drawn, graph_slot_variable(graph, slot)->name))
            source->column[slot] = column;
    }
    if (!check_constants(source, diags) || (!source->is_copy && !check_rows_are_independent(source, diags)))
        return false;
    drop_what_follows_changes(source, diags);
    return true;
}

bool run_source_gives(const RunSource *source, Slot slot)
{
    return source->column[slot] != COLUMN_NONE;
}

bool run_source_check(const RunSource *source, const bool *needed, Diags *diags)
{
    const Model *model = source->pair.model;
    const Graph *graph = model->graph;
    bool *from_prior = ARENA_NEW(source->arena, bool, graph->slot_count);
    for (const Variable *variable = graph->variables; variable < graph->variables + graph->variable_count;
         variable++) {
        bool asked = g_hash_table_contains(model->forgetting->drawn, variable->name);
        for (Slot slot = variable->first; !asked && slot < variable->first + variable->length; slot++)
            from_prior[slot] = graph->slot_kind[slot] == SLOT_UNKNOWN && needed[graph->slot_node[slot]];
    }
    return counterparts_check_levels(&source->pair, from_prior, diags);
}

bool run_source_load(const RunSource *source, Rng *rng, double *values, Diags *diags)
{
    const Draws *draws = source->run->unknowns;
    uint32_t chain = (uint32_t)rng_below(rng, draws->chains);
    Indices row = {rng_below(rng, draws_rows(draws)), 1};
    g_autofree double *stored = g_new(double, draws->width + 1);
    if (!draws_read(draws, chain, row, (Indices){0, draws->width}, stored, diags))
        return false;
    for (Slot slot = 0; slot < source->pair.model->graph->slot_count; slot++)
        if (source->column[slot] != COLUMN_NONE)
            values[slot] = stored[source->column[slot]];
    return true;
}
