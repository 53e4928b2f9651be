#include "front/model/terms.h"

#include "front/eval/design.h"

typedef struct {
    GHashTable *designs;
    const char *const **of_loops;
    bool changed;
} Labeller;

static const char *const *terms_at(const Labeller *l, const Variable *variable, uint32_t d)
{
    return d < variable->rank && g_hash_table_contains(l->designs, variable->labels[d]) ? variable->labels[d]
                                                                                        : NULL;
}

static void label(Labeller *l, Variable *variable, uint32_t d, const char *const *labels)
{
    const Design *design = g_hash_table_lookup(l->designs, labels);
    if (design && d < variable->rank && !variable->labels[d] && variable->dims[d] == design->count) {
        variable->labels[d] = labels;
        l->changed = true;
    }
}

static bool takes_all(const Term *read, uint32_t d)
{
    const Term *subscript = read->arg_count > 0 ? read->args[d] : NULL;
    return !subscript || subscript->kind == TERM_BLANK ||
           (term_is(subscript, FUNCTION_RANGE) && subscript->args[0]->kind == TERM_NUMBER &&
            subscript->args[0]->ast->number == 1);
}

/* Finds the labels of the first or last free dimension, through arithmetic; with `labels`, gives it those. */
static const char *const *meet(Labeller *l, const Term *term, bool last, const char *const *labels)
{
    const char *const *found = NULL;
    if (term->kind == TERM_PARAMETER && term->arg_count == 0)
        return meet(l, term->call->args[term->index], last, labels);
    for (uint32_t k = 0; term->kind == TERM_FUNCTION && function_get(term->index)->form == FORM_ELEMENTWISE &&
                         k < term->arg_count;
         k++) {
        const char *const *own = meet(l, term->args[k], last, labels);
        found = found ? found : own;
    }
    Variable *variable = term->kind == TERM_READ ? &term->symbol->variable : NULL;
    for (uint32_t k = 0;
         variable && k < variable->rank && (term->arg_count == 0 || term->arg_count == variable->rank); k++) {
        uint32_t d = last ? variable->rank - 1 - k : k;
        if (takes_all(term, d)) {
            label(l, variable, d, labels);
            return terms_at(l, variable, d);
        }
    }
    return found;
}

static void join(Labeller *l, const Term *left, const Term *right, bool right_last)
{
    meet(l, left, true, meet(l, right, right_last, meet(l, left, true, NULL)));
}

static void follow_counters(Labeller *l, const Term *read)
{
    for (uint32_t d = 0; d < read->arg_count; d++) {
        if (read->args[d]->kind != TERM_COUNTER)
            continue;
        const char *const **of_loop = &l->of_loops[read->args[d]->loop->index];
        label(l, &read->symbol->variable, d, *of_loop);
        if (!*of_loop && (*of_loop = terms_at(l, &read->symbol->variable, d)))
            l->changed = true;
    }
}

static void follow_term(Labeller *l, const Term *term)
{
    if (term->kind == TERM_READ && term->symbol)
        follow_counters(l, term);
    else if (term_is(term, FUNCTION_MATRIX_PRODUCT))
        join(l, term->args[0], term->args[1], false);
    else if (term_is(term, FUNCTION_INPROD) || term_is(term, FUNCTION_MULTIPLY))
        join(l, term->args[0], term->args[1], true);
}

void terms_label(BoundProgram *program)
{
    Labeller l = {program->in.catalog->designs,
                  ARENA_NEW(program->arena, const char *const *, program->loops->len), true};
    while (g_hash_table_size(l.designs) > 0 && l.changed) {
        l.changed = false;
        for (guint k = 0; k < program->relations->len; k++) {
            const Relation *relation = program->relations->pdata[k];
            if (relation->is_random || relation->target->arg_count > 0)
                continue;
            label(&l, &relation->symbol->variable, 1, design_labels(relation->value));
            meet(&l, relation->target, true, meet(&l, relation->value, true, NULL));
        }
        for (guint k = 0; k < program->terms->len; k++)
            follow_term(&l, program->terms->pdata[k]);
    }
}
