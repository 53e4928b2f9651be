#include "front/eval/fault.h"

#include "graph/names.h"
#include "syntax/print.h"

#include <string.h>

enum { QUOTED_CHARACTERS = 60 };

/* Takes the message. */
static Diag *report(Evaluator *ev, bool covered, Span span, char *message)
{
    Relation *relation = ev->at.relation;
    bool counts = !ev->quiet && !ev->faulted;
    if (counts)
        ev->faulted = ev->failed = true;
    if (!counts || (relation && relation->fault_count++ > 0) || covered)
        return diag_take_error(ev->muted, SPAN_NONE, message);
    Diag *diag = diag_take_error(ev->in->diags, span, message);
    if (relation)
        relation->first_fault = diag;
    return diag;
}

Diag *fault(Evaluator *ev, Span span, const char *format, ...)
{
    return report(ev, false, span, FORMATTED(format));
}

Diag *fault_of_symbol(Evaluator *ev, Symbol *symbol, Span span, const char *format, ...)
{
    bool covered = symbol->blamed || ev->in->data_absent;
    symbol->blamed |= !ev->quiet && !ev->faulted;
    return report(ev, covered, span, FORMATTED(format));
}

Diag *fault_warn(Evaluator *ev, Term *term, const char *format, ...)
{
    g_autofree char *message = FORMATTED(format);
    Diags *diags = term->warned || ev->quiet ? ev->muted : ev->in->diags;
    term->warned = true;
    return diag_warning(diags, term->ast->span, "%s", message);
}

void fault_note_counts(Evaluator *ev)
{
    for (guint k = 0; k < ev->program->relations->len; k++) {
        const Relation *relation = ev->program->relations->pdata[k];
        uint32_t more = relation->fault_count - 1;
        if (relation->first_fault && more > 0)
            diag_note(relation->first_fault, SPAN_NONE, "this statement fails for %s%u more element%s",
                      relation->fault_count >= FAULTS_COUNTED ? "at least " : "", more, more == 1 ? "" : "s");
    }
}

const char *text_of(Evaluator *ev, const char *format, ...)
{
    g_autofree char *text = FORMATTED(format);
    return memcpy(builder_alloc(ev->build, strlen(text) + 1, 1), text, strlen(text) + 1);
}

const char *text_of_number(Evaluator *ev, double x)
{
    if (isnan(x))
        return number_is_missing(x) ? "NA" : "not a number";
    if (isinf(x))
        return x > 0 ? "infinite" : "minus infinity";
    /* 15 digits would show 2.9999999999999996 as 3, in a message that says that it is not whole. */
    const char *text = text_of(ev, "%.15g", x);
    return !number_is_whole(x) && !strpbrk(text, ".e") ? text_of(ev, "%.17g", x) : text;
}

const char *text_of_term(Evaluator *ev, const Term *term)
{
    const char *text = ast_expr_text(ev->program->arena, term->ast);
    if (g_utf8_strlen(text, -1) <= QUOTED_CHARACTERS)
        return text;
    return text_of(ev, "%.*s...", (int)(g_utf8_offset_to_pointer(text, QUOTED_CHARACTERS) - text), text);
}

const char *text_of_element(Evaluator *ev, const Symbol *symbol, uint32_t offset)
{
    return names_of_range(ev->program->arena, &symbol->variable, offset, offset);
}

const char *text_of_size(Evaluator *ev, uint32_t rank, const uint32_t *dims)
{
    return names_of_size(ev->program->arena, rank, dims);
}

const char *text_of_value(Evaluator *ev, Value value)
{
    value = value_squeeze(value);
    return text_of_size(ev, value.rank, value.dims);
}

static const char *text_of_row(Evaluator *ev, const Given *given, uint32_t offset)
{
    if (!given->array.row_lines)
        return "";
    uint32_t line = given->array.row_lines[offset % given->array.dims[0]];
    return text_of(ev, ", from line %u of %s", line, given->table ? given->table->name : "the table");
}

void fault_note_source(Evaluator *ev, Diag *diag, const Symbol *symbol, uint32_t offset)
{
    const Given *given = symbol->given;
    if (!given)
        return;
    const char *name = text_of_element(ev, symbol, offset);
    const char *const *words =
        given->array.fault || given->array.meaning == MEANING_CODE ? given->array.texts : NULL;
    const char *value = words && words[offset] ? text_of(ev, "'%s'", words[offset])
                                               : text_of_number(ev, given->array.values[offset]);
    if (given->computed)
        diag_note(diag, given->array.span, "%s is %s%s", name, value, text_of_row(ev, given, offset));
    else
        diag_note(diag, catalog_element_span(ev->program->arena, given, offset), "%s is %s", name, value);
}

void fault_note_data(Evaluator *ev, Diag *diag, Term *term, const char *hint)
{
    if (ev->quiet || (ev->at.relation && ev->at.relation->first_fault != diag))
        return;
    ev->evidence = ev->evidence ? ev->evidence : arena_list(ev->program->arena, sizeof(DataNote));
    g_array_append_vals(
        ev->evidence,
        &(DataNote){diag, term, ev->at, hint ? arena_printf(ev->program->arena, "%s", hint) : NULL}, 1);
}

static void note_row_of(Evaluator *ev, Diag *diag, const Term *term, uint32_t rows, uint32_t row,
                        GHashTable *noted)
{
    const Symbol *symbol = term->kind == TERM_READ ? term->symbol : NULL;
    bool is_news = symbol && g_hash_table_add(noted, (void *)symbol);
    if (is_news && symbol->has_formula && symbol->relations->len == 1)
        note_row_of(ev, diag, ((const Relation *)symbol->relations->pdata[0])->value, rows, row, noted);
    else if (is_news && term->arg_count == 0 && symbol->variable.length == rows)
        fault_note_source(ev, diag, symbol, row);
    for (uint32_t k = 0; k < term->arg_count; k++)
        note_row_of(ev, diag, term->args[k], rows, row, noted);
}

void fault_note_row(Evaluator *ev, Diag *diag, const Term *term, uint32_t rows, uint32_t row)
{
    g_autoptr(GHashTable) noted = g_hash_table_new(NULL, NULL);
    note_row_of(ev, diag, term, rows, row, noted);
}

bool fault_check_data(Evaluator *ev, Symbol *symbol, Span use, bool as_text)
{
    const Given *given = symbol->given;
    if (!given || !(given->rival || (given->array.fault && (given->array.unusable || !as_text))))
        return true;
    if (symbol->blamed || ev->quiet)
        return false;
    symbol->blamed = ev->failed = true;
    Diag *diag = NULL;
    if (given->rival) {
        diag = diag_error(ev->in->diags, given->rival->span, "%s is given twice, with different values",
                          given->name);
        diag_note(diag, given->array.span, "it is also given here");
    } else {
        diag = data_require_numbers(&given->array, ev->in->diags);
    }
    diag_note(diag, use, "it is used here");
    return false;
}

static void report_not_fixed(Evaluator *ev, Term *term, const char *role)
{
    Diag *diag = report(
        ev, ev->in->data_absent, term->ast->span,
        g_strdup_printf("%s must be fixed by the data, but %s is unknown", role, text_of_term(ev, term)));
    if (term->kind == TERM_READ && !term->symbol->given)
        program_note_nearest(ev->program, diag, term->symbol->variable.name);
}

bool fault_unless_whole(Evaluator *ev, Term *term, Scalar x, const char *role)
{
    x = scalar_as_index(ev->build, x);
    if (scalar_is_constant(x) && fabs(x.value) <= INT32_MAX && x.value == (int32_t)x.value)
        return true;
    if (!x.kind)
        return false;
    if (!scalar_is_constant(x))
        report_not_fixed(ev, term, role);
    else if (term->kind == TERM_NUMBER && !number_is_whole(x.value))
        fault(ev, term->ast->span, "%s must be a whole number", role);
    else if (number_is_whole(x.value))
        fault(ev, term->ast->span, "%s is %s, past the limit of %d", role, text_of_number(ev, x.value),
              INT32_MAX);
    else
        fault_note_data(ev,
                        fault(ev, term->ast->span, "%s must be a whole number, but %s is %s", role,
                              text_of_term(ev, term), text_of_number(ev, x.value)),
                        term, NULL);
    return false;
}
