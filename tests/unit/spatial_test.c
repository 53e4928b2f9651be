/* Normals with sparse precisions, against their densities as they are usually written. */
#include "runtime/math/linalg.h"
#include "runtime/math/sparse.h"
#include "tests/support/model.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <math.h>

/* A triangle with a tail, a pair, and an area with no neighbour. */
#define MAP                                                                                                  \
    "adj <- c(2, 3, 1, 3, 1, 2, 4, 3, 6, 5); num <- c(2, 2, 3, 1, 1, 1, 0); w <- c(1, 2, 1, 3, 2, 3, 4, 4, " \
    "5, 5)\n"
#define SEEN "tau ~ dflat(); for (i in 1:length(x)) { y[i] ~ dloglik(x[i] - x[i]) }"

static const Model *model_of(const char *statements, const char *data)
{
    return test_model(
        (TestModel){.model = arena_printf(test_arena(), "model { %s; " SEEN " }", statements), .data = data});
}

static double density_at(const Model *model, const char *inits)
{
    return test_log_density(model->graph, test_values(model, inits));
}

Test(spatial, an_intrinsic_one_is_centred_and_has_the_rank_of_its_map)
{
    const Model *model = model_of("x[1:7] ~ car.normal(adj[], w[], num[], tau)", MAP);
    const double *values = test_values(model, "x <- c(1, 2, 4, 7, 3, 1, 9); tau <- 2");
    static const double centred[] = {-2, -1, 1, 4, 0, -2, 0};
    for (size_t k = 0; k < G_N_ELEMENTS(centred); k++)
        cr_expect_float_eq(values[test_slot(model->graph, "x[1]") + k], centred[k], 1e-12);
    /* The two levels that the centring hides each add a half to the power of tau. */
    double at_rest = density_at(model, "x <- c(0, 0, 0, 0, 0, 0, 0); tau <- 1");
    cr_expect_float_eq(density_at(model, "x <- c(0, 0, 0, 0, 0, 0, 0); tau <- 3") - at_rest,
                       (4 + 2) * log(3) / 2, 1e-12);
    cr_expect_float_eq(density_at(model, "x <- c(0, 0, 0, 0, 8, 6, 0); tau <- 1") - at_rest, -5 * 4 / 2.0,
                       1e-12);
    /* The hidden level is that of one area, so shifts find what the differences alone cost. */
    double best = -INFINITY;
    static const int shape[] = {1, 2, 4, 7};
    for (size_t k = 0; k < 4; k++)
        best = fmax(best,
                    density_at(model, arena_printf(test_arena(), "x <- c(%d, %d, %d, %d, 0, 0, 0); tau <- 1",
                                                   1 - shape[k], 2 - shape[k], 4 - shape[k], 7 - shape[k])));
    cr_expect_float_eq(best - at_rest, -(1 * 1 + 2 * 9 + 3 * 4 + 4 * 9) / 2.0, 1e-12);
}

Test(spatial, negative_weights_give_a_walk_of_second_order)
{
    const Model *model =
        model_of("x[1:5] ~ car.normal(adj, w, num, tau)",
                 "adj <- c(2, 3, 1, 3, 4, 1, 2, 4, 5, 2, 3, 5, 3, 4); num <- c(2, 3, 4, 3, 2)\n"
                 "w <- c(2, -1, 2, 4, -1, -1, 4, 4, -1, -1, 4, 2, -1, 2)");
    double at_rest = density_at(model, "x <- c(0, 0, 0, 0, 0); tau <- 1"), best = -INFINITY;
    for (int k = 0; k < 5; k++)
        best = fmax(best, density_at(model, arena_printf(test_arena(), "x <- c(%d, %d, %d, %d, %d); tau <- 1",
                                                         -k, 1 - k, 2 - k, 3 - k, 4 - k)));
    cr_expect_float_eq(best, at_rest, 1e-9);
    cr_expect_float_eq(density_at(model, "x <- c(0, 0, 0, 0, 0); tau <- 3") - at_rest, (3 + 1) * log(3) / 2,
                       1e-9);
}

#define LINE "for (i in 1:20) { M[i] <- i; m[i] <- sqrt(i); num[i] <- (i > 1) + (i < 20) }; g ~ dflat()\n"
#define LINE_LISTS                                                                                           \
    "for (i in 1:19) { adj[2 * i - 1] <- i + 1; adj[2 * i] <- i; C[2 * i - 1] <- M[i] / 30; C[2 * i] <- "    \
    "M[i + 1] / 30 }\n"
#define LINE_MATRIX                                                                                          \
    "for (i in 1:20) { for (j in 1:20) { Q[i, j] <- tau * ((i == j) / M[i] - g * (abs(i - j) == 1) / 30) } " \
    "}\n"
#define AT(gamma)                                                                                            \
    "x <- c(1, 3, 2, 5, 4, 0, 1, 3, 2, 5, 4, 0, 1, 3, 2, 5, 4, 0, 1, 2); tau <- 0.7; g <- " gamma

Test(spatial, a_proper_one_and_a_sparse_dmnorm_have_the_dense_density)
{
    const Model *dense =
                    model_of(LINE LINE_MATRIX
                             "for (i in 1:20) { x[i] ~ dflat() }; z ~ dloglik(logdensity.mnorm(x, m, Q))",
                             NULL),
                *sparse = model_of(LINE LINE_MATRIX "x[1:20] ~ dmnorm(m, Q)", NULL),
                *proper = model_of(
                    LINE LINE_LISTS
                    "x[1:20] ~ car.proper(m, C, adj, num, M, tau, g); top <- max.bound(C, adj, num, M)",
                    NULL);
    cr_expect_eq(graph_slot_shape(sparse->graph, test_slot(sparse->graph, "x[1]"))->size, 1);
    cr_expect_float_eq(density_at(sparse, AT("0.8")), density_at(dense, AT("0.8")), 1e-10);
    cr_expect_float_eq(density_at(proper, AT("0.8")), density_at(dense, AT("0.8")), 1e-10);
    double top = proper->graph->values[test_slot(proper->graph, "top")];
    for (int side = -1; side <= 1; side += 2) {
        const char *inits = arena_printf(test_arena(), AT("%.17g"), top * (1 + side * 1e-6));
        cr_expect_eq(isnan(density_at(dense, inits)) != 0, side > 0);
        cr_expect_eq(isnan(density_at(proper, inits)) != 0, side > 0);
    }
}

Test(spatial, faults_in_the_lists_are_named)
{
    static const char *const cases[][2] = {
        {"adj <- c(2, 1, 3, 1); num <- c(1, 2, 1); w <- c(1, 1, 1, 1)",
         "area 2 has the neighbour 3, but area 3 lacks 2"},
        {"adj <- c(2, 1, 3, 2); num <- c(1, 2, 1); w <- c(1, 0.5, 0.5, 1)",
         "from area 1 to 2 it is 1, and back 0.5"},
        {"adj <- c(2, 1, 3, 2, 0); num <- c(1, 2, 1); w <- c(1, 1, 1, 1)",
         "which makes 4, but adj is a vector of 5"},
        {"adj <- c(1, 0, 2, 1); num <- c(1, 2, 1); w <- c(1, 1, 1, 1)", "value 2 of adj is 0"},
        {"adj <- c(2, 1, 2, 2); num <- c(1, 2, 1); w <- c(1, 1, 1, 1)", "area 2 has itself"},
        {"adj <- c(2, 1, 1, 2); num <- c(1, 2, 1); w <- c(1, 1, 1, 1)", "area 2 has area 1 twice"},
        {"adj <- c(2, 1, 3, 2); num <- c(1, 2, 1); w <- c(1, 1, 0, 0)", "cut some areas off"},
        {"adj <- c(2, 1, 3, 2); num <- c(1, 2, 1); w <- c(1, 1, -3, -3)", "no distribution"},
        {"adj <- c(2, 1); num <- c(1, 1); w <- c(1, 1)", "each of the 3 on the left"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        const char *messages = NULL;
        cr_expect_null(
            test_compile((TestModel){.model = "model { x[1:3] ~ car.normal(adj, w, num, tau); " SEEN " }",
                                     .data = cases[k][0]},
                         &messages));
        expect_contains(messages, cases[k][1]);
    }
}

/* Bands of these widths have a sparse factor, and a dense one. */
Test(sparse, a_factor_and_its_update_are_the_dense_ones)
{
    enum { N = 61 };
    for (uint32_t width = 3; width <= N; width += N - 3) {
        Rng rng = rng_stream(width, STREAM_DATA, 0, 0);
        uint32_t starts[N + 1] = {0}, members[N * N];
        for (uint32_t set = 0; set < N; set++, starts[set] = set * width)
            for (uint32_t k = 0; k < width; k++)
                members[set * width + k] = (set + k) % N;
        const SparsePattern *pattern = sparse_analyse(test_arena(), N, starts, members, N, 1);
        cr_expect_eq(pattern->is_dense, width == N);
        double *entries = ARENA_NEW(test_arena(), double, sparse_entry_count(pattern)),
               *factor = ARENA_NEW(test_arena(), double, sparse_factor_length(pattern));
        double dense[N * N] = {0}, a[N], x[N], y[N] = {0};
        for (int k = 0; k < 2 * N; k++)
            (k < N ? a : x)[k % N] = rng_normal(&rng);
        for (int column = 0, at = 0; column < N; column++)
            for (; at < pattern->starts[column + 1]; at++)
                dense[column + N * pattern->rows[at]] = dense[pattern->rows[at] + N * column] = entries[at] =
                    rng_uniform(&rng) + N * (pattern->rows[at] == column);
        for (int k = 0; k < N * N; k++)
            y[k % N] += (dense[k] += a[k % N] * a[k / N]) * x[k / N];
        double log_root = sparse_factorise(pattern, entries, factor);
        log_root += sparse_update(pattern, factor, a);
        cr_expect_float_eq(2 * log_root, linalg_log_det(dense, N), 1e-9);
        sparse_solve_lower(pattern, factor, y);
        sparse_solve_upper(pattern, factor, memcpy(a, y, sizeof a));
        for (int k = 0; k < N; k++)
            cr_expect_float_eq(a[k], x[k], 1e-10);
        sparse_times_upper(pattern, factor, x);
        for (int k = 0; k < N; k++)
            cr_expect_float_eq(x[k], y[k], 1e-10);
    }
}
