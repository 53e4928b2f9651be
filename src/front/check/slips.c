#include "front/check/slips.h"

#include "diag/suggest.h"
#include "front/bind/dates.h"
#include "front/eval/frozen.h"
#include "front/eval/spelling.h"
#include "graph/names.h"
#include "syntax/print.h"

#include <string.h>

enum { FEW_TEXTS = 6 };

/* The data that a term reads as they were given; else NULL. */
static const DataArray *data_of(const Term *term)
{
    const Symbol *symbol = term->kind == TERM_READ ? term->symbol : NULL;
    return symbol && symbol->given && !symbol->has_formula ? &symbol->given->array : NULL;
}

static bool look_the_same(const char *a, const char *b)
{
    g_autofree char *first = g_utf8_normalize(a, -1, G_NORMALIZE_NFC);
    g_autofree char *second = g_utf8_normalize(b, -1, G_NORMALIZE_NFC);
    return g_strcmp0(first, second) == 0;
}

/* "Male" and "male." may as well be two words, as the genotypes "Aa" and "AA" are, so the fault names both.
 * Each row is held against `wanted` or, if that is NULL, against the rows before it. */
static bool check_spellings(const BoundProgram *program, const Term *use, const char *wanted)
{
    const DataArray *array = data_of(use->args[0]);
    g_autoptr(GHashTable) spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    if (wanted)
        g_hash_table_insert(spellings, spelling_plain_form(wanted), (char *)wanted);
    for (uint32_t row = 0; array && array->fault && array->texts && !use->exact && row < array->length;
         row++) {
        const char *text = array->texts[row];
        g_autofree char *plain =
            text && g_hash_table_add(seen, (char *)text) ? spelling_plain_form(text) : NULL;
        const char *other = plain ? g_hash_table_lookup(spellings, plain) : NULL;
        if (plain && !wanted)
            g_hash_table_insert(spellings, g_steal_pointer(&plain), (char *)text);
        if (!other || strcmp(other, text) == 0)
            continue;
        Diag *diag = diag_error(program->in.diags,
                                catalog_element_span(program->arena, use->args[0]->symbol->given, row),
                                "%s has '%s' here, which may or may not mean '%s'", array->name, text, other);
        if (look_the_same(text, other))
            diag_note(diag, SPAN_NONE, "the two encode an accent in different ways");
        diag_note(diag, use->ast->span, "it is used here");
        diag_note(diag, SPAN_NONE,
                  "if it does, spell them alike; if not, use factor(%s, exact = TRUE) in its place",
                  use->args[0]->ast->name);
        return false;
    }
    return true;
}

static bool has_text(const char *const *texts, uint32_t count, const char *wanted)
{
    for (uint32_t k = 0; texts && k < count; k++)
        if (texts[k] && strcmp(texts[k], wanted) == 0)
            return true;
    return false;
}

/* A subgroup that --where chose may well lack a text that the model asks about. `own` may be NULL. */
static bool some_file_has(const Catalog *catalog, const DataArray *own, const char *wanted)
{
    for (guint f = 0; f < catalog->whole_files->len; f++) {
        const Dataset *file = catalog->whole_files->pdata[f];
        for (const DataArray *array = file->arrays; array < file->arrays + file->count; array++)
            if ((!own || !own->texts || array->name == own->name) &&
                has_text(array->texts, array->length, wanted))
                return true;
    }
    return false;
}

static void check_text_occurs(const BoundProgram *program, const Term *term)
{
    const DataArray *array = data_of(term->args[0]);
    Levels texts =
        array && array->texts ? (Levels){array->texts, array->length, NULL} : term->args[0]->symbol->levels;
    const char *wanted = term->args[1]->ast->name;
    if (!texts.labels || frozen_applies(program->in.frozen) || has_text(texts.labels, texts.count, wanted) ||
        some_file_has(program->in.catalog, array, wanted) ||
        (array && array->meaning == MEANING_DATE && !isnan(dates_value(wanted))))
        return;
    Suggestion best = suggestion_for(wanted);
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (const char *const *text = texts.labels; text < texts.labels + texts.count; text++) {
        if (*text)
            suggestion_offer(&best, *text);
        if (*text && seen->len <= FEW_TEXTS && !g_ptr_array_find(seen, *text, NULL))
            g_ptr_array_add(seen, (char *)*text);
    }
    Diag *diag = diag_error(program->in.diags, term->ast->span, "%s is never \"%s\"",
                            term->args[0]->ast->name, wanted);
    bool few = seen->len <= FEW_TEXTS;
    g_ptr_array_add(seen, NULL);
    g_autofree char *list = g_strjoinv("\", \"", (char **)seen->pdata);
    if (best.name)
        diag_note(diag, SPAN_NONE, "did you mean \"%s\"?", best.name);
    else if (few)
        diag_note(diag, SPAN_NONE, "it has \"%s\"", list);
}

/* A factor whose labels are such as 10, 20 and placebo has the values 1, 2 and 3. */
static const char *label_for_another_code(const DataArray *array, double number)
{
    for (uint32_t k = 0; array->meaning == MEANING_CODE && array->texts && k < array->length; k++) {
        char *end = NULL;
        const char *text = array->texts[k];
        if (text && g_ascii_strtod(text, &end) == number && end > text && !*end && array->values[k] != number)
            return text;
    }
    return NULL;
}

static void check_compared_number(Diags *diags, const Term *comparison, const Term *read, const Term *number)
{
    /* 2020-01 is a subtraction from a year. */
    while (term_is(number, FUNCTION_SUBTRACT) && number->args[1]->kind == TERM_NUMBER && data_of(read) &&
           data_of(read)->meaning == MEANING_DATE)
        number = number->args[0];
    const DataArray *array =
        number->kind == TERM_NUMBER && number->ast->kind == AST_NUMBER ? data_of(read) : NULL;
    const char *label = array ? label_for_another_code(array, number->ast->number) : NULL;
    if (label)
        diag_note(diag_error(diags, comparison->ast->span,
                             "%s is a factor, so this would compare its codes and not its label %s",
                             read->ast->name, label),
                  SPAN_NONE, "to compare labels, write == or != with \"%s\" in quotes", label);
    else if (array && array->meaning == MEANING_DATE && dates_is_year(number->ast))
        diag_note(diag_error(diags, comparison->ast->span,
                             "%s holds dates, which are days since 1970 and not years", read->ast->name),
                  SPAN_NONE, "compare it with a date, such as \"%.4s-01-01\"",
                  number->ast->span.source->text + number->ast->span.begin);
}

static void check_comparison(const BoundProgram *program, const Term *term)
{
    if (term->args[1]->kind != TERM_TEXT) {
        check_compared_number(program->in.diags, term, term->args[0], term->args[1]);
        check_compared_number(program->in.diags, term, term->args[1], term->args[0]);
    } else if (term->args[0]->kind == TERM_READ && check_spellings(program, term, term->args[1]->ast->name)) {
        check_text_occurs(program, term);
    }
}

/* What follows from it may be far from here, and no longer know the row. */
static void check_finite(const BoundProgram *program, const Term *summary)
{
    const Term *read = summary->args[0];
    const DataArray *array = data_of(read);
    for (uint32_t d = 0; d < read->arg_count; d++)
        array = read->args[d]->kind == TERM_BLANK ? array : NULL;
    for (uint32_t k = 0; array && !array->fault && k < array->length; k++) {
        if (!isinf(array->values[k]))
            continue;
        diag_note(diag_error(program->in.diags, summary->ast->span, "%s takes in an infinite value",
                             ast_expr_text(program->arena, summary->ast)),
                  catalog_element_span(program->arena, read->symbol->given, k), "%s is infinite",
                  names_of_range(program->arena, &read->symbol->variable, k, k));
        return;
    }
}

static void check_pick(const BoundProgram *program, const Term *read)
{
    const char *name = names_of_range(program->arena, &read->symbol->variable, read->undefined_pick - 1,
                                      read->undefined_pick - 1);
    if (read->surely_picked)
        diag_error(program->in.diags, read->ast->span, "this subscript can pick %s, but nothing defines that",
                   name);
    else
        diag_warning(program->in.diags, read->ast->span,
                     "%s has no value, so subscripts that pick it are given probability 0", name);
}

static bool is_indexed_only_by(const Clauses *clauses, const char *name, const char *ids)
{
    for (guint k = 0; k < clauses->uses->len; k++) {
        const AstExpr *read = clauses_use(clauses, k)->reference;
        if (strcmp(read->name, name) == 0 &&
            !(read->arg_count > 0 && g_strcmp0(read->args[0]->name, ids) == 0))
            return false;
    }
    return true;
}

/* Once --where has dropped a subject, a factor's numbers no longer match another file's rows. */
static void check_other_files(const BoundProgram *program, const Term *factor)
{
    const DataArray *kept = data_of(factor->args[0]), *whole = NULL;
    const Catalog *catalog = program->in.catalog;
    for (guint f = 0;
         kept && program->in.arranged && catalog->whole_files->len > 1 && f < catalog->whole_files->len;
         f++) {
        const DataArray *array = dataset_find(catalog->whole_files->pdata[f], kept->name);
        whole = array && array->name == kept->name && array->length > kept->length ? array : whole;
    }
    uint32_t before = whole ? data_count_distinct(whole) : 0, after = whole ? data_count_distinct(kept) : 0;
    for (guint k = 0; after < before && k < catalog->givens->len; k++) {
        const Given *other = catalog->givens->pdata[k];
        if (!other->computed && other->table != factor->args[0]->symbol->given->table &&
            other->array.dims[0] == before &&
            !is_indexed_only_by(program->in.arranged->clauses, other->name, factor->args[0]->ast->name))
            diag_note(diag_error(program->in.diags, factor->ast->span,
                                 "--where leaves %u of the %u levels here, but %s still has %u values, so "
                                 "they would not be in step",
                                 after, before, other->name, before),
                      other->array.span, "drop the same subjects from it, or join it to the main table");
    }
}

static void check_term(const BoundProgram *program, const Term *term)
{
    const AstExpr *ast = term->ast;
    Span date = term->kind == TERM_NUMBER && ast->kind == AST_NUMBER ? dates_lookalike(ast) : SPAN_NONE;
    if (date.source)
        diag_note(
            diag_error(program->in.diags, date, "this looks like a date, but here it would be arithmetic"),
            SPAN_NONE,
            "write a date in quotes, as \"2020-01-31\"; for arithmetic, put spaces round the signs");
    if (term->undefined_pick)
        check_pick(program, term);
    if (term->kind != TERM_FUNCTION)
        return;
    if (term->index == FUNCTION_FACTOR)
        check_other_files(program, term);
    if (ast->kind == AST_BINARY && ast->op >= AST_LESS && ast->op <= AST_NOT_EQUAL && term->arg_count == 2)
        check_comparison(program, term);
    else if (function_groups_rows(term->index))
        check_spellings(program, term, NULL);
    else if (term->index == FUNCTION_MEAN || term->index == FUNCTION_SD)
        check_finite(program, term);
}

void slips_check(const BoundProgram *program)
{
    for (guint k = 0; k < program->terms->len; k++)
        check_term(program, program->terms->pdata[k]);
}
