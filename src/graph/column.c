/* Functions of a table's columns, which may hold text and missing values. */
#include "graph/apply.h"

#include "base/suggest.h"
#include "graph/eval.h"
#include "graph/fault.h"
#include "graph/read.h"
#include "graph/recall.h"
#include "graph/spelling.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    double number; /* 0 for a column of words */
    const char *text;
    uint32_t row;
} Id;

typedef struct {
    uint32_t *level;  /* of each row, from 0 */
    const Id **first; /* of each level */
    uint32_t count;
} Groups;

static int compare_ids(const Id *a, const Id *b)
{
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return a->text == b->text ? 0 : strcmp(a->text, b->text);
}

static int compare_rows(const void *left, const void *right)
{
    const Id *a = left, *b = right;
    int order = compare_ids(a, b);
    return order ? order : (a->row > b->row) - (a->row < b->row);
}

static bool read_id(Unroller *u, Term *term, Scalar x, Id *id)
{
    Term *column = term->args[0];
    const char *const *texts = read_texts(column);
    id->text = texts ? texts[x.ref] : NULL;
    id->number = texts && column->symbol->given->array.fault ? 0 : x.value;
    if (!scalar_is_constant(x)) {
        fault(u, column->ast->span, "%s needs data, but %s is unknown", term->ast->name,
              text_of_term(u, column));
    } else if (isnan(id->number) || (texts && !id->text)) {
        Diag *diag =
            fault(u, column->ast->span, "%s needs an id in every row, but element %u of %s is missing",
                  term->ast->name, id->row + 1, text_of_term(u, column));
        if (column->takes_text && !column->symbol->has_formula)
            fault_note_source(u, diag, column->symbol, x.ref);
    }
    return !u->faulted;
}

static bool find_groups(Unroller *u, Term *term, Value column, Groups *groups)
{
    Id *ids = unroller_alloc(u, column.length, sizeof *ids);
    for (uint32_t row = 0; row < column.length; row++) {
        ids[row].row = row;
        if (!read_id(u, term, column.items[row], &ids[row]))
            return false;
    }
    qsort(ids, column.length, sizeof *ids, compare_rows);
    *groups = (Groups){.level = unroller_alloc(u, column.length, sizeof(uint32_t)),
                       .first = unroller_alloc(u, column.length, sizeof(Id *))};
    for (uint32_t k = 0; k < column.length; k++) {
        if (k == 0 || compare_ids(&ids[k - 1], &ids[k]) != 0)
            groups->first[groups->count++] = &ids[k];
        groups->level[ids[k].row] = groups->count - 1;
    }
    return true;
}

static const char *label_of(Unroller *u, const Term *column, const Id *id)
{
    const Levels *known = column->kind == TERM_READ ? &column->symbol->levels : &(Levels){0};
    if (id->text)
        return id->text;
    if (id->number >= 1 && id->number <= known->count)
        return known->labels[(size_t)id->number - 1];
    const char *text =
        text_of(u, fabs(id->number) < 1e17 && number_is_whole(id->number) ? "%.0f" : "%.15g", id->number);
    return arena_copy(u->in.arena, text, strlen(text) + 1, 1);
}

/* Only a whole variable's ids are remembered. */
static void remember_levels(Unroller *u, const Term *term, const Groups *groups)
{
    const Relation *relation = u->at.relation;
    if (!relation || relation->value != term || relation->loop || relation->symbol->relations->len > 1)
        return;
    Levels *levels =
        term->index == FUNCTION_FACTOR ? &relation->symbol->levels : &relation->symbol->row_levels;
    if (levels->labels)
        return;
    const char **labels = ARENA_NEW(u->in.arena, const char *, groups->count);
    for (uint32_t k = 0; k < groups->count; k++)
        labels[k] = label_of(u, term->args[0], groups->first[k]);
    *levels = (Levels){labels, groups->count};
}

static Value number_rows(Unroller *u, const Term *term, Value column, const Groups *groups)
{
    uint32_t *sizes =
        memset(unroller_alloc(u, groups->count, sizeof *sizes), 0, groups->count * sizeof *sizes);
    for (uint32_t row = 0; row < column.length; row++)
        sizes[groups->level[row]]++;
    Scalar *items = scalars_new(u, column.length);
    for (uint32_t row = 0; row < column.length; row++) {
        uint32_t level = groups->level[row];
        items[row] = scalar_folded(u, term->index == FUNCTION_FACTOR ? level + 1 : sizes[level]);
    }
    column.items = items;
    return column;
}

static Value report_variation(Unroller *u, Term *term, const Id *id, Value x, uint32_t first, uint32_t second)
{
    Term *column = term->args[1];
    Diag *diag =
        fault(u, term->ast->span, "%s varies within %s %s: it is both %s and %s", text_of_term(u, column),
              text_of_term(u, term->args[0]), label_of(u, term->args[0], id),
              text_of_number(u, x.items[first].value), text_of_number(u, x.items[second].value));
    if (column->kind == TERM_READ && column->symbol->variable.length == x.length) {
        fault_note_source(u, diag, column->symbol, first);
        fault_note_source(u, diag, column->symbol, second);
    }
    return NO_VALUE;
}

/* A value that is given in only some of a group's rows counts for all of them. */
static Value one_per_group(Unroller *u, Term *term, const Value *values, const Groups *groups)
{
    Value x = values[1];
    if (x.length != values[0].length || !scalars_are_constant(x.items, x.length)) {
        fault(u, term->args[1]->ast->span, "per needs data for each of the %u rows of %s, but %s is %s",
              values[0].length, text_of_term(u, term->args[0]), text_of_term(u, term->args[1]),
              x.length == values[0].length ? "unknown" : text_of_value(u, x));
        return NO_VALUE;
    }
    uint32_t *chosen = unroller_alloc(u, groups->count, sizeof *chosen);
    for (uint32_t k = 0; k < groups->count; k++)
        chosen[k] = groups->first[k]->row;
    for (uint32_t row = 0; row < x.length; row++) {
        uint32_t *own = &chosen[groups->level[row]];
        if (isnan(x.items[*own].value))
            *own = row;
        else if (!isnan(x.items[row].value) && x.items[row].value != x.items[*own].value)
            return report_variation(u, term, groups->first[groups->level[row]], x, *own, row);
    }
    Scalar *items = scalars_new(u, groups->count);
    for (uint32_t k = 0; k < groups->count; k++)
        items[k] = scalar_folded(u, x.items[chosen[k]].value);
    return value_vector(items, groups->count);
}

static void keep_earlier_numbers(Unroller *u, Term *term, uint32_t rows, Groups *groups)
{
    const uint32_t *numbers = recall_levels(u, term, groups->level, rows, groups->count);
    if (!numbers)
        return;
    const Id **first = unroller_alloc(u, groups->count, sizeof(Id *));
    for (uint32_t k = 0; k < groups->count; k++)
        first[numbers[k]] = groups->first[k];
    groups->first = first;
    for (uint32_t row = 0; row < rows; row++)
        groups->level[row] = numbers[groups->level[row]];
}

Value apply_column(Unroller *u, Term *term)
{
    const Value *values = eval_arguments(u, term);
    Groups groups;
    if (!values || !find_groups(u, term, values[0], &groups))
        return NO_VALUE;
    if (read_texts(term->args[0]) && !spelling_check_levels(u, term))
        return NO_VALUE;
    keep_earlier_numbers(u, term, values[0].length, &groups);
    if (term->index != FUNCTION_GROUP_SIZE)
        remember_levels(u, term, &groups);
    return term->index == FUNCTION_PER ? one_per_group(u, term, values, &groups)
                                       : number_rows(u, term, values[0], &groups);
}

Scalar apply_is_missing(Unroller *u, const Term *term, Scalar element)
{
    const char *const *texts = read_texts(term->args[0]);
    return scalar_folded(u,
                         texts ? !texts[element.ref] : scalar_is_constant(element) && isnan(element.value));
}

static void warn_if_absent(Unroller *u, Term *term, const char *const *texts, uint32_t count)
{
    const char *wanted = term->args[1]->ast->name;
    Suggestion best = suggestion_for(wanted);
    for (uint32_t k = 0; k < count; k++)
        term->warned |= texts[k] && strcmp(texts[k], wanted) == 0;
    if (term->warned)
        return;
    for (uint32_t k = 0; k < count; k++)
        if (texts[k])
            suggestion_offer(&best, texts[k]);
    Diag *diag = fault_warn(u, term, "%s is never \"%s\"", term->args[0]->ast->name, wanted);
    if (best.name)
        diag_note(diag, SPAN_NONE, "did you mean \"%s\"?", best.name);
}

Scalar apply_text_comparison(Unroller *u, Term *term, Scalar element)
{
    const Symbol *symbol = term->args[0]->symbol;
    const char *const *texts = read_texts(term->args[0]), *wanted = term->args[1]->ast->name, *text = NULL;
    bool is_factor = !texts && symbol->levels.labels && scalar_is_constant(element);
    if (!texts && !is_factor) {
        char *end = NULL;
        double number = g_ascii_strtod(wanted, &end);
        if (end > wanted && !*end)
            return scalar_binary(u, function_get(term->index)->op, element, scalar_literal(number));
        fault(u, term->ast->span, "%s holds numbers, and cannot be compared with text",
              symbol->variable.name);
        return NO_SCALAR;
    }
    if (texts && !term->spelling_checked && !spelling_check_comparison(u, term))
        return NO_SCALAR;
    term->spelling_checked = true;
    if (!term->warned)
        warn_if_absent(u, term, texts ? texts : symbol->levels.labels,
                       texts ? symbol->variable.length : symbol->levels.count);
    if (texts)
        text = texts[element.ref];
    else if (element.value >= 1 && element.value <= symbol->levels.count)
        text = symbol->levels.labels[(size_t)element.value - 1];
    return scalar_folded(u, text ? (double)((strcmp(text, wanted) == 0) == (term->index == FUNCTION_EQUAL))
                                 : NAN);
}
