#include "runtime/base/hash.h"
#include "runtime/math/rng.h"
#include "sample/summarise.h"
#include "store/draws_file.h"

#include <criterion/criterion.h>
#include <math.h>

enum { CHAINS = 3 };

static double value_at(uint32_t chain, uint64_t iteration, size_t column)
{
    return chain * 1e12 + (double)iteration * 1e4 + (double)column;
}

static Draws *numbered_draws(size_t width, uint64_t rows, bool spill)
{
    Draws *draws = draws_new(CHAINS, width, 2);
    if (spill)
        draws_spill_to_temporary(draws, CHAINS * width * sizeof(double) * 7);
    for (uint32_t c = 0; c < CHAINS; c++)
        for (uint64_t row = 0; row < rows; row++) {
            double *values = draws_add(draws, c);
            for (size_t k = 0; k < width; k++)
                values[k] = value_at(c, 2 * (row + 1), k);
        }
    return draws;
}

static void expect_numbered(const Draws *draws, Indices columns, uint64_t rows, Diags *diags)
{
    DrawsCursor cursor = draws_cursor(draws, columns);
    uint64_t visited = 0;
    bool right = true;
    for (; draws_next(&cursor, diags); visited++) {
        right &= cursor.chain == visited / rows && cursor.row == visited % rows;
        for (size_t k = 0; k < columns.count; k++)
            right &= cursor.values[k] ==
                     value_at(cursor.chain, (cursor.row + 1) * draws->stride, columns.first + k);
    }
    cr_assert(draws_cursor_end(&cursor) && right, "width %zu, %zu columns", draws->width, columns.count);
    cr_assert_eq(visited, CHAINS * rows);
}

Test(draws, any_block_reads_back_from_memory_or_disk)
{
    static const struct {
        size_t width, rows;
    } sizes[] = {{0, 20}, {1, 1}, {3, 0}, {3, 30001}, {700, 101}};
    Diags *diags = diags_new();
    for (size_t k = 0; k < 2 * G_N_ELEMENTS(sizes); k++) {
        size_t width = sizes[k / 2].width, rows = sizes[k / 2].rows;
        Draws *draws = numbered_draws(width, rows, k % 2);
        expect_numbered(draws, (Indices){0, width}, rows, diags);
        expect_numbered(draws, (Indices){width / 2, width / 3}, rows, diags);
        expect_numbered(draws, (Indices){width / 2, MIN(1, width)}, rows, diags);
        Draws *thinned = draws_thinned(draws, 8, NULL, diags);
        expect_numbered(thinned, (Indices){0, width}, rows / 4, diags);
        draws_free(thinned);
        draws_free(draws);
    }
    diags_free(diags);
}

Test(draws, memory_stays_flat_once_they_spill)
{
    Draws *draws = numbered_draws(5, 10000, true);
    cr_expect_eq(draws->chain[0].capacity, 7);
    cr_expect_eq(draws_rows(draws), 10000);
    draws_free(draws);
}

Test(draws, a_failed_write_is_reported)
{
    Diags *diags = diags_new();
    Draws *draws = numbered_draws(2, 5, false);
    Directory here = {.path = ".", .handle = OS_HERE};
    draws_spill_to(draws, &here, "Makefile/draws", 1000);
    cr_expect(!draws_flush(draws, diags));
    g_autofree char *said = diags_take_text(diags);
    cr_expect(strstr(said, "cannot write ./Makefile/draws-"), "%s", said);
    draws_free(draws);
    diags_free(diags);
}

static Draws *normal_draws(size_t width, uint64_t rows)
{
    Draws *draws = draws_new(CHAINS, width, 1);
    draws_spill_to_temporary(draws, 1 << 20);
    Rng rng = rng_stream(1, STREAM_DATA, 0, 0);
    for (uint32_t c = 0; c < CHAINS; c++)
        for (uint64_t row = 0; row < rows; row++) {
            double *values = draws_add(draws, c);
            for (size_t k = 0; k < width; k++)
                values[k] = 1e9 * (double)k + rng_normal(&rng);
        }
    return draws;
}

static Statistics plain_statistics(const Draws *draws, size_t column, Diags *diags)
{
    uint64_t rows = draws_rows(draws);
    double *values = g_new(double, CHAINS *rows);
    for (uint32_t c = 0; c < CHAINS; c++)
        cr_assert(draws_read(draws, c, (Indices){0, rows}, (Indices){column, 1}, values + c * rows, diags));
    Diagnoser *diagnoser = diagnoser_new(CHAINS, rows);
    Statistics statistics = diagnose(diagnoser, values);
    diagnoser_free(diagnoser);
    g_free(values);
    return statistics;
}

Test(draws, summaries_are_the_same_in_batches_and_on_threads)
{
    enum { COLUMNS = 750 };
    Diags *diags = diags_new();
    Draws *draws = normal_draws(COLUMNS, 1000);
    Statistics all[COLUMNS];
    cr_assert(summarise_draws(draws, (Indices){0, COLUMNS}, (Summarising){USUAL_LEVEL, 3, NULL}, all, diags));
    for (size_t column = 0; column < COLUMNS; column += 107) {
        Statistics plain = plain_statistics(draws, column, diags);
        cr_expect_arr_eq(&all[column], &plain, sizeof plain);
    }
    draws_free(draws);
    diags_free(diags);
}

Test(draws, a_very_long_run_keeps_its_exact_mean_and_sd)
{
    Diags *diags = diags_new();
    Draws *draws = normal_draws(2, SUMMARISE_MAX_DRAWS / CHAINS + 1001);
    Statistics bounded, plain = plain_statistics(draws, 1, diags);
    cr_assert(summarise_draws(draws, (Indices){1, 1}, (Summarising){USUAL_LEVEL, 1, NULL}, &bounded, diags));
    cr_expect_float_eq(bounded.mean, plain.mean, 3e-7);
    cr_expect_float_eq(bounded.sd, plain.sd, 1e-10);
    cr_expect_float_eq(bounded.upper, plain.upper, 0.02);
    cr_expect_float_eq(bounded.ess_bulk / plain.ess_bulk, 0.5, 0.02);
    draws_free(draws);
    diags_free(diags);
}

Test(draws, the_checksum_is_that_of_format_1)
{
    cr_expect_eq(hash_bytes(HASH_START, "change point", 12), UINT64_C(0xf7de5285acba2b09));
    cr_expect_eq(hash_bytes(hash_bytes(HASH_START, "change p", 8), "oint", 4), UINT64_C(0xf7de5285acba2b09));
}
