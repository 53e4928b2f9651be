#include "runtime/math/sparse.h"

#include "runtime/base/list.h"
#include "runtime/math/linalg.h"
#include "runtime/math/long_product.h"

#include <stdlib.h>
#include <suitesparse/amd.h>
#include <suitesparse/ldl.h>

static const double DENSE_SPEED = 6; /* of a multiplication, against a sparse one */

typedef struct {
    uint32_t size;
    const uint32_t *starts, *members;
    uint32_t *own_starts, *own_sets; /* the sets that each unknown is in */
} Sets;

static void index_sets(Arena *arena, Sets *sets, uint32_t count)
{
    uint32_t *end = ARENA_NEW(arena, uint32_t, sets->size + 2) + 1;
    sets->own_starts = end - 1;
    sets->own_sets = ARENA_NEW(arena, uint32_t, sets->starts[count]);
    for (uint32_t k = 0; k < sets->starts[count]; k++)
        end[sets->members[k] + 1]++;
    for (uint32_t j = 0; j < sets->size; j++)
        end[j + 1] += end[j];
    for (uint32_t set = 0; set < count; set++)
        for (uint32_t k = sets->starts[set]; k < sets->starts[set + 1]; k++)
            sets->own_sets[end[sets->members[k]]++] = set;
}

/* With the unknowns in the given order, of which `places` is the inverse. */
static void fill_triangle(Arena *arena, const Sets *sets, const int *order, SparsePattern *pattern)
{
    GArray *rows = list_new(arena);
    g_autofree uint32_t *seen = g_new0(uint32_t, sets->size);
    pattern->starts = ARENA_NEW(arena, int, sets->size + 1);
    for (uint32_t column = 0; column < sets->size; column++) {
        for (const uint32_t *set = sets->own_sets + sets->own_starts[order[column]];
             set < sets->own_sets + sets->own_starts[order[column] + 1]; set++) {
            for (uint32_t k = sets->starts[*set]; k < sets->starts[*set + 1]; k++) {
                uint32_t row = pattern->places[sets->members[k]];
                if (row < column && seen[row] != column)
                    list_add(rows, row);
                seen[row] = column;
            }
        }
        list_add(rows, column);
        qsort(list_items(rows) + pattern->starts[column], rows->len - (guint)pattern->starts[column],
              sizeof(uint32_t), compare_uint32);
        pattern->starts[column + 1] = (int)rows->len;
    }
    pattern->rows = (int *)list_items(rows);
}

const SparsePattern *sparse_analyse(Arena *arena, uint32_t size, const uint32_t *starts,
                                    const uint32_t *members, uint32_t sets, uint32_t most_updates)
{
    Arena *scratch = arena_new();
    Sets indexed = {.size = size, .starts = starts, .members = members};
    index_sets(scratch, &indexed, sets);
    uint32_t *places = ARENA_NEW(arena, uint32_t, size);
    int *order = ARENA_NEW(scratch, int, 3 * (size_t)size), *counts = order + size;
    SparsePattern pattern = {.size = (int)size,
                             .places = places,
                             .most_updates = most_updates,
                             .factor_starts = ARENA_NEW(arena, int, size + 1),
                             .parents = ARENA_NEW(arena, int, size)};
    for (uint32_t k = 0; k < size; k++)
        order[places[k] = k] = (int)k;
    fill_triangle(scratch, &indexed, order, &pattern);
    double costs[AMD_INFO];
    if (amd_order(pattern.size, pattern.starts, pattern.rows, order, NULL, costs) < AMD_OK)
        g_error("cannot allocate memory to order a sparse matrix");
    for (uint32_t k = 0; k < size; k++)
        places[order[k]] = k;
    pattern.work = costs[AMD_NMULTSUBS_LDL] + costs[AMD_LNZ];
    double dense_work = (double)size * size * (size / DENSE_SPEED / 6 + 1);
    pattern.is_dense = dense_work < pattern.work;
    pattern.work =
        fmin(pattern.work, dense_work) + most_updates * (costs[AMD_LNZ] + most_updates * (double)size / 2);
    fill_triangle(arena, &indexed, order, &pattern);
    if (costs[AMD_LNZ] < INT_MAX / 2)
        ldl_symbolic(pattern.size, pattern.starts, pattern.rows, pattern.factor_starts, pattern.parents,
                     counts, counts + size, NULL, NULL);
    arena_free(scratch);
    return arena_copy(arena, &pattern, 1, sizeof pattern);
}

const SparsePattern *sparse_analyse_pairs(Arena *arena, uint32_t size, const uint32_t *pairs, uint32_t count)
{
    g_autofree uint32_t *starts = g_new(uint32_t, (size_t)count + 1);
    for (uint32_t k = 0; k <= count; k++)
        starts[k] = 2 * k;
    return sparse_analyse(arena, size, starts, pairs, count, 0);
}

uint32_t sparse_entry(const SparsePattern *pattern, uint32_t row, uint32_t column)
{
    uint32_t last = MAX(row, column), first = MIN(row, column),
             count = (uint32_t)(pattern->starts[last + 1] - pattern->starts[last]);
    const int *rows = pattern->rows + pattern->starts[last];
    /* The entries next to the diagonal are often all there. */
    if (last - first < count && rows[count - 1 - (last - first)] == (int)first)
        return (uint32_t)pattern->starts[last + 1] - 1 - (last - first);
    return (uint32_t)((const int *)bsearch(&first, rows, count, sizeof *rows, compare_uint32) -
                      pattern->rows);
}

/* A factor begins with the number of its updates. Each then has its stretch, and its direction. */
static double *update_at(const SparsePattern *pattern, double *factor, size_t k)
{
    return factor + 1 + k * (1 + (size_t)pattern->size);
}

typedef struct {
    size_t n;
    double *scales; /* D, and then 1 over its square root; or all of a dense factor */
    double *lower, *work;
    int *rows, *counts;
} Triangle;

static Triangle triangle_of(const SparsePattern *pattern, double *factor)
{
    size_t n = (size_t)pattern->size, count = (size_t)pattern->factor_starts[n];
    double *memory = update_at(pattern, factor, pattern->most_updates);
    int *numbers = (int *)(memory + 2 * n + count);
    return pattern->is_dense ? (Triangle){n, .scales = memory}
                             : (Triangle){n, memory, memory + 2 * n, memory + n, numbers + 3 * n, numbers};
}

size_t sparse_factor_length(const SparsePattern *pattern)
{
    size_t n = (size_t)pattern->size, count = (size_t)pattern->factor_starts[n];
    return 1 + pattern->most_updates * (1 + n) +
           (pattern->is_dense ? n * n : 2 * n + count + (3 * n + count + 1) * sizeof(int) / sizeof(double));
}

static bool factorise_dense(const SparsePattern *pattern, const double *entries, Triangle t)
{
    memset(t.scales, 0, t.n * t.n * sizeof *t.scales);
    for (size_t column = 0; column < t.n; column++)
        for (int at = pattern->starts[column]; at < pattern->starts[column + 1]; at++)
            t.scales[column + t.n * (size_t)pattern->rows[at]] = entries[at];
    return linalg_cholesky(t.scales, t.n);
}

double sparse_factorise(const SparsePattern *pattern, double *entries, double *factor)
{
    Triangle t = triangle_of(pattern, factor);
    *factor = 0;
    if (pattern->is_dense
            ? !factorise_dense(pattern, entries, t)
            : ldl_numeric(pattern->size, pattern->starts, pattern->rows, entries, pattern->factor_starts,
                          pattern->parents, t.counts, t.rows, t.lower, t.scales, t.work, t.counts + t.n,
                          t.counts + 2 * t.n, NULL, NULL) < pattern->size)
        return NAN;
    LongProduct determinant = {0, 1};
    for (size_t k = 0; k < t.n; k++) {
        double root = pattern->is_dense ? t.scales[k + t.n * k] : sqrt(t.scales[k]);
        long_product_times(&determinant, root);
        if (!pattern->is_dense)
            t.scales[k] = 1 / root;
    }
    double log_determinant = long_product_log(determinant);
    return isfinite(log_determinant) ? log_determinant : NAN;
}

double sparse_update(const SparsePattern *pattern, double *factor, const double *a)
{
    size_t n = (size_t)pattern->size;
    double *stretch = update_at(pattern, factor, (size_t)*factor),
           *direction = memcpy(stretch + 1, a, n * sizeof *a), squares = 0;
    sparse_solve_lower(pattern, factor, direction);
    linalg_times(&squares, direction, 1, n, direction);
    double scale = squares > 0 ? 1 / sqrt(squares) : 0;
    for (size_t k = 0; k < n; k++)
        direction[k] *= scale;
    ++*factor;
    return log(*stretch = sqrt(1 + squares));
}

void sparse_solve_lower(const SparsePattern *pattern, double *factor, double *x)
{
    Triangle t = triangle_of(pattern, factor);
    if (pattern->is_dense) {
        linalg_solve_lower(t.scales, t.n, x);
    } else {
        ldl_lsolve(pattern->size, x, pattern->factor_starts, t.rows, t.lower);
        for (size_t k = 0; k < t.n; k++)
            x[k] *= t.scales[k];
    }
    for (size_t k = 0; k < (size_t)*factor; k++)
        linalg_stretch(update_at(pattern, factor, k) + 1, 1 / *update_at(pattern, factor, k), t.n, x);
}

void sparse_solve_upper(const SparsePattern *pattern, double *factor, double *x)
{
    Triangle t = triangle_of(pattern, factor);
    for (size_t k = (size_t)*factor; k-- > 0;)
        linalg_stretch(update_at(pattern, factor, k) + 1, 1 / *update_at(pattern, factor, k), t.n, x);
    if (pattern->is_dense) {
        linalg_solve_upper(t.scales, t.n, x);
        return;
    }
    for (size_t k = 0; k < t.n; k++)
        x[k] *= t.scales[k];
    ldl_ltsolve(pattern->size, x, pattern->factor_starts, t.rows, t.lower);
}

void sparse_times_upper(const SparsePattern *pattern, double *factor, double *x)
{
    Triangle t = triangle_of(pattern, factor);
    if (pattern->is_dense)
        linalg_times_upper(t.scales, t.n, x);
    for (size_t k = 0; !pattern->is_dense && k < t.n; k++) {
        double sum = x[k];
        for (int at = pattern->factor_starts[k]; at < pattern->factor_starts[k + 1]; at++)
            sum += t.lower[at] * x[t.rows[at]];
        x[k] = sum / t.scales[k];
    }
    for (size_t k = 0; k < (size_t)*factor; k++)
        linalg_stretch(update_at(pattern, factor, k) + 1, *update_at(pattern, factor, k), t.n, x);
}
