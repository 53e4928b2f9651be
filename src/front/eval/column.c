/* Functions of a table's columns, which may hold text and missing values. */
#include "front/eval/apply.h"

#include "front/bind/dates.h"
#include "front/eval/fault.h"
#include "front/eval/frozen.h"
#include "front/eval/read.h"
#include "front/eval/spelling.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    double number; /* 0 for a column of words */
    const char *text;
    uint32_t row;
} Id;

typedef struct {
    uint32_t *level;  /* of each row, from 0 */
    const Id **first; /* of each level; NULL for a fitted one that these data lack */
    Levels levels;
    const FrozenLevels *fitted;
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

static bool read_id(Evaluator *ev, Term *term, Scalar x, Id *id)
{
    Term *column = term->args[0];
    const char *const *texts = read_texts(column);
    const char *const *spellings = read_spellings(column);
    id->text = texts ? texts[x.ref] : spellings ? spellings[x.ref] : NULL;
    id->number = texts && column->symbol->given->array.fault ? 0 : x.value;
    if (!scalar_is_constant(x)) {
        fault(ev, column->ast->span, "%s needs data, but %s is unknown", term->ast->name,
              text_of_term(ev, column));
    } else if (isnan(id->number) || (texts && !id->text)) {
        Diag *diag =
            fault(ev, column->ast->span, "%s needs an id in every row, but element %u of %s is missing",
                  term->ast->name, id->row + 1, text_of_term(ev, column));
        if (column->takes_text && !column->symbol->has_formula)
            fault_note_source(ev, diag, column->symbol, x.ref);
    }
    return !ev->faulted;
}

static bool find_groups(Evaluator *ev, Term *term, Value column, Groups *groups)
{
    Id *ids = builder_alloc(ev->build, column.length, sizeof *ids);
    for (uint32_t row = 0; row < column.length; row++) {
        ids[row].row = row;
        if (!read_id(ev, term, column.items[row], &ids[row]))
            return false;
    }
    qsort(ids, column.length, sizeof *ids, compare_rows);
    *groups = (Groups){.level = builder_alloc(ev->build, column.length, sizeof(uint32_t)),
                       .first = builder_alloc(ev->build, column.length, sizeof(Id *))};
    for (uint32_t k = 0; k < column.length; k++) {
        if (k == 0 || compare_ids(&ids[k - 1], &ids[k]) != 0)
            groups->first[groups->levels.count++] = &ids[k];
        groups->level[ids[k].row] = groups->levels.count - 1;
    }
    return true;
}

static const char *label_of(Evaluator *ev, const Term *column, const Id *id)
{
    const Levels *known = column->kind == TERM_READ ? &column->symbol->levels : &(Levels){0};
    if (id->text)
        return id->text;
    if (id->number >= 1 && id->number <= known->count)
        return known->labels[(size_t)id->number - 1];
    const char *text =
        text_of(ev, fabs(id->number) < 1e17 && number_is_whole(id->number) ? "%.0f" : "%.15g", id->number);
    return arena_copy(ev->in->arena, text, strlen(text) + 1, 1);
}

static void label_groups(Evaluator *ev, const Term *term, Groups *groups)
{
    const char **labels = ARENA_NEW(ev->in->arena, const char *, groups->levels.count);
    for (uint32_t k = 0; k < groups->levels.count; k++)
        labels[k] = label_of(ev, term->args[0], groups->first[k]);
    groups->levels.labels = labels;
}

/* Only a whole variable's ids are remembered. */
static Levels *levels_to_remember(const Evaluator *ev, const Term *term)
{
    const Relation *relation = ev->at.relation;
    if (!relation || relation->value != term || relation->loop || relation->symbol->relations->len > 1 ||
        term->index == FUNCTION_GROUP_SIZE)
        return NULL;
    Levels *levels =
        term->index == FUNCTION_FACTOR ? &relation->symbol->levels : &relation->symbol->row_levels;
    return levels->labels ? NULL : levels;
}

static Value number_rows(Evaluator *ev, const Term *term, Value column, const Groups *groups)
{
    uint32_t *sizes = memset(builder_alloc(ev->build, groups->levels.count, sizeof *sizes), 0,
                             groups->levels.count * sizeof *sizes);
    for (uint32_t row = 0; row < column.length; row++)
        sizes[groups->level[row]]++;
    Scalar *items = scalars_new(ev->build, column.length);
    for (uint32_t row = 0; row < column.length; row++) {
        uint32_t level = groups->level[row];
        items[row] = scalar_folded(ev->build, term->index == FUNCTION_FACTOR ? level + 1 : sizes[level]);
    }
    column.items = items;
    return column;
}

static Value report_variation(Evaluator *ev, Term *term, const Id *id, Value x, uint32_t first,
                              uint32_t second)
{
    Term *column = term->args[1];
    Diag *diag =
        fault(ev, term->ast->span, "%s varies within %s %s: it is both %s and %s", text_of_term(ev, column),
              text_of_term(ev, term->args[0]), label_of(ev, term->args[0], id),
              text_of_number(ev, x.items[first].value), text_of_number(ev, x.items[second].value));
    if (column->kind == TERM_READ && column->symbol->variable.length == x.length) {
        fault_note_source(ev, diag, column->symbol, first);
        fault_note_source(ev, diag, column->symbol, second);
    }
    return NO_VALUE;
}

/* A value that is given in only some of a group's rows counts for all of them. */
static Value one_per_group(Evaluator *ev, Term *term, const Value *values, const Groups *groups)
{
    Value x = values[1];
    if (x.length != values[0].length || !scalars_are_constant(x.items, x.length)) {
        fault(ev, term->args[1]->ast->span, "per needs data for each of the %u rows of %s, but %s is %s",
              values[0].length, text_of_term(ev, term->args[0]), text_of_term(ev, term->args[1]),
              x.length == values[0].length ? "unknown" : text_of_value(ev, x));
        return NO_VALUE;
    }
    uint32_t *chosen = builder_alloc(ev->build, groups->levels.count, sizeof *chosen);
    for (uint32_t k = 0; k < groups->levels.count; k++)
        chosen[k] = groups->first[k] ? groups->first[k]->row : 0;
    for (uint32_t row = 0; row < x.length; row++) {
        uint32_t *own = &chosen[groups->level[row]];
        if (isnan(x.items[*own].value))
            *own = row;
        else if (!isnan(x.items[row].value) && x.items[row].value != x.items[*own].value)
            return report_variation(ev, term, groups->first[groups->level[row]], x, *own, row);
    }
    Scalar *items = scalars_new(ev->build, groups->levels.count);
    for (uint32_t k = 0; k < groups->levels.count; k++)
        items[k] = scalar_folded(ev->build, x.items[chosen[k]].value);
    for (uint32_t k = 0; groups->fitted && k < groups->fitted->count; k++)
        if (!groups->first[k] || isnan(items[k].value))
            items[k] = scalar_folded(ev->build, groups->fitted->values[k]);
    return value_vector(items, groups->levels.count);
}

static bool sorts_before(const Id *id, const char *label, const FrozenLevels *fitted)
{
    if (id->number != fitted->last_number)
        return id->number < fitted->last_number;
    return strcmp(label, fitted->labels[fitted->count - 1]) < 0;
}

static bool keep_fitted_numbers(Evaluator *ev, const Term *term, uint32_t rows, Groups *groups)
{
    const FrozenLevels *fitted = groups->fitted;
    Levels own = groups->levels;
    uint32_t *numbers = builder_alloc(ev->build, own.count, sizeof *numbers), count = fitted->count;
    if (!spelling_match_levels(ev, term, own, (Levels){.labels = fitted->labels, .count = count}, numbers))
        return false;
    const char **labels = ARENA_NEW(ev->in->arena, const char *, count + own.count);
    const Id **first = memset(builder_alloc(ev->build, count + own.count, sizeof(Id *)), 0,
                              (count + own.count) * sizeof(Id *));
    memcpy(labels, fitted->labels, count * sizeof *labels);
    for (uint32_t k = 0; k < own.count; k++) {
        if (numbers[k] == LEVEL_NONE) {
            labels[numbers[k] = count++] = own.labels[k];
            if (fitted->count > 0 && sorts_before(groups->first[k], own.labels[k], fitted))
                own.misplaced = own.labels[k];
        }
        first[numbers[k]] = groups->first[k];
    }
    groups->first = first;
    groups->levels = (Levels){labels, count, own.misplaced};
    for (uint32_t row = 0; row < rows; row++)
        groups->level[row] = numbers[groups->level[row]];
    return true;
}

static void note_levels(Evaluator *ev, const Term *term, const Groups *groups, Value result)
{
    uint32_t count = groups->levels.count;
    const double *values =
        term->index == FUNCTION_PER ? scalars_numbers(ev->build, result.items, count) : NULL;
    frozen_note_levels(ev, term,
                       (FrozenLevels){groups->levels.labels, values, count,
                                      count > 0 ? groups->first[count - 1]->number : 0});
}

/* Within a formula a level's number is a quantity, so a new one must come last; within another factor, the
 * numbers are combined, and a new one could make another's. */
static bool check_nested_factor(Evaluator *ev, const Term *term, const Groups *groups)
{
    const Term *whole = ev->at.relation ? ev->at.relation->value : NULL;
    bool within_factor = whole && whole != term && term_is(whole, FUNCTION_FACTOR);
    bool combined = within_factor && groups->levels.count > groups->fitted->count;
    if (combined || (whole && whole != term && !whole->scalar && groups->levels.misplaced))
        fault(ev, term->ast->span,
              "this formula computes with the numbers of levels, so it cannot take the new level %s",
              combined ? groups->levels.labels[groups->fitted->count] : groups->levels.misplaced);
    return !ev->faulted;
}

Value apply_column(Evaluator *ev, Term *term, const Value *values)
{
    Groups groups;
    if (!find_groups(ev, term, values[0], &groups))
        return NO_VALUE;
    Levels *remembered = levels_to_remember(ev, term);
    if (remembered || ev->in->frozen)
        label_groups(ev, term, &groups);
    groups.fitted = frozen_levels(ev, term);
    if (groups.fitted && !keep_fitted_numbers(ev, term, values[0].length, &groups))
        return NO_VALUE;
    if (!remembered && groups.fitted && term->index == FUNCTION_FACTOR &&
        !check_nested_factor(ev, term, &groups))
        return NO_VALUE;
    if (remembered)
        *remembered = groups.levels;
    Value result = term->index == FUNCTION_PER ? one_per_group(ev, term, values, &groups)
                                               : number_rows(ev, term, values[0], &groups);
    if (result.items && ev->in->frozen && !frozen_applies(ev->in->frozen))
        note_levels(ev, term, &groups, result);
    return result;
}

Scalar apply_is_missing(Evaluator *ev, const Term *term, Scalar element)
{
    const char *const *texts = read_texts(term->args[0]);
    return scalar_folded(ev->build,
                         texts ? !texts[element.ref] : scalar_is_constant(element) && isnan(element.value));
}

Scalar apply_text_comparison(Evaluator *ev, Term *term, Scalar element)
{
    const Symbol *symbol = term->args[0]->symbol;
    const char *const *texts = read_texts(term->args[0]), *wanted = term->args[1]->ast->name, *text = NULL;
    if (symbol->given && symbol->given->array.meaning == MEANING_DATE && !isnan(dates_value(wanted)) &&
        !ev->in->is_format_1)
        return scalar_binary(ev->build, function_get(term->index)->op,
                             scalar_folded(ev->build, element.value), scalar_literal(dates_value(wanted)));
    bool is_factor = !texts && symbol->levels.labels && scalar_is_constant(element);
    if (!texts && !is_factor) {
        char *end = NULL;
        double number = g_ascii_strtod(wanted, &end);
        if (end > wanted && !*end)
            return scalar_binary(ev->build, function_get(term->index)->op, element, scalar_literal(number));
        fault(ev, term->ast->span, "%s holds numbers, and cannot be compared with text",
              symbol->variable.name);
        return NO_SCALAR;
    }
    if (texts)
        text = texts[element.ref];
    else if (element.value >= 1 && element.value <= symbol->levels.count)
        text = symbol->levels.labels[(size_t)element.value - 1];
    return scalar_folded(
        ev->build, text ? (double)((strcmp(text, wanted) == 0) == (term->index == FUNCTION_EQUAL)) : NAN);
}
