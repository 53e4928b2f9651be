/* Functions of a table's columns, which may hold text and missing values. */
#include "front/eval/apply.h"

#include "front/bind/dates.h"
#include "front/eval/design.h"
#include "front/eval/fault.h"
#include "front/eval/read.h"
#include "front/eval/row_groups.h"
#include "runtime/base/hash.h"

#include <stdlib.h>
#include <string.h>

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

static Value number_rows(Evaluator *ev, const Term *term, Value column, const RowGroups *groups)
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

static void report_variation(Evaluator *ev, Term *term, const RowGroups *groups, Value x, uint32_t first,
                             uint32_t second)
{
    Term *column = term->args[1];
    uint32_t rows = x.dims[0];
    const char *const *labels = design_labels(column);
    const char *ids = text_of_term(ev, term->args[0]);
    Diag *diag = fault(ev, term->ast->span, "%s varies within %s %s: it is both %s and %s",
                       labels ? labels[first / rows] : text_of_term(ev, column), ids,
                       row_groups_label_of(ev, term->args[0], groups->first[groups->level[first % rows]]),
                       text_of_number(ev, x.items[first].value), text_of_number(ev, x.items[second].value));
    for (uint32_t k = 0, offset = first; k < 2; k++, offset = second) {
        if (column->kind == TERM_READ && column->symbol->variable.length == x.length)
            fault_note_source(ev, diag, column->symbol, offset);
        else
            fault_note_row(ev, diag, column, rows, offset % rows);
    }
}

/* A value that is given in only some of a group's rows counts for all of them. */
static bool choose_in_column(Evaluator *ev, Term *term, const RowGroups *groups, Value x, uint32_t column,
                             Scalar *items)
{
    uint32_t count = groups->levels.count, start = column * x.dims[0];
    uint32_t *chosen = builder_alloc(ev->build, count, sizeof *chosen);
    for (uint32_t k = 0; k < count; k++)
        chosen[k] = start + (groups->first[k] ? groups->first[k]->row : 0);
    for (uint32_t offset = start; offset < start + x.dims[0]; offset++) {
        uint32_t *own = &chosen[groups->level[offset - start]];
        if (isnan(x.items[*own].value)) {
            *own = offset;
        } else if (!isnan(x.items[offset].value) && x.items[offset].value != x.items[*own].value) {
            report_variation(ev, term, groups, x, *own, offset);
            return false;
        }
    }
    const FrozenLevels *fitted = groups->fitted;
    for (uint32_t k = 0; k < count; k++) {
        double value = groups->first[k] ? x.items[chosen[k]].value : NAN;
        if (isnan(value) && fitted && k < fitted->count && column < fitted->width)
            value = fitted->values[k + column * fitted->count];
        if (isnan(value) && term_is(term->args[1], FUNCTION_DESIGN)) {
            design_report_missing(ev, term->args[1], chosen[k] - start);
            return false;
        }
        items[k] = scalar_folded(ev->build, value);
    }
    return true;
}

static Value one_per_group(Evaluator *ev, Term *term, const Value *values, const RowGroups *groups)
{
    uint32_t rows = values[0].length, count = groups->levels.count;
    bool is_matrix = values[1].rank == 2 && values[1].dims[0] == rows;
    Value x = is_matrix ? values[1] : value_matrix(values[1].items, values[1].length, 1);
    if (x.dims[0] != rows || !scalars_are_constant(x.items, x.length)) {
        fault(ev, term->args[1]->ast->span, "per needs data for each of the %u rows of %s, but %s is %s",
              rows, text_of_term(ev, term->args[0]), text_of_term(ev, term->args[1]),
              x.dims[0] == rows ? "unknown" : text_of_value(ev, values[1]));
        return NO_VALUE;
    }
    Scalar *items = scalars_new(ev->build, (size_t)count * x.dims[1]);
    for (uint32_t column = 0; column < x.dims[1]; column++)
        if (!choose_in_column(ev, term, groups, x, column, items + (size_t)column * count))
            return NO_VALUE;
    return is_matrix && (x.dims[1] > 1 || design_labels(term->args[1]))
               ? value_matrix(items, count, x.dims[1])
               : value_vector(items, count);
}

static Value mark_ends(Evaluator *ev, Term *term, const Value *values, const RowGroups *groups)
{
    Value times = values[1];
    if (times.length != values[0].length || !scalars_are_constant(times.items, times.length)) {
        fault(ev, term->args[1]->ast->span, "%s needs a time from the data for each of the %u rows of %s",
              term->ast->name, values[0].length, text_of_term(ev, term->args[0]));
        return NO_VALUE;
    }
    double *ends = builder_alloc(ev->build, groups->levels.count, sizeof *ends);
    for (uint32_t k = 0; k < groups->levels.count; k++)
        ends[k] = NAN;
    for (uint32_t row = 0; row < times.length; row++) {
        double *end = &ends[groups->level[row]];
        *end = (term->index == FUNCTION_FIRST_VISIT ? fmin : fmax)(*end, times.items[row].value);
    }
    Scalar *items = scalars_new(ev->build, times.length);
    for (uint32_t row = 0; row < times.length; row++) {
        double time = times.items[row].value;
        items[row] = scalar_folded(ev->build, isnan(time) ? NAN : time == ends[groups->level[row]]);
    }
    return value_vector(items, times.length);
}

static void note_levels(Evaluator *ev, const Term *term, const RowGroups *groups, Value result)
{
    uint32_t count = groups->levels.count;
    const double *values =
        term->index == FUNCTION_PER ? scalars_numbers(ev->build, result.items, result.length) : NULL;
    frozen_note_levels(ev, term,
                       (FrozenLevels){groups->levels.labels, values, count,
                                      values && count > 0 ? result.length / count : 0,
                                      count > 0 ? groups->first[count - 1]->number : 0});
}

/* Within a formula a level's number is a quantity, so a new one must come last; within another factor, the
 * numbers are combined, and a new one could make another's. */
static bool check_nested_factor(Evaluator *ev, const Term *term, const RowGroups *groups)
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

static Value apply_to_groups(Evaluator *ev, Term *term, const Value *values)
{
    RowGroups groups;
    if (!row_groups_find(ev, term, values[0], &groups))
        return NO_VALUE;
    if (term->index == FUNCTION_FIRST_VISIT || term->index == FUNCTION_LAST_VISIT)
        return mark_ends(ev, term, values, &groups);
    Levels *remembered = levels_to_remember(ev, term);
    if (remembered || ev->in->frozen)
        row_groups_label(ev, term, &groups);
    groups.fitted = frozen_levels(ev, term);
    if (groups.fitted && !row_groups_keep_fitted(ev, term, values[0].length, &groups))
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

static Value match_numbers(Evaluator *ev, Term *term, Value x, Value table)
{
    g_autoptr(GHashTable) places = g_hash_table_new(hash_double, g_double_equal);
    for (uint32_t k = table.length; k-- > 0;)
        g_hash_table_insert(places, (double *)&table.items[k].value, GUINT_TO_POINTER(k + 1));
    Scalar *items = scalars_new(ev->build, x.length);
    for (uint32_t row = 0; row < x.length; row++) {
        double value = x.items[row].value + 0; /* so that -0 is 0 */
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, &value));
        if (!place && !isnan(value)) {
            fault_note_row(ev,
                           fault(ev, term->ast->span, "%s is %s in one row, which is not in %s",
                                 text_of_term(ev, term->args[0]), text_of_number(ev, value),
                                 text_of_term(ev, term->args[1])),
                           term->args[0], x.length, row);
            return NO_VALUE;
        }
        items[row] = scalar_folded(ev->build, place ? (double)place : NAN);
    }
    x.items = items;
    return x;
}

static Value stop_if_not(Evaluator *ev, Term *term, Value test)
{
    uint32_t failures = 0, first = 0;
    for (uint32_t row = test.length; row-- > 0;) {
        first = test.items[row].value == 0 ? row : first;
        failures += test.items[row].value == 0;
    }
    if (failures == 0)
        return value_of_scalar(ev->build, scalar_folded(ev->build, 1));
    const char *where =
        test.length == 1 ? "" : text_of(ev, ", which fails in %u of %u rows", failures, test.length);
    fault_note_row(
        ev,
        fault(ev, term->args[0]->ast->span, "the model needs %s%s", text_of_term(ev, term->args[0]), where),
        term->args[0], test.length, first);
    return NO_VALUE;
}

Value apply_column(Evaluator *ev, Term *term, const Value *values)
{
    if (function_groups_rows(term->index))
        return apply_to_groups(ev, term, values);
    for (uint32_t k = 0; k < term->arg_count; k++) {
        if (!scalars_are_constant(values[k].items, values[k].length)) {
            fault(ev, term->args[k]->ast->span, "%s needs data, but %s is unknown", term->ast->name,
                  text_of_term(ev, term->args[k]));
            return NO_VALUE;
        }
    }
    switch (term->index) {
    case FUNCTION_DESIGN: return design_apply(ev, term, values);
    case FUNCTION_MATCH: return match_numbers(ev, term, values[0], values[1]);
    case FUNCTION_STOP_IF_NOT: return stop_if_not(ev, term, values[0]);
    default: return apply_summary(ev, term, values[0]);
    }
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
