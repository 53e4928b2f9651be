#include "front/eval/row_groups.h"

#include "front/eval/fault.h"
#include "front/eval/read.h"

#include <stdlib.h>
#include <string.h>

static int compare_ids(const GroupId *a, const GroupId *b)
{
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return a->text == b->text ? 0 : strcmp(a->text, b->text);
}

static int compare_rows(const void *left, const void *right)
{
    const GroupId *a = left, *b = right;
    int order = compare_ids(a, b);
    return order ? order : (a->row > b->row) - (a->row < b->row);
}

static bool is_missing(const GroupId *id, const Term *column)
{
    return isnan(id->number) || (read_texts(column) && !id->text);
}

static bool read_id(Evaluator *ev, Term *term, Scalar x, GroupId *id)
{
    Term *column = term->args[0];
    const char *const *texts = read_texts(column);
    const char *const *spellings = read_spellings(column);
    id->text = texts ? texts[x.ref] : spellings ? spellings[x.ref] : NULL;
    id->number = texts && column->symbol->given->array.fault ? 0 : x.value;
    if (!scalar_is_constant(x)) {
        fault(ev, column->ast->span, "%s needs data, but %s is unknown", term->ast->name,
              text_of_term(ev, column));
    } else if (is_missing(id, column) && !term->skips_missing) {
        Diag *diag =
            fault(ev, column->ast->span, "%s needs an id in every row, but element %u of %s is missing",
                  term->ast->name, id->row + 1, text_of_term(ev, column));
        if (column->takes_text && !column->symbol->has_formula)
            fault_note_source(ev, diag, column->symbol, x.ref);
    }
    return !ev->faulted;
}

bool row_groups_find(Evaluator *ev, Term *term, Value column, RowGroups *groups)
{
    GroupId *ids = builder_alloc(ev->build, column.length, sizeof *ids);
    *groups = (RowGroups){.level = builder_alloc(ev->build, column.length, sizeof(uint32_t)),
                          .first = builder_alloc(ev->build, column.length, sizeof(GroupId *))};
    uint32_t count = 0;
    for (uint32_t row = 0; row < column.length; row++) {
        ids[count].row = row;
        groups->level[row] = LEVEL_NONE;
        if (!read_id(ev, term, column.items[row], &ids[count]))
            return false;
        count += !is_missing(&ids[count], term->args[0]);
    }
    qsort(ids, count, sizeof *ids, compare_rows);
    for (uint32_t k = 0; k < count; k++) {
        if (k == 0 || compare_ids(&ids[k - 1], &ids[k]) != 0)
            groups->first[groups->levels.count++] = &ids[k];
        groups->level[ids[k].row] = groups->levels.count - 1;
    }
    return true;
}

const char *row_groups_label_of(Evaluator *ev, const Term *column, const GroupId *id)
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

void row_groups_label(Evaluator *ev, const Term *term, RowGroups *groups)
{
    const char **labels = ARENA_NEW(ev->in->arena, const char *, groups->levels.count);
    for (uint32_t k = 0; k < groups->levels.count; k++)
        labels[k] = row_groups_label_of(ev, term->args[0], groups->first[k]);
    groups->levels.labels = labels;
}

static bool sorts_before(const GroupId *id, const char *label, const FrozenLevels *fitted)
{
    if (id->number != fitted->last_number)
        return id->number < fitted->last_number;
    return strcmp(label, fitted->labels[fitted->count - 1]) < 0;
}

bool row_groups_keep_fitted(Evaluator *ev, const Term *term, uint32_t rows, RowGroups *groups)
{
    const FrozenLevels *fitted = groups->fitted;
    Levels own = groups->levels;
    uint32_t *numbers = builder_alloc(ev->build, own.count, sizeof *numbers), count = fitted->count;
    if (!spelling_match_levels(ev, term, own, (Levels){.labels = fitted->labels, .count = count}, numbers))
        return false;
    const char **labels = ARENA_NEW(ev->in->arena, const char *, count + own.count);
    const GroupId **first = memset(builder_alloc(ev->build, count + own.count, sizeof(GroupId *)), 0,
                                   (count + own.count) * sizeof(GroupId *));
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
        if (groups->level[row] != LEVEL_NONE)
            groups->level[row] = numbers[groups->level[row]];
    return true;
}
