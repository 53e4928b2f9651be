/* Which slots a run reports. */
#include "front/model/details.h"

#include "diag/suggest.h"
#include "front/model/subscripts.h"
#include "graph/names.h"
#include "syntax/parse.h"
#include "syntax/print.h"

#include <math.h>
#include <string.h>

typedef struct {
    const Model *model;
    Diags *diags;
    GArray *slots;
    bool *taken;
} Chooser;

const Variable *details_find_variable(const Model *model, const char *name, const char **nearest)
{
    const Variable *variable = graph_variable(model->graph, name);
    Suggestion best = suggestion_for(name);
    for (uint32_t v = 0; !variable && v < model->graph->variable_count; v++)
        suggestion_offer(&best, model->graph->variables[v].name);
    *nearest = best.name;
    return variable;
}

static bool is_unused(const Model *model, Slot slot)
{
    return model->details->is_unused && model->details->is_unused[slot];
}

static bool is_index(const AstExpr *ast, uint32_t size)
{
    return ast->kind == AST_NUMBER && ast->number >= 1 && ast->number <= size &&
           ast->number == floor(ast->number);
}

/* From 1. A subscript may be blank, a number or a range. */
static bool read_subscript(uint32_t size, const AstExpr *ast, uint32_t *low, uint32_t *high)
{
    *low = 1;
    *high = size;
    if (!ast || ast->kind == AST_BLANK)
        return true;
    bool is_range = ast->kind == AST_BINARY && ast->op == AST_RANGE;
    const AstExpr *first = is_range ? ast->args[0] : ast, *last = is_range ? ast->args[1] : ast;
    if (!is_index(first, size) || !is_index(last, size))
        return false;
    *low = (uint32_t)first->number;
    *high = (uint32_t)last->number;
    return *low <= *high;
}

static bool choose_elements(Chooser *chooser, const Variable *variable, const AstExpr *ast)
{
    const Graph *graph = chooser->model->graph;
    Arena *arena = chooser->model->arena;
    uint32_t low[GRAPH_MAX_RANK], high[GRAPH_MAX_RANK], rank = MAX(variable->rank, 1), count = 1;
    bool fits = ast->arg_count == 0 || ast->arg_count == rank, defined = false, unused = false;
    for (uint32_t d = 0; fits && d < rank; d++) {
        fits = read_subscript(variable->dims[d], ast->arg_count > 0 ? ast->args[d] : NULL, &low[d], &high[d]);
        count *= high[d] - low[d] + 1;
    }
    if (!fits) {
        diag_error(chooser->diags, ast->span, "there is no %s: %s is %s", ast_expr_text(arena, ast),
                   variable->name, names_of_size(arena, variable->rank, variable->dims));
        return false;
    }
    for (uint32_t k = 0; k < count; k++) {
        Slot slot = variable->first;
        for (uint32_t d = 0, rest = k, stride = 1; d < rank; stride *= variable->dims[d++]) {
            slot += (low[d] - 1 + rest % (high[d] - low[d] + 1)) * stride;
            rest /= high[d] - low[d] + 1;
        }
        bool exists = graph->slot_kind[slot] != SLOT_UNDEFINED && !is_unused(chooser->model, slot);
        defined |= exists;
        unused |= is_unused(chooser->model, slot);
        if (exists && !chooser->taken[slot])
            g_array_append_val(chooser->slots, slot);
        chooser->taken[slot] = true;
    }
    if (!defined)
        diag_error(chooser->diags, ast->span,
                   unused ? "after --prior, %s has no bearing on the data, and so no posterior"
                          : "nothing defines %s",
                   ast_expr_text(arena, ast));
    return defined;
}

static bool choose(Chooser *chooser, const AstExpr *ast)
{
    if (ast->kind != AST_NAME && ast->kind != AST_INDEX) {
        diag_note(diag_error(chooser->diags, ast->span, "a monitor is a name, or a name with subscripts"),
                  SPAN_NONE, "summary --expr reports an expression");
        return false;
    }
    const char *nearest = NULL;
    const Variable *variable = details_find_variable(chooser->model, ast->name, &nearest);
    if (variable)
        return subscripts_resolve(chooser->model->graph, ast, chooser->diags) &&
               choose_elements(chooser, variable, ast);
    const Given *given = model_data(chooser->model, ast->name);
    if (given) {
        Diag *fault = data_require_numbers(&given->array, chooser->diags);
        if (fault)
            diag_note(fault, ast->name_span, "it is named here");
        else
            diag_error(chooser->diags, ast->name_span,
                       "%s is data, from which nothing in this model is drawn", ast->name);
        return false;
    }
    Diag *diag = diag_error(chooser->diags, ast->name_span, "the model has no node %s", ast->name);
    diag_suggest(diag, nearest);
    return false;
}

bool model_find_monitors(const Model *model, const Source *text, SlotList *monitors, Diags *diags)
{
    const AstExpr *list = parse_expression_list(model->arena, text, diags);
    bool *taken = ARENA_NEW(model->arena, bool, model->graph->slot_count + 1);
    Chooser chooser = {model, diags, arena_list(model->arena, sizeof(Slot)), taken};
    bool found = list != NULL;
    for (uint32_t k = 0; list && k < list->arg_count; k++)
        found &= choose(&chooser, list->args[k]);
    *monitors = (SlotList){(const Slot *)(void *)chooser.slots->data, chooser.slots->len};
    return found;
}

SlotList model_default_monitors(const Model *model)
{
    const Graph *graph = model->graph;
    GArray *slots = arena_list(model->arena, sizeof(Slot));
    for (uint32_t s = 0; s < graph->variable_count; s++) {
        const Variable *variable = &graph->variables[s];
        for (uint32_t k = 0; model->details->is_reported[s] && k < variable->length; k++) {
            Slot slot = variable->first + k;
            if (graph->slot_kind[slot] >= SLOT_UNKNOWN && !is_unused(model, slot))
                g_array_append_val(slots, slot);
        }
    }
    return (SlotList){(const Slot *)(void *)slots->data, slots->len};
}
