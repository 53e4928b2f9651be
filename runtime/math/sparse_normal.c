#include "runtime/math/sparse_normal.h"

#include "runtime/base/scratch.h"

#include <math.h>
#include <suitesparse/ldl.h>

int sparse_normal_factorise(const SparsePattern *pattern, double *entries, const double *least,
                            double *pivots, double *lower, int *rows)
{
    size_t n = (size_t)pattern->size;
    SCRATCH(work, 3 * n);
    int *numbers = (int *)(work + n);
    int done = ldl_numeric(pattern->size, pattern->starts, pattern->rows, entries, pattern->factor_starts,
                           pattern->parents, numbers, rows, lower, pivots, work, numbers + n, numbers + 2 * n,
                           NULL, NULL);
    int good = 0;
    while (good < done && pivots[good] > (least ? least[good] : 0) && pivots[good] < INFINITY)
        good++;
    return good;
}

static bool is_symmetric(const SparsePattern *pattern, const double *entries, const double *mirrored)
{
    bool is = true;
    for (int column = 0, at = 0; column < pattern->size; column++)
        for (; at < pattern->starts[column + 1]; at++)
            is &= fabs(entries[at] - mirrored[at]) <=
                  1e-7 * sqrt(entries[pattern->starts[column + 1] - 1] *
                              entries[pattern->starts[pattern->rows[at] + 1] - 1]);
    return is;
}

void sparse_normal_whiten(double *out, const double *in, size_t n)
{
    size_t count = (size_t)in[n], described = n + 1 + count;
    SCRATCH(memory, (described + 4 * n) / 2 + 1);
    int *numbers = (int *)memory, *work = numbers + described + 2 * n + 1;
    for (size_t k = 0; k < described; k++)
        numbers[k] = (int)in[k];
    SparsePattern pattern = {(int)n, .starts = numbers, .rows = numbers + n + 1,
                             .factor_starts = numbers + described, .parents = numbers + described + n + 1};
    ldl_symbolic(pattern.size, pattern.starts, pattern.rows, pattern.factor_starts, pattern.parents, work,
                 work + n, NULL, NULL);
    size_t filled = (size_t)pattern.factor_starts[n];
    SCRATCH(rows, filled / 2 + 1);
    bool is_valid = is_symmetric(&pattern, in + described, in + described + count) &&
                    sparse_normal_factorise(&pattern, (double *)in + described, NULL, out, out + n,
                                            (int *)rows) == pattern.size;
    for (size_t k = 0; !is_valid && k < n + filled; k++)
        out[k] = NAN;
}
