#include "tools/study/recruits.h"

#include "diag/text.h"
#include "front/bind/forget.h"
#include "runtime/base/list.h"
#include "syntax/solve.h"

struct Recruiter {
    const Model *fitted;
    const DataArray *ids;
    GPtrArray *subjects; /* each one's rows */
    GPtrArray *own_nodes;
    uint32_t count;
};

static void find_own_nodes(Recruiter *r)
{
    const Graph *graph = r->fitted->graph;
    g_autofree bool *is_reported = g_new0(bool, graph->variable_count);
    SlotList reported = model_default_monitors(r->fitted);
    for (size_t k = 0; k < reported.count; k++)
        is_reported[graph_slot_variable(graph, reported.slots[k]) - graph->variables] = true;
    for (uint32_t v = 0; v < graph->variable_count; v++) {
        const Variable *variable = &graph->variables[v];
        bool is_own = false;
        for (uint32_t d = 0; d < variable->rank; d++)
            is_own |= (variable->dims[d] == r->subjects->len && (!is_reported[v] || variable->labels[d])) ||
                      (variable->dims[d] == r->fitted->table->row_count && !is_reported[v]);
        if (is_own && graph_has_sampled(graph, variable) && !model_data(r->fitted, variable->name))
            g_ptr_array_add(r->own_nodes, (char *)variable->name);
    }
    g_ptr_array_add(r->own_nodes, NULL);
}

const Recruiter *recruits_prepare(Arena *arena, const Model *fitted, const char *column, uint32_t count,
                                  Diags *diags)
{
    const Dataset *table = fitted->table;
    if (!table || fitted->dataset_count > 1) {
        diag_error(diags, SPAN_NONE,
                   "--subjects draws subjects from one table, and the run's data are not that");
        return NULL;
    }
    Recruiter r = {fitted, column ? dataset_find(table, column) : NULL, arena_pointers(arena),
                   arena_pointers(arena), count};
    GHashTable *by_id = name_set_new(arena);
    for (uint32_t row = 0; row < table->row_count; row++) {
        const char *id = r.ids ? data_element_text(arena, r.ids, row) : NULL;
        GArray *rows = id ? g_hash_table_lookup(by_id, id) : NULL;
        if (!rows)
            g_ptr_array_add(r.subjects, rows = list_new(arena));
        if (id)
            g_hash_table_insert(by_id, (char *)id, rows);
        list_add(rows, row);
    }
    if ((double)count * table->row_count / r.subjects->len * table->count > LIMIT_DATA_VALUES) {
        diag_error(diags, SPAN_NONE, "so many subjects would pass the limit of %d values in a table",
                   LIMIT_DATA_VALUES);
        return NULL;
    }
    find_own_nodes(&r);
    return arena_copy(arena, &r, 1, sizeof r);
}

const char *const *recruits_own_nodes(const Recruiter *recruiter)
{
    return (const char *const *)recruiter->own_nodes->pdata;
}

const Dataset *recruits_draw(const Recruiter *recruiter, Arena *arena, Rng *rng)
{
    GArray *rows = list_new(arena), *ids = arena_list(arena, sizeof(double));
    for (uint32_t k = 0; k < recruiter->count; k++) {
        const GArray *own = recruiter->subjects->pdata[rng_below(rng, recruiter->subjects->len)];
        g_array_append_vals(rows, own->data, own->len);
        while (ids->len < rows->len)
            g_array_append_vals(ids, &(double){k + 1}, 1);
    }
    const Dataset *table = recruiter->fitted->table, *drawn = dataset_take_rows(arena, table, rows);
    if (recruiter->ids)
        *(DataArray *)&drawn->arrays[recruiter->ids - table->arrays] =
            (DataArray){recruiter->ids->name,
                        recruiter->ids->span,
                        1,
                        {rows->len},
                        rows->len,
                        .values = (const double *)ids->data};
    return drawn;
}

static bool is_censored(const Graph *graph, const Variable *variable)
{
    for (Slot slot = variable->first; slot < variable->first + variable->length; slot++)
        if (graph->slot_kind[slot] == SLOT_UNKNOWN &&
            graph_slot_shape(graph, slot)->bounds == BOUNDS_CENSORED)
            return true;
    return false;
}

bool recruits_check_censoring(const Recruiter *recruiter, const Model *generator, Diags *diags)
{
    const Graph *graph = recruiter->fitted->graph;
    for (const Variable *variable = graph->variables; variable < graph->variables + graph->variable_count;
         variable++) {
        const Clause *formula = clauses_last_in_data(generator->layers->clauses, variable->name);
        bool is_capped = formula && solve_is_censoring(formula->statement->value) &&
                         !clause_reads_any(formula, generator->forgetting->withheld, USE_VALUE);
        if (!is_capped && is_censored(graph, variable)) {
            diag_note(diag_error(diags, SPAN_NONE,
                                 "%s is censored, and the run does not say where a new subject's would be",
                                 variable->name),
                      SPAN_NONE,
                      "--subjects takes a floor or a ceiling; for other censoring, write a generator that "
                      "draws it");
            return false;
        }
    }
    return true;
}
