#include "tools/study/study_table.h"

#include <math.h>

#define P_STEP 0.001

static void add_names(Table *table, const StudyResults *results, const StudyRow *row)
{
    table_add_text(table, results->folder->labels[row->model]);
    table_add_text(table, row->parameter);
}

/* A model whose every fit failed has no parameters, but must still be seen. */
static void add_failed_models(Table *table, const StudyResults *results)
{
    for (size_t m = 0; m < results->folder->model_count; m++) {
        if (results->tallies[m][OUTCOME_FAILED].count < results->replications)
            continue;
        table_add_text(table, results->folder->labels[m]);
        const double counts[] = {0, 0, (double)results->replications, NAN, NAN, NAN};
        for (size_t k = 1; k < table->width - G_N_ELEMENTS(counts); k++)
            table_add_number(table, NAN, 0);
        table_add_numbers(table, counts, G_N_ELEMENTS(counts), 0);
    }
}

Table *study_table(Arena *arena, const StudyResults *results)
{
    static const char *const headings[] = {STUDY_TABLE_HEADINGS, NULL};
    Table *table = table_new(arena, headings);
    for (size_t k = 0; k < results->row_count; k++) {
        const StudyRow *row = &results->rows[k];
        const OutcomeTally *tallies = results->tallies[row->model];
        add_names(table, results, row);
        TABLE_ADD_NUMBERS(table, 0, row->truth, row->mean.value, row->mse.value, row->mean_se.value,
                          row->empirical_se.value, row->coverage.value, row->bias.value);
        TABLE_ADD_NUMBERS(table, 0, row->mean.error, row->bias.error, row->mse.error, row->mean_se.error,
                          row->empirical_se.error, row->coverage.error);
        TABLE_ADD_NUMBERS(table, 0, (double)row->fits, (double)tallies[OUTCOME_NOT_CONVERGED].count,
                          (double)tallies[OUTCOME_FAILED].count, row->rank_p, row->power.value,
                          row->power.error);
    }
    add_failed_models(table, results);
    return table;
}

/* As "16.48 (0.04)": down to the error's first digit. */
static const char *measure_text(Arena *arena, Measure measure)
{
    enum { MOST_DECIMALS = 6 };
    if (isnan(measure.value))
        return "NA";
    if (!(measure.error > 0 && isfinite(measure.error)))
        return arena_printf(arena, "%.4g", measure.value);
    int decimals = -(int)floor(log10(measure.error));
    if (decimals > MOST_DECIMALS || decimals < -MOST_DECIMALS)
        return arena_printf(arena, "%.4g (%.1g)", measure.value, measure.error);
    decimals = MAX(0, decimals);
    return arena_printf(arena, "%.*f (%.*f)", decimals, measure.value, decimals, measure.error);
}

static bool has_ranks(const StudyResults *results)
{
    for (size_t k = 0; k < results->row_count; k++)
        if (results->rows[k].ranked > 0)
            return true;
    return false;
}

Table *study_brief_table(Arena *arena, const StudyResults *results)
{
    bool ranked = has_ranks(results);
    const char *const headings[] = {"model",
                                    "parameter",
                                    "truth",
                                    "mean",
                                    "bias",
                                    "mse",
                                    "mean_se",
                                    "empirical_se",
                                    "coverage",
                                    "power",
                                    ranked ? "rank_p" : NULL,
                                    NULL};
    Table *table = table_new(arena, arena_copy(arena, headings, G_N_ELEMENTS(headings), sizeof *headings));
    for (size_t r = 0; r < results->row_count; r++) {
        const StudyRow *row = &results->rows[r];
        const Measure measures[] = {row->mean,         row->bias,     row->mse,  row->mean_se,
                                    row->empirical_se, row->coverage, row->power};
        add_names(table, results, row);
        table_add_number(table, row->truth, 0);
        for (size_t k = 0; k < G_N_ELEMENTS(measures); k++)
            table_add_text(table, measure_text(arena, measures[k]));
        if (ranked)
            table_add_number(table, row->rank_p, P_STEP);
    }
    return table;
}

static Table *ranks_table(Arena *arena, const StudyResults *results)
{
    static const char *const headings[] = {STUDY_RANKS_HEADINGS, NULL};
    Table *table = table_new(arena, headings);
    for (size_t k = 0; k < results->row_count; k++) {
        const StudyRow *row = &results->rows[k];
        for (size_t bin = 0; row->ranked > 0 && bin < STUDY_RANK_BINS; bin++) {
            add_names(table, results, row);
            TABLE_ADD_NUMBERS(table, 0, (double)bin + 1, (double)row->rank_counts[bin]);
        }
    }
    return table;
}

static void add_estimates(Table *table, const char *label, uint64_t number, const ModelOutcome *outcome)
{
    const Estimate none = {"NA", NAN, NAN, NAN, NAN, NAN, NAN};
    for (size_t k = 0; k < MAX(1, outcome->count); k++) {
        const Estimate *estimate = outcome->count > 0 ? &outcome->estimates[k] : &none;
        table_add_number(table, (double)number, 1);
        table_add_text(table, label);
        table_add_text(table, outcome_status_names[outcome->status]);
        table_add_number(table, (double)outcome->iterations, 1);
        table_add_text(table, estimate->name);
        TABLE_ADD_NUMBERS(table, 0, estimate->truth, estimate->mean, estimate->sd, estimate->lower,
                          estimate->upper, estimate->rank);
    }
}

static Table *estimates_table(Arena *arena, const StudyFolder *folder)
{
    static const char *const headings[] = {"replication", "model", "status", "iterations",
                                           "parameter",   "truth", "mean",   "sd",
                                           "q2.5",        "q97.5", "rank",   NULL};
    Table *table = table_at_level(arena, headings, folder->level);
    for (uint64_t number = 1; number <= folder->part.replications; number++)
        for (size_t m = 0; folder->by_number[number] && m < folder->model_count; m++)
            add_estimates(table, folder->labels[m], number, &folder->by_number[number]->outcomes[m]);
    return table;
}

static bool write_table(const StudyFolder *folder, const char *name, const Table *table, Diags *diags)
{
    Output output;
    if (!directory_output(folder->directory, name, &output, diags))
        return false;
    output.durable = true;
    table_print(table, FORMAT_CSV, output.stream);
    return output_close(&output, true, diags);
}

bool study_write_tables(const StudyResults *results, Diags *diags)
{
    Arena *arena = arena_new();
    const StudyFolder *folder = results->folder;
    bool written =
        study_folder_sync(folder, diags) &&
        write_table(folder, STUDY_ESTIMATES, estimates_table(arena, folder), diags) &&
        (!has_ranks(results) || write_table(folder, STUDY_RANKS, ranks_table(arena, results), diags)) &&
        write_table(folder, STUDY_TABLE, study_table(arena, results), diags) &&
        study_folder_sync(folder, diags);
    arena_free(arena);
    return written;
}
