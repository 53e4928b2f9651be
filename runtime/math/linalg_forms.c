#include "runtime/math/linalg_forms.h"

#include "runtime/math/linalg.h"

enum { PACKED = FORM_LARGEST_MATRIX * (FORM_LARGEST_MATRIX + 1) / 2, MOST_MULTIPLIED = 4 };

static void pack(Expr *packed, const Expr *a, size_t n)
{
    for (size_t k = 0; k < n; k++)
        for (size_t j = 0; j <= k; j++)
            packed[linalg_packed(k) + j] = a[k + j * n];
}

/* A = L D L', as L's rows with 1 / D in place of their ones. */
static void factor_ldl(ExprPool *pool, Expr *out, const Expr *a, size_t n)
{
    pack(out, a, n);
    for (size_t k = 0; k < n; k++) {
        Expr *row = out + linalg_packed(k), scaled[FORM_LARGEST_MATRIX];
        for (size_t j = 0; j <= k; j++) {
            scaled[j] = row[j];
            for (size_t i = 0; i < j; i++)
                scaled[j] = SUB(scaled[j], MUL(scaled[i], out[linalg_packed(j) + i]));
            row[j] = j < k ? MUL(scaled[j], out[linalg_packed(j) + j]) : DIV(NUM(1), scaled[j]);
        }
    }
}

void form_whiten_covariance(ExprPool *pool, Expr *out, const Expr *covariance, size_t n)
{
    factor_ldl(pool, out, covariance, n);
    for (size_t k = 0; k < n; k++) {
        Expr *row = out + linalg_packed(k);
        for (size_t j = 0; j < k; j++) {
            row[j] = NEG(row[j]);
            for (size_t i = j + 1; i < k; i++)
                row[j] = SUB(row[j], MUL(row[i], out[linalg_packed(i) + j]));
        }
    }
}

void form_whiten_precision(ExprPool *pool, Expr *out, const Expr *precision, size_t n)
{
    pack(out, precision, n);
    for (size_t k = n; k-- > 0;) {
        Expr *row = out + linalg_packed(k);
        for (size_t j = k; j-- > 0;) {
            Expr *above = out + linalg_packed(j), scaled = MUL(row[j], DIV(NUM(1), row[k]));
            for (size_t i = 0; i <= j; i++)
                above[i] = SUB(above[i], MUL(scaled, row[i]));
            row[j] = scaled;
        }
    }
}

void form_inverse(ExprPool *pool, Expr *out, const Expr *a, size_t n)
{
    Expr whitening[PACKED];
    form_whiten_covariance(pool, whitening, a, n);
    for (size_t j = 0; j < n; j++) {
        for (size_t i = 0; i <= j; i++) {
            Expr sum = NUM(0);
            for (size_t k = j; k < n; k++) {
                const Expr *row = whitening + linalg_packed(k);
                sum = ADD(sum, MUL(MUL(row[k], j < k ? row[j] : NUM(1)), i < k ? row[i] : NUM(1)));
            }
            out[i + j * n] = out[j + i * n] = sum;
        }
    }
}

Expr form_log_product(ExprPool *pool, const Expr *factors, size_t count)
{
    Expr sum = NUM(0), product = NUM(1);
    for (size_t k = 0; k < count; k++) {
        product = MUL(product, factors[k]);
        if ((k + 1) % MOST_MULTIPLIED == 0 || k + 1 == count) {
            sum = ADD(sum, LOG(product));
            product = NUM(1);
        }
    }
    return sum;
}

Expr form_log_det(ExprPool *pool, const Expr *a, size_t n)
{
    Expr factored[PACKED], sum = NUM(0);
    factor_ldl(pool, factored, a, n);
    for (size_t k = 0; k < n; k++)
        sum = SUB(sum, LOG(factored[linalg_packed(k) + k]));
    return sum;
}

void form_cholesky(ExprPool *pool, Expr *packed, size_t n)
{
    for (size_t k = 0; k < n; k++) {
        Expr *row = packed + linalg_packed(k);
        for (size_t j = 0; j <= k; j++) {
            const Expr *above = packed + linalg_packed(j);
            for (size_t i = 0; i < j; i++)
                row[j] = SUB(row[j], MUL(row[i], above[i]));
            row[j] = j < k ? MUL(row[j], above[j]) : DIV(NUM(1), SQRT(row[j]));
        }
    }
}
