#include "front/unroll/evidence.h"

#include "front/eval/eval.h"
#include "front/eval/fault.h"
#include "front/unroll/layout.h"

enum { NOTED_READS = 4, NOTED_DEPTH = 2 };

typedef struct {
    Slot slots[NOTED_READS];
    unsigned count;
} Noted;

static bool is_news(Noted *noted, Slot slot)
{
    for (unsigned k = 0; k < noted->count; k++)
        if (noted->slots[k] == slot)
            return false;
    noted->slots[noted->count++] = slot;
    return true;
}

static void note_reads(Evaluator *ev, Diag *diag, Term *term, unsigned depth, Noted *noted);

/* A formula's slot has forgotten its instance, so this looks for it. */
static void note_formula(Evaluator *ev, Diag *diag, const Term *read, Slot slot, unsigned depth, Noted *noted)
{
    const Symbol *symbol = read->symbol;
    Position saved = ev->at;
    Relation *relation =
        ev->program->relations->pdata[builder_node(ev->build, *slot_owner(ev->build, slot))->statement];
    ev->at.relation = relation;
    for (uint32_t pass = 0; pass < relation->instance_count && !relation->is_random; pass++) {
        Target block;
        evaluator_enter(ev, relation->loop, pass);
        if (layout_target(ev, &block) && block.count == 1 &&
            symbol->variable.first + layout_offset(symbol, &block, 0) == slot) {
            note_reads(ev, diag, relation->value, depth + 1, noted);
            break;
        }
    }
    ev->at = saved;
}

static void note_element(Evaluator *ev, Diag *diag, Term *term, unsigned depth, Noted *noted)
{
    Symbol *symbol = term->symbol;
    Scalar x = eval_scalar(ev, term);
    uint32_t offset = x.ref - symbol->variable.first;
    if (x.kind == SCALAR_INLINED && depth < NOTED_DEPTH)
        note_formula(ev, diag, term, x.ref, depth, noted);
    if (x.kind != SCALAR_DATA || offset >= symbol->variable.length || !is_news(noted, x.ref))
        return;
    uint32_t instance = *slot_owner(ev->build, x.ref);
    if (instance == NODE_NONE || slot_state(ev->build, x.ref) != SLOT_CONSTANT) {
        fault_note_source(ev, diag, symbol, offset);
        return;
    }
    Position saved = ev->at;
    evaluator_enter_instance(ev, instance);
    diag_note(diag, ev->at.relation->target->ast->span, "%s is %s", text_of_element(ev, symbol, offset),
              text_of_number(ev, x.value));
    if (depth < NOTED_DEPTH)
        note_reads(ev, diag, ev->at.relation->value, depth + 1, noted);
    ev->at = saved;
}

static void note_reads(Evaluator *ev, Diag *diag, Term *term, unsigned depth, Noted *noted)
{
    /* A function's arguments are gone by now. */
    if (noted->count == NOTED_READS || (term->kind == TERM_READ && term->reads_parameter))
        return;
    if (term->kind != TERM_READ) {
        for (uint32_t k = 0; k < term->arg_count; k++)
            note_reads(ev, diag, term->args[k], depth, noted);
    } else if (term->scalar && !term->takes_text && term->symbol->state == TASK_DONE) {
        bool direct = term->direct;
        term->direct = false; /* a direct read does not tell its slot */
        note_element(ev, diag, term, depth, noted);
        term->direct = direct;
    } else if (!term->scalar && term->symbol->given && is_news(noted, term->symbol->variable.first)) {
        diag_note(diag, term->symbol->given->array.span, "%s is given here", term->symbol->variable.name);
    }
}

void evidence_add_notes(Evaluator *ev)
{
    Position saved = ev->at;
    ev->quiet = true;
    for (guint k = 0; k < ev->evidence->len; k++) {
        const DataNote *evidence = &g_array_index(ev->evidence, DataNote, k);
        ev->at = evidence->at;
        note_reads(ev, evidence->diag, evidence->term, 0, &(Noted){0});
        if (evidence->hint)
            diag_note(evidence->diag, SPAN_NONE, "%s", evidence->hint);
    }
    ev->quiet = false;
    ev->evidence = NULL;
    ev->at = saved;
}
