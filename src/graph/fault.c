#include "graph/fault.h"

#include "base/suggest.h"
#include "graph/eval.h"
#include "graph/layout.h"
#include "graph/names.h"
#include "syntax/print.h"

#include <string.h>

enum { NOTED_READS = 4, NOTED_DEPTH = 2, QUOTED_CHARACTERS = 60 };

G_GNUC_PRINTF(4, 0)
static Diag *report(Unroller *u, bool covered, Span span, const char *format, va_list arguments)
{
    Relation *relation = u->at.relation;
    if (u->quiet || u->faulted)
        return diag_verror(u->muted, SPAN_NONE, format, arguments);
    u->faulted = u->failed = true;
    bool first = !relation || relation->fault_count++ == 0;
    if (covered || !first)
        return diag_verror(u->muted, SPAN_NONE, format, arguments);
    Diag *diag = diag_verror(u->in.diags, span, format, arguments);
    if (relation)
        relation->first_fault = diag;
    return diag;
}

Diag *fault(Unroller *u, Span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Diag *diag = report(u, false, span, format, arguments);
    va_end(arguments);
    return diag;
}

Diag *fault_for_want_of_data(Unroller *u, Span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Diag *diag = report(u, u->in.data_absent, span, format, arguments);
    va_end(arguments);
    return diag;
}

Diag *fault_of_symbol(Unroller *u, Symbol *symbol, Span span, const char *format, ...)
{
    bool covered = symbol->blamed || u->in.data_absent;
    symbol->blamed |= !u->quiet && !u->faulted;
    va_list arguments;
    va_start(arguments, format);
    Diag *diag = report(u, covered, span, format, arguments);
    va_end(arguments);
    return diag;
}

Diag *fault_warn(Unroller *u, Term *term, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Diags *diags = term->warned || u->quiet ? u->muted : u->in.diags;
    term->warned = true;
    return diag_warning(diags, term->ast->span, "%s", message);
}

void fault_note_counts(Unroller *u)
{
    for (guint k = 0; k < u->relations->len; k++) {
        const Relation *relation = u->relations->pdata[k];
        uint32_t more = relation->fault_count - 1;
        if (relation->first_fault && more > 0)
            diag_note(relation->first_fault, SPAN_NONE, "this statement fails for %s%u more element%s",
                      relation->fault_count >= FAULTS_COUNTED ? "at least " : "", more, more == 1 ? "" : "s");
    }
}

static const char *keep(Unroller *u, const char *text)
{
    size_t bytes = strlen(text) + 1;
    return memcpy(unroller_alloc(u, bytes, 1), text, bytes);
}

const char *text_of(Unroller *u, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep(u, text);
}

const char *text_of_number(Unroller *u, double x)
{
    if (isnan(x))
        return number_is_missing(x) ? "NA" : "not a number";
    if (isinf(x))
        return x > 0 ? "infinite" : "minus infinity";
    /* 15 digits would show 2.9999999999999996 as 3, in a message that says that it is not whole. */
    const char *text = text_of(u, "%.15g", x);
    return !number_is_whole(x) && !strpbrk(text, ".e") ? text_of(u, "%.17g", x) : text;
}

const char *text_of_term(Unroller *u, const Term *term)
{
    const char *text = ast_expr_text(u->work, term->ast);
    if (g_utf8_strlen(text, -1) <= QUOTED_CHARACTERS)
        return text;
    return text_of(u, "%.*s...", (int)(g_utf8_offset_to_pointer(text, QUOTED_CHARACTERS) - text), text);
}

const char *text_of_element(Unroller *u, const Symbol *symbol, uint32_t offset)
{
    return names_of_range(u->work, &symbol->variable, offset, offset);
}

const char *text_of_instance(Unroller *u, uint32_t instance)
{
    Position saved = u->at;
    unroller_enter_instance(u, instance);
    const Symbol *symbol = u->at.relation->symbol;
    Block block;
    const char *text = symbol->variable.name;
    if (layout_target(u, &block) && block.count > 0)
        text = names_of_range(u->work, &symbol->variable, layout_offset(symbol, &block, 0),
                              layout_offset(symbol, &block, block.count - 1));
    u->at = saved;
    return text;
}

const char *text_of_size(Unroller *u, uint32_t rank, const uint32_t *dims)
{
    return names_of_size(u->work, rank, dims);
}

const char *text_of_value(Unroller *u, Value value)
{
    value = value_squeeze(value);
    return text_of_size(u, value.rank, value.dims);
}

static const char *text_of_row(Unroller *u, const Given *given, uint32_t offset)
{
    if (!given->array.row_lines)
        return "";
    uint32_t line = given->array.row_lines[offset % given->array.dims[0]];
    return text_of(u, ", from line %u of %s", line, given->table ? given->table->name : "the table");
}

Span fault_data_span(Unroller *u, const Given *given, uint32_t offset)
{
    if (given->table && given->array.row_lines)
        return span_of_line(u->work, given->table->name,
                            given->array.row_lines[offset % given->array.dims[0]]);
    return data_element_span(u->work, &given->array, offset);
}

void fault_note_source(Unroller *u, Diag *diag, const Symbol *symbol, uint32_t offset)
{
    const Given *given = symbol->given;
    if (!given)
        return;
    const char *name = text_of_element(u, symbol, offset);
    const char *value = text_of_number(u, given->array.values[offset]);
    if (given->computed)
        diag_note(diag, given->array.span, "%s is %s%s", name, value, text_of_row(u, given, offset));
    else
        diag_note(diag, fault_data_span(u, given, offset), "%s is %s", name, value);
}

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

static void note_reads(Unroller *u, Diag *diag, Term *term, unsigned depth, Noted *noted);

/* A formula's slot has forgotten its instance, so this looks for it. */
static void note_formula(Unroller *u, Diag *diag, const Term *read, Slot slot, unsigned depth, Noted *noted)
{
    const Symbol *symbol = read->symbol;
    Position saved = u->at;
    Relation *relation = u->relations->pdata[unroller_node(u, *slot_owner(u, slot))->statement];
    u->at.relation = relation;
    for (uint32_t pass = 0; pass < relation->instance_count && !relation->is_random; pass++) {
        Block block;
        unroller_enter(u, relation->loop, pass);
        if (layout_target(u, &block) && block.count == 1 &&
            symbol->variable.first + layout_offset(symbol, &block, 0) == slot) {
            note_reads(u, diag, relation->value, depth + 1, noted);
            break;
        }
    }
    u->at = saved;
}

static void note_element(Unroller *u, Diag *diag, Term *term, unsigned depth, Noted *noted)
{
    Symbol *symbol = term->symbol;
    Scalar x = eval_scalar(u, term);
    uint32_t offset = x.ref - symbol->variable.first;
    if (x.kind == SCALAR_INLINED && depth < NOTED_DEPTH)
        note_formula(u, diag, term, x.ref, depth, noted);
    if (x.kind != SCALAR_DATA || offset >= symbol->variable.length || !is_news(noted, x.ref))
        return;
    uint32_t instance = *slot_owner(u, x.ref);
    if (instance == NODE_NONE || slot_state(u, x.ref) != SLOT_CONSTANT) {
        fault_note_source(u, diag, symbol, offset);
        return;
    }
    Position saved = u->at;
    unroller_enter_instance(u, instance);
    diag_note(diag, u->at.relation->target->ast->span, "%s is %s", text_of_element(u, symbol, offset),
              text_of_number(u, x.value));
    if (depth < NOTED_DEPTH)
        note_reads(u, diag, u->at.relation->value, depth + 1, noted);
    u->at = saved;
}

static void note_reads(Unroller *u, Diag *diag, Term *term, unsigned depth, Noted *noted)
{
    if (noted->count == NOTED_READS)
        return;
    if (term->kind != TERM_READ) {
        for (uint32_t k = 0; k < term->arg_count; k++)
            note_reads(u, diag, term->args[k], depth, noted);
    } else if (term->scalar && !term->takes_text && term->symbol->state == TASK_DONE) {
        bool direct = term->direct;
        term->direct = false; /* a direct read does not tell its slot */
        note_element(u, diag, term, depth, noted);
        term->direct = direct;
    } else if (!term->scalar && term->symbol->given && is_news(noted, term->symbol->variable.first)) {
        diag_note(diag, term->symbol->given->array.span, "%s is given here", term->symbol->variable.name);
    }
}

void fault_note_data(Unroller *u, Diag *diag, Term *term)
{
    if (u->quiet || (u->at.relation && u->at.relation->first_fault != diag))
        return;
    Noted noted = {0};
    u->quiet = true;
    note_reads(u, diag, term, 0, &noted);
    u->quiet = false;
}

void fault_note_nearest(Unroller *u, Diag *diag, const char *name)
{
    if (diags_error_count(u->in.diags) > FAULTS_COUNTED)
        return; /* it would not be shown, and the search is long */
    Suggestion best = suggestion_for(name);
    const GPtrArray *givens = u->in.catalog->givens;
    for (guint k = 0; k < givens->len; k++)
        suggestion_offer(&best, ((const Given *)givens->pdata[k])->name);
    for (guint k = 0; k < u->symbols->len; k++) {
        const Symbol *symbol = u->symbols->pdata[k];
        if ((symbol->has_formula || symbol->has_random) && strcmp(symbol->variable.name, name) != 0)
            suggestion_offer(&best, symbol->variable.name);
    }
    if (best.name)
        diag_note(diag, SPAN_NONE, "did you mean %s?", best.name);
}

bool fault_check_data(Unroller *u, Symbol *symbol, Span use, bool as_text)
{
    const Given *given = symbol->given;
    if (!given || !(given->rival || (given->array.fault && (given->array.unusable || !as_text))))
        return true;
    if (symbol->blamed || u->quiet)
        return false;
    symbol->blamed = u->failed = true;
    Diag *diag = NULL;
    if (given->rival) {
        diag = diag_error(u->in.diags, given->rival->span, "%s is given twice, with different values",
                          given->name);
        diag_note(diag, given->array.span, "it is also given here");
    } else {
        diag = data_require_numbers(&given->array, u->in.diags);
    }
    diag_note(diag, use, "it is used here");
    return false;
}
