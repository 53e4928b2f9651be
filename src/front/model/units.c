#include "front/model/units.h"

enum {
    FEW = 20,   /* so many effects of groups are read one by one */
    MANY = 500, /* no one reads a longer array */
};

static guint term_count(const Relation *relation)
{
    return 1 + relation->reads->len;
}

static const Term *term_at(const Relation *relation, guint k)
{
    return k == 0 ? relation->target : relation->reads->pdata[k - 1];
}

static bool label(Variable *variable, uint32_t d, Levels levels)
{
    if (!levels.labels || variable->labels[d] || d >= variable->rank || variable->dims[d] != levels.count)
        return false;
    variable->labels[d] = levels.labels;
    return true;
}

/* Labels pass from a factor to what it indexes, from there to a loop's counter, and so to other arrays. */
static bool spread_labels(const Term *term, Levels *of_loops)
{
    Variable *variable = &term->symbol->variable;
    bool changed = false;
    for (uint32_t d = 0; d < term->arg_count; d++) {
        const Term *subscript = term->args[d];
        if (subscript->kind == TERM_READ)
            changed |= label(variable, d, subscript->symbol->levels);
        if (subscript->kind != TERM_COUNTER || !subscript->loop->from_data)
            continue;
        Levels *levels = &of_loops[subscript->loop->index];
        changed |= label(variable, d, *levels);
        if (!levels->labels && variable->labels[d]) {
            *levels = (Levels){.labels = variable->labels[d], .count = variable->dims[d]};
            changed = true;
        }
    }
    return changed;
}

/* The levels along one dimension of a read, if it takes them all or a range of them that is spelt out. */
static Levels levels_along(const Term *read, uint32_t d)
{
    const Variable *variable = &read->symbol->variable;
    const Term *subscript = read->arg_count > 0 ? read->args[d] : NULL;
    if (!subscript || subscript->kind == TERM_BLANK)
        return (Levels){.labels = variable->labels[d], .count = variable->dims[d]};
    if (!variable->labels[d] || !term_is(subscript, FUNCTION_RANGE) ||
        subscript->args[0]->kind != TERM_NUMBER || subscript->args[1]->kind != TERM_NUMBER)
        return (Levels){0};
    double first = subscript->args[0]->ast->number, last = subscript->args[1]->ast->number;
    bool inside = first >= 1 && first <= last && last <= variable->dims[d];
    return inside ? (Levels){.labels = variable->labels[d] + (size_t)first - 1,
                             .count = (uint32_t)(last - first) + 1}
                  : (Levels){0};
}

/* A whole array that is computed element by element has the labels of what it reads. */
static bool inherit_labels(Variable *variable, const Term *term)
{
    bool changed = false;
    if (term->kind == TERM_FUNCTION && term->settled && term->form == FORM_ELEMENTWISE)
        for (uint32_t k = 0; k < term->arg_count; k++)
            changed |= inherit_labels(variable, term->args[k]);
    for (uint32_t d = 0, own = 0; term->kind == TERM_READ && !term->scalar && d < term->symbol->variable.rank;
         d++)
        if (term->arg_count == 0 || (d < term->arg_count && !term->args[d]->scalar))
            changed |= label(variable, own++, levels_along(term, d));
    return changed;
}

static gint by_place_backwards(gconstpointer left, gconstpointer right)
{
    uint32_t a = (*(const Term *const *)left)->ast->span.begin,
             b = (*(const Term *const *)right)->ast->span.begin;
    return (a < b) - (a > b);
}

/* A subscript counts levels, but a table names them by their ids, in an expression as anywhere else. */
static void name_by_ids(BoundProgram *program, const Relation *expression)
{
    g_autoptr(GPtrArray) subscripts = g_ptr_array_new();
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    for (guint r = 0; r < expression->reads->len; r++) {
        const Term *read = expression->reads->pdata[r];
        const Variable *variable = &read->symbol->variable;
        for (uint32_t d = 0; d < read->arg_count && read->ast->span.source == expression->ast->span.source;
             d++) {
            double number = read->args[d]->kind == TERM_NUMBER ? read->args[d]->ast->number : 0;
            if (variable->labels[d] && number >= 1 && number <= variable->dims[d]) {
                g_ptr_array_add(subscripts, read->args[d]);
                g_hash_table_insert(ids, read->args[d], (char *)variable->labels[d][(size_t)number - 1]);
            }
        }
    }
    g_ptr_array_sort(subscripts, by_place_backwards);
    const char **name = &expression->symbol->variable.name;
    for (guint k = 0; k < subscripts->len; k++) {
        Span span = ((const Term *)subscripts->pdata[k])->ast->span;
        *name = arena_printf(program->in.arena, "%.*s%s%s", (int)span.begin, *name,
                             (char *)g_hash_table_lookup(ids, subscripts->pdata[k]), *name + span.end);
    }
}

void units_label(BoundProgram *program)
{
    Levels *of_loops = ARENA_NEW(program->arena, Levels, program->loops->len);
    for (guint k = 0; k < program->symbols->len; k++) {
        Symbol *symbol = program->symbols->pdata[k];
        label(&symbol->variable, 0, symbol->row_levels);
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (guint k = 0; k < program->relations->len; k++) {
            const Relation *relation = program->relations->pdata[k];
            for (guint t = 0; t < term_count(relation); t++)
                changed |= spread_labels(term_at(relation, t), of_loops);
            if (!relation->is_random && relation->target->arg_count == 0)
                changed |= inherit_labels(&relation->symbol->variable, relation->value);
        }
    }
    for (guint k = 0; k < program->relations->len; k++) {
        const Relation *relation = program->relations->pdata[k];
        if (relation_origin(program, relation) == LAYER_EXPRESSION &&
            !program->in.layers[relation->layer].is_named)
            name_by_ids(program, relation);
    }
}

/* A few unknowns whose priors are fixed, as of the effects of treatments. */
static bool is_fixed_effect(const Graph *graph, const Variable *variable)
{
    if (variable->dims[0] > FEW || !graph_has_kind(graph, variable, SLOT_UNKNOWN))
        return false;
    for (Slot slot = variable->first; slot < variable->first + variable->length; slot++) {
        if (graph->slot_kind[slot] != SLOT_UNKNOWN)
            continue;
        const Shape *shape = graph_slot_shape(graph, slot);
        uint32_t unknowns = 0;
        for (uint32_t i = 0; i < shape->length; i++)
            unknowns += shape->code[i].op == OP_VAR;
        if (unknowns > shape->value_count)
            return false;
    }
    return true;
}

/* The numbers of rows of outcomes, and of the subjects that the data's ids pick among. */
static void find_unit_counts(const BoundProgram *program, const Graph *graph, GHashTable *counts)
{
    for (guint k = 0; k < program->relations->len; k++) {
        const Relation *relation = program->relations->pdata[k];
        const Symbol *defined = relation->symbol;
        if (relation->is_random && (defined->given || defined->transforms))
            for (uint32_t d = 0; d < defined->variable.rank; d++)
                if (d == 0 || defined->variable.dims[d] > FEW)
                    g_hash_table_add(counts, GUINT_TO_POINTER(defined->variable.dims[d]));
        /* Effects may reach the rows only through formulas. */
        if (relation->is_random && defined->variable.labels[0] &&
            !is_fixed_effect(graph, &defined->variable) &&
            !g_hash_table_contains(program->in.catalog->designs, defined->variable.labels[0]) &&
            defined->variable.rank > 1)
            g_hash_table_add(counts, GUINT_TO_POINTER(defined->variable.dims[0]));
        for (guint r = 0; r < relation->reads->len; r++) {
            const Term *read = relation->reads->pdata[r];
            const Variable *variable = &read->symbol->variable;
            for (uint32_t d = 0; d < read->arg_count && read->symbol->has_random; d++)
                if (read->args[d]->kind == TERM_READ && read->args[d]->symbol->given &&
                    read->args[d]->arg_count > 0 && !is_fixed_effect(graph, variable))
                    g_hash_table_add(counts, GUINT_TO_POINTER(variable->dims[d]));
        }
    }
}

static bool is_spelt_out(const Term *subscript)
{
    if (subscript->kind == TERM_COUNTER)
        return !subscript->loop->from_data;
    return subscript->kind == TERM_NUMBER ||
           (term_is(subscript, FUNCTION_RANGE) && subscript->args[1]->kind == TERM_NUMBER);
}

static bool is_per_unit(const Symbol *symbol, GHashTable *counts)
{
    const Variable *variable = &symbol->variable;
    const Term *target = ((const Relation *)symbol->relations->pdata[0])->target;
    for (uint32_t d = 0; d < variable->rank; d++) {
        uint32_t size = variable->dims[d];
        bool small = d < target->arg_count ? size <= FEW && is_spelt_out(target->args[d]) : size <= 2;
        if (size > 1 && !small && g_hash_table_contains(counts, GUINT_TO_POINTER(size)))
            return true;
    }
    return false;
}

const bool *units_reported(BoundProgram *program, const Graph *graph, const GPtrArray *symbols)
{
    bool *reported = ARENA_NEW(program->in.arena, bool, symbols->len), any = false;
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    find_unit_counts(program, graph, counts);
    for (guint v = 0; v < symbols->len; v++) {
        const Symbol *symbol = symbols->pdata[v];
        const Variable *variable = &symbol->variable;
        if (symbol->relations->len == 0 ||
            relation_origin(program, symbol->relations->pdata[0]) >= LAYER_DEVIANCE ||
            variable->length > MANY || graph_has_kind(graph, variable, SLOT_OBSERVED))
            continue;
        reported[v] = graph_varies(graph, variable) &&
                      (is_fixed_effect(graph, variable) || !is_per_unit(symbol, counts));
        any |= reported[v] && graph_has_sampled(graph, variable);
    }
    /* Convergence is judged on the monitors, so some must be sampled. */
    for (guint v = 0; v < symbols->len && !any; v++)
        reported[v] |= graph_has_sampled(graph, &((const Symbol *)symbols->pdata[v])->variable);
    return reported;
}
