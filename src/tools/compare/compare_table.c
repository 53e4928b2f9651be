#include "tools/compare/compare.h"

#include <math.h>
#include <stddef.h>

static const struct {
    const char *heading;
    size_t offset;
    double step;
    bool narrow;
} columns[] = {
#define COLUMN(name, step, narrow)                                                                           \
    {                                                                                                        \
#name, offsetof(RunScore, name), step, narrow                                                        \
    }
    COLUMN(dic, 0.1, true),
    COLUMN(p_d, 0.1, true),
    COLUMN(lpml, 0.1, true),
    COLUMN(waic, 0.1, true),
    COLUMN(elpd_loo, 0.1, true),
    COLUMN(se_elpd_loo, 0.1, true),
    COLUMN(log_psbf, 0.1, true),
    COLUMN(log_pobf, 0.1, true),
    COLUMN(elpd_diff, 0.1, true),
    COLUMN(se_diff, 0.1, true),
    COLUMN(dic_v, 0.1, false),
    COLUMN(p_v, 0.1, true),
    COLUMN(se_waic, 0.1, false),
    COLUMN(p_waic, 0.1, false),
    COLUMN(p_loo, 0.1, false),
    COLUMN(mcse_elpd_loo, 0.01, false),
    COLUMN(log_mean_likelihood, 0.1, false),
#undef COLUMN
};

static double largest_k(const Comparison *comparison, const RunScore *run)
{
    double largest = NAN;
    for (size_t k = 0; k < comparison->case_count; k++)
        if (run->cases[k].kind != ESTIMATE_REFITTED)
            largest = fmax(largest, run->cases[k].pareto_k);
    return largest;
}

Table *compare_table(Arena *arena, const Comparison *comparison, bool wide)
{
    const char **headings = ARENA_NEW(arena, const char *, G_N_ELEMENTS(columns) + 4), **next = headings;
    *next++ = "run";
    for (size_t c = 0; c < G_N_ELEMENTS(columns); c++)
        if (wide || columns[c].narrow)
            *next++ = columns[c].heading;
    *next++ = "max_k";
    *next = "rank";
    Table *table = table_new(arena, headings);
    for (const RunScore *run = comparison->runs; run < comparison->runs + comparison->run_count; run++) {
        table_add_text(table, run->run);
        for (size_t c = 0; c < G_N_ELEMENTS(columns); c++)
            if (wide || columns[c].narrow)
                table_add_number(table, G_STRUCT_MEMBER(double, run, columns[c].offset), columns[c].step);
        table_add_number(table, largest_k(comparison, run), 0.01);
        table_add_number(table, run->rank ? (double)run->rank : NAN, 1);
    }
    return table;
}

Table *compare_case_table(Arena *arena, const Comparison *comparison)
{
    static const char *const headings[] = {"run",    "case", "log_cpo",  "elpd_loo",          "lppd",
                                           "p_waic", "mcse", "pareto_k", "integration_error", "estimate",
                                           NULL};
    static const char *const kinds[] = {"weighted", "integrated", "refitted", "withheld"};
    Table *table = table_new(arena, headings);
    for (const RunScore *run = comparison->runs; run < comparison->runs + comparison->run_count; run++) {
        for (const CaseScore *one = run->cases; one < run->cases + comparison->case_count; one++) {
            table_add_text(table, run->run);
            table_add_text(table, one->name);
            TABLE_ADD_NUMBERS(table, 0.001, one->log_cpo, one->elpd_loo, one->lppd, one->p_waic, one->mcse,
                              one->pareto_k, one->integration_error);
            table_add_text(table, kinds[one->kind]);
        }
    }
    return table;
}

const char *compare_conclusion(Arena *arena, const Comparison *comparison)
{
    const double least_clear = 4; /* below this, the standard error of a difference is unreliable */
    const RunScore *best = NULL, *next = NULL;
    for (const RunScore *run = comparison->runs; run < comparison->runs + comparison->run_count; run++) {
        best = run->rank == 1 ? run : best;
        next = run->rank == 2 ? run : next;
    }
    if (!best || !next)
        return NULL;
    double lead = -next->elpd_diff;
    const char *clarity =
        isnan(next->se_diff)
            ? ", but the standard error of that is not known"
            : arena_printf(arena, " (standard error %.1f), %s", next->se_diff,
                           lead > fmax(least_clear, 2 * next->se_diff) ? "which is clear"
                                                                       : "too little to tell them apart");
    return arena_printf(arena, "%s predicts a new %s best. It leads %s by %.1f in elpd_loo%s.", best->run,
                        comparison->by ? "subject" : "observation", next->run, fabs(lead), clarity);
}
