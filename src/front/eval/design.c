#include "front/eval/design.h"

#include "front/eval/eval.h"
#include "front/eval/fault.h"
#include "front/eval/limit.h"
#include "front/eval/read.h"
#include "front/eval/row_groups.h"
#include "syntax/print.h"
#include "syntax/rewrite.h"

enum { MOST_COLUMNS = 500 };

/* A column is collinear if the others leave less than this share of its sum of squares. */
static const double COLLINEAR = 1e-13;

typedef struct {
    const char *name;
    const double *values; /* of a factor, its levels' numbers from 0 */
    Levels levels;        /* with no labels, it is a number */
} Predictor;

typedef struct {
    Evaluator *ev;
    Term *term;
    Predictor *predictors;
    uint32_t rows;
    Design *design;
    GPtrArray *columns; /* of double[rows] */
} Coder;

static bool has_bit(uint64_t term, uint32_t v)
{
    return term >> v & 1;
}

static bool is_number(const char *text)
{
    g_autofree char *plain = g_strdelimit(g_strdup(text), ",", '.');
    char *end = NULL;
    g_ascii_strtod(plain, &end);
    return end > plain && !*end;
}

/* One stray word, such as "n/a", must not turn a column of numbers into a factor. */
static bool check_words(Evaluator *ev, const Term *column, Levels levels)
{
    uint32_t numbers = 0;
    for (uint32_t k = 0; k < levels.count; k++)
        numbers += is_number(levels.labels[k]);
    if (2 * numbers <= levels.count || ev->quiet)
        return true;
    ev->failed = ev->faulted = true;
    diag_note(data_require_numbers(&column->symbol->given->array, ev->in->diags), column->ast->span,
              "if its values are categories, write factor(%s) here", text_of_term(ev, column));
    return false;
}

static bool read_levels(const Coder *c, Term *grouping, Value x, Predictor *predictor)
{
    Evaluator *ev = c->ev;
    RowGroups groups;
    if (!row_groups_find(ev, grouping, x, &groups))
        return false;
    row_groups_label(ev, grouping, &groups);
    groups.fitted = frozen_levels(ev, grouping);
    if (groups.fitted && !row_groups_keep_fitted(ev, grouping, x.length, &groups))
        return false;
    if (groups.fitted && groups.levels.count > groups.fitted->count) {
        Diag *diag = fault(ev, grouping->ast->span,
                           "%s has the level '%s', which the fitted data lack, so it has no coefficient",
                           predictor->name, groups.levels.labels[groups.fitted->count]);
        fault_note_row(ev, diag, grouping, x.length, groups.first[groups.fitted->count]->row);
        return false;
    }
    if (ev->in->frozen && !frozen_applies(ev->in->frozen))
        frozen_note_levels(ev, grouping,
                           (FrozenLevels){.labels = groups.levels.labels, .count = groups.levels.count});
    double *numbers = builder_alloc(ev->build, x.length, sizeof *numbers);
    for (uint32_t row = 0; row < x.length; row++)
        numbers[row] = groups.level[row] == LEVEL_NONE ? NAN : (double)groups.level[row];
    predictor->values = numbers;
    predictor->levels = groups.levels;
    return true;
}

static bool read_predictor(const Coder *c, uint32_t v, Value x)
{
    Evaluator *ev = c->ev;
    Term *grouping = c->term->groupings[v], *column = c->term->args[v];
    Predictor *predictor = &c->predictors[v];
    *predictor = (Predictor){.name = ast_expr_text(ev->program->arena, grouping->ast),
                             .values = scalars_numbers(ev->build, x.items, x.length)};
    if (grouping->ast->kind == AST_NAME)
        predictor->name = grouping->ast->name;
    if (x.length != c->rows || value_squeeze(x).rank > 1) {
        fault(ev, column->ast->span, "a term needs one value for each of %u rows, but %s is %s", c->rows,
              predictor->name, text_of_value(ev, x));
        return false;
    }
    const DataArray *array = read_texts(column) ? &column->symbol->given->array : NULL;
    bool has_words = array && array->fault && array->meaning != MEANING_CODE;
    bool asked = ast_is_call(grouping->ast, "factor", grouping->ast->arg_count) ||
                 frozen_levels(ev, grouping) || (array && array->meaning == MEANING_CODE) ||
                 (column->kind == TERM_READ && column->symbol->levels.labels);
    if (!asked && has_words && frozen_extends_fit(ev->in->frozen))
        return fault_check_data(ev, column->symbol, column->ast->span, false);
    if (!asked && !has_words)
        return true;
    return read_levels(c, grouping, x, predictor) && (asked || check_words(ev, column, predictor->levels));
}

static bool is_missing_in(const Term *column, Value x, uint32_t row)
{
    const char *const *texts = read_texts(column);
    return texts ? !texts[x.items[row].ref] : !isfinite(x.items[row].value);
}

void design_report_missing(Evaluator *ev, Term *term, uint32_t row)
{
    for (uint32_t v = 0; v < term->arg_count && !ev->faulted; v++) {
        Term *column = term->args[v];
        Value x = eval(ev, column);
        if (!x.items || !is_missing_in(column, x, row))
            continue;
        Diag *diag = fault(ev, column->ast->span, "%s is %s in a row where the model needs it",
                           text_of_term(ev, column), isinf(x.items[row].value) ? "infinite" : "missing");
        fault_note_row(ev, diag, column, x.length, row);
        diag_note(diag, SPAN_NONE, "fill the cell, or drop such rows with --where '!is.na(COLUMN)'");
    }
    if (!ev->faulted)
        fault(ev, term->ast->span, "a product of these terms is too large in row %u", row + 1);
}

/* Where the other variables of a main effect's interactions stand when it alone applies. */
static const char *condition_of(const Coder *c, uint64_t term)
{
    const GArray *terms = c->term->formula->terms;
    uint64_t others = 0;
    for (guint k = 0; k < terms->len; k++)
        others |= (g_array_index(terms, uint64_t, k) & term) == term
                      ? g_array_index(terms, uint64_t, k) & ~term
                      : 0;
    const char *text = NULL;
    for (uint32_t v = 0; v < c->term->arg_count; v++)
        if (has_bit(others, v))
            text = arena_printf(c->ev->in->arena, "%s%s%s is %s", text ? text : "", text ? " and " : "",
                                c->predictors[v].name,
                                c->predictors[v].levels.count ? c->predictors[v].levels.labels[0] : "0");
    return text;
}

/* R's rule: a factor loses its first level only if the term without it is in the formula too. */
static uint32_t first_level(const Coder *c, uint64_t term, uint32_t v)
{
    uint64_t rest = term & ~(UINT64_C(1) << v);
    return rest == 0 || formula_has_term(c->term->formula, rest);
}

/* The first factor's levels run fastest. */
static void add_column(const Coder *c, uint64_t term, uint32_t cell)
{
    Arena *arena = c->ev->in->arena;
    uint32_t k = c->design->count++;
    double *column = builder_alloc(c->ev->build, c->rows, sizeof *column);
    for (uint32_t row = 0; row < c->rows; row++)
        column[row] = 1;
    const char **label = &c->design->labels[k];
    for (uint32_t v = 0; v < c->term->arg_count; v++) {
        const Predictor *p = &c->predictors[v];
        if (!has_bit(term, v))
            continue;
        uint32_t first = p->levels.count ? first_level(c, term, v) : 0,
                 count = MAX(p->levels.count - first, 1);
        uint32_t level = first + cell % count;
        cell /= count;
        *label = arena_printf(arena, "%s%s%s%s", *label ? *label : "", *label ? ":" : "", p->name,
                              p->levels.count ? p->levels.labels[level] : "");
        if (p->levels.count && term == UINT64_C(1) << v)
            c->design->contrasts[k] =
                arena_printf(arena, "%s %s rather than %s", text_of_term(c->ev, c->term->args[v]),
                             p->levels.labels[level], p->levels.labels[0]);
        for (uint32_t row = 0; row < c->rows; row++)
            column[row] *= !isfinite(p->values[row]) ? NAN
                           : p->levels.count         ? p->values[row] == level
                                                     : p->values[row];
    }
    c->design->conditions[k] = condition_of(c, term);
    g_ptr_array_add(c->columns, column);
}

static bool add_term(const Coder *c, uint64_t term)
{
    double cells = 1;
    bool fills = true; /* its columns would add up to the intercept */
    for (uint32_t v = 0; v < c->term->arg_count; v++) {
        Levels levels = c->predictors[v].levels;
        if (has_bit(term, v) && levels.labels && levels.count < 2) {
            fault(c->ev, c->term->args[v]->ast->span, "%s is the same in every row, so it can have no effect",
                  c->predictors[v].name);
            return false;
        }
        cells *= has_bit(term, v) && levels.count ? levels.count - first_level(c, term, v) : 1;
        fills &= !has_bit(term, v) || (levels.count && !first_level(c, term, v));
    }
    if (c->design->count + cells > MOST_COLUMNS) {
        fault(c->ev, c->term->ast->span,
              "these terms need more than the limit of %d columns; is one of them an id?", MOST_COLUMNS);
        return false;
    }
    for (uint32_t cell = fills; cell < cells; cell++)
        add_column(c, term, cell);
    return true;
}

static double dot(const double *a, const double *b, uint32_t count)
{
    double sum = 0;
    for (uint32_t k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

/* Each column's complete rows, less their mean. Returns how many there are. */
static uint32_t centre_columns(const Coder *c, double *centred)
{
    uint32_t count = 0, width = c->design->count;
    for (uint32_t row = 0; row < c->rows; row++) {
        bool complete = true;
        for (uint32_t k = 0; k < width; k++)
            complete &=
                !isnan(centred[(size_t)k * c->rows + count] = ((const double *)c->columns->pdata[k])[row]);
        count += complete;
    }
    for (double *column = centred; count > 0 && column < centred + (size_t)width * c->rows;
         column += c->rows) {
        double origin = column[0], mean = 0;
        for (uint32_t row = 0; row < count; row++)
            mean += (column[row] -= origin) / count;
        for (uint32_t row = 0; row < count; row++)
            column[row] -= mean;
    }
    return count;
}

/* Back-substitutes in the triangle of weights, to name the columns that make up column k. */
static void report_collinear(const Coder *c, double *weights, uint32_t k)
{
    uint32_t width = c->design->count;
    double *own = weights + (size_t)k * width;
    const char *others = NULL;
    for (uint32_t j = k; j-- > 0;) {
        own[j] /= weights[(size_t)j * width + j];
        for (uint32_t i = 0; i < j; i++)
            own[i] -= own[j] * weights[(size_t)j * width + i];
        if (fabs(own[j]) > sqrt(COLLINEAR))
            others = text_of(c->ev, "%s%s%s", c->design->labels[j], others ? ", " : "", others ? others : "");
    }
    diag_note(fault(c->ev, c->term->ast->span,
                    "%s is collinear with %s: in every row it follows from the rest", c->design->labels[k],
                    others),
              SPAN_NONE, "no data could tell their effects apart, so leave one out");
}

/* By modified Gram-Schmidt, on columns of length 1. */
static bool check_rank(const Coder *c)
{
    uint32_t width = c->design->count;
    g_autofree double *columns = g_new0(double, (size_t)width * c->rows),
                      *weights = g_new0(double, (size_t)width *width);
    uint32_t count = centre_columns(c, columns);
    for (uint32_t k = 0; count > 0 && k < width; k++) {
        double *column = columns + (size_t)k * c->rows, *own = weights + (size_t)k * width,
               length = sqrt(dot(column, column, count));
        if (length == 0) {
            fault(c->ev, c->term->ast->span, "%s is the same in every row, so it can have no effect",
                  c->design->labels[k]);
            return false;
        }
        for (uint32_t j = 0; j < k; j++) {
            const double *earlier = columns + (size_t)j * c->rows;
            double weight = dot(earlier, column, count);
            for (uint32_t row = 0; row < count; row++)
                column[row] -= weight * earlier[row];
            own[j] = weight / length;
        }
        own[k] = sqrt(dot(column, column, count)) / length;
        if (own[k] * own[k] < COLLINEAR) {
            report_collinear(c, weights, k);
            return false;
        }
        for (uint32_t row = 0; row < count; row++)
            column[row] /= own[k] * length;
    }
    return true;
}

static Value gather(const Coder *c)
{
    Evaluator *ev = c->ev;
    Scalar *items = scalars_new(ev->build, (size_t)c->rows * c->design->count), *next = items;
    for (uint32_t k = 0; k < c->design->count; k++) {
        for (uint32_t row = 0; row < c->rows; row++) {
            double x = ((const double *)c->columns->pdata[k])[row];
            if (isinf(x) || (isnan(x) && !c->term->skips_missing)) {
                design_report_missing(ev, c->term, row);
                return NO_VALUE;
            }
            *next++ = scalar_folded(ev->build, x);
        }
    }
    return value_matrix(items, c->rows, c->design->count);
}

static Design *design_new(Arena *arena)
{
    Design design = {0, ARENA_NEW(arena, const char *, MOST_COLUMNS),
                     ARENA_NEW(arena, const char *, MOST_COLUMNS),
                     ARENA_NEW(arena, const char *, MOST_COLUMNS)};
    return arena_copy(arena, &design, 1, sizeof design);
}

Value design_apply(Evaluator *ev, Term *term, const Value *values)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    Coder c = {ev,
               term,
               builder_alloc(ev->build, term->arg_count, sizeof(Predictor)),
               values[0].length,
               design_new(ev->in->arena),
               columns};
    for (uint32_t v = 0; v < term->arg_count; v++)
        if (!read_predictor(&c, v, values[v]))
            return NO_VALUE;
    for (guint k = 0; k < term->formula->terms->len; k++)
        if (!add_term(&c, g_array_index(term->formula->terms, uint64_t, k)) ||
            !limit_elements(ev, term, (double)c.rows * c.design->count))
            return NO_VALUE;
    Value matrix = gather(&c);
    /* New rows for a fitted model need not tell its terms apart. */
    if (!matrix.items || (!frozen_extends_fit(ev->in->frozen) && !check_rank(&c)))
        return NO_VALUE;
    term->design = c.design;
    g_hash_table_insert(ev->in->catalog->designs, c.design->labels, c.design);
    return matrix;
}

const char *const *design_labels(const Term *term)
{
    if (term_is(term, FUNCTION_PER))
        return design_labels(term->args[1]);
    if (term->kind == TERM_READ && term->arg_count == 0 && term->symbol->has_formula &&
        term->symbol->relations->len == 1) {
        const Relation *relation = term->symbol->relations->pdata[0];
        return relation->target->arg_count == 0 ? design_labels(relation->value) : NULL;
    }
    if (term->kind == TERM_READ && term->arg_count == 0 && term->symbol->given)
        return term->symbol->given->terms[1];
    return term->design ? term->design->labels : NULL;
}
