#include "front/model/subscripts.h"

#include "diag/suggest.h"

#include <string.h>

void subscripts_find(const AstExpr *expr, GPtrArray *references)
{
    bool quoted = false;
    for (uint32_t k = 0; expr && k < expr->arg_count; k++) {
        quoted |= expr->kind == AST_INDEX && expr->args[k]->kind == AST_STRING;
        subscripts_find(expr->args[k], references);
    }
    if (quoted)
        g_ptr_array_add(references, (void *)expr);
}

void subscripts_find_in_block(AstBlock block, GPtrArray *references)
{
    for (uint32_t k = 0; k < block.count; k++) {
        const AstStatement *s = block.statements[k];
        const AstExpr *parts[] = {s->target, s->value, s->bounds.lower, s->bounds.upper};
        for (size_t p = 0; p < G_N_ELEMENTS(parts); p++)
            subscripts_find(parts[p], references);
        subscripts_find_in_block(s->body, references);
    }
}

static bool resolve(const Variable *variable, uint32_t d, AstExpr *id, Diags *diags)
{
    if (d >= variable->rank || !variable->labels[d]) {
        diag_error(diags, id->span,
                   "subscript %u of %s runs over no factor and no design, so it must be a number", d + 1,
                   variable->name);
        return false;
    }
    for (uint32_t k = 0; k < variable->dims[d]; k++) {
        if (strcmp(variable->labels[d][k], id->name) == 0) {
            *id = (AstExpr){.kind = AST_NUMBER, .span = id->span, .number = k + 1, .depth = 1};
            return true;
        }
    }
    Suggestion nearest = suggestion_for(id->name);
    for (uint32_t k = 0; k < variable->dims[d]; k++)
        suggestion_offer(&nearest, variable->labels[d][k]);
    diag_suggest(diag_error(diags, id->span, "%s has no element \"%s\"", variable->name, id->name),
                 nearest.name);
    return false;
}

bool subscripts_resolve(const Graph *graph, const AstExpr *reference, Diags *diags)
{
    const Variable *variable = graph_variable(graph, reference->name);
    if (!variable)
        diag_error(diags, reference->name_span, "the model has no node %s", reference->name);
    bool ok = variable != NULL;
    for (uint32_t d = 0; ok && d < reference->arg_count; d++)
        ok = reference->args[d]->kind != AST_STRING ||
             resolve(variable, d, (AstExpr *)reference->args[d], diags);
    return ok;
}
