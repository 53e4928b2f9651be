#include "tests/support/program.h"

#include <criterion/criterion.h>

static const char *whole_manual(Desk *desk)
{
    desk_copy(desk, "docs", "docs");
    g_auto(GStrv) pages = g_strsplit(desk_list(desk, "docs"), " ", -1);
    const char *manual = "";
    for (char **page = pages; *page; page++)
        if (g_str_has_suffix(*page, ".md"))
            manual = arena_printf(desk->arena, "%s%s", manual,
                                  desk_read(desk, arena_printf(desk->arena, "docs/%s", *page)));
    return manual;
}

Test(cli_usage, every_command_in_the_overview_has_help_and_a_place_in_the_manual)
{
    g_autoptr(Desk) desk = desk_new();
    const char *manual = whole_manual(desk);
    g_auto(GStrv) lines = g_strsplit(desk_run(desk, 0, "--help").out, "\n", -1);
    size_t commands = 0;
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "  "))
            continue;
        const char *name = arena_printf(desk->arena, "%.*s", (int)strcspn(*line + 2, " "), *line + 2);
        const char *help = desk_run(desk, 0, arena_printf(desk->arena, "%s --help", name)).out;
        expect_contains(help, arena_printf(desk->arena, "Usage: bcpc %s ", name));
        for (const char *option = help; (option = strstr(option, "\n  --"));) {
            option += 3;
            cr_expect(strstr(manual, arena_printf(desk->arena, "%.*s", (int)strcspn(option, " "), option)),
                      "the manual lacks %.20s", option);
        }
        commands++;
    }
    cr_expect_geq(commands, 7);
    cr_expect(g_regex_match_simple("^bcpc \\d+\\.\\d+\\.\\d+\n$", desk_run(desk, 0, "--version").out, 0, 0));
}

Test(cli_usage, wrong_usage_is_status_2_and_writes_nothing)
{
    static const char *const cases[][2] = {
        {"", "Usage:"},
        {"sumary a", "did you mean summary?"},
        {"fit", "fit needs MODEL"},
        {DESK_FIT "--chian 2", "fit has no option --chian"},
        {DESK_FIT "-chains 2", "did you mean --chains?"},
        {DESK_FIT "--iter", "--iter needs a value"},
        {DESK_FIT "--out --overwrite", "--out needs a value"},
        {DESK_FIT "--iter -5", "whole number"},
        {DESK_FIT "--iter 10.5", "whole number"},
        {DESK_FIT "--chains 0", "from 1 to"},
        {DESK_FIT "--iter 5 --thin 10", "would keep no draw"},
        {DESK_FIT "--ess nan", "--ess takes a number"},
        {DESK_FIT "--max-time soon", "30m"},
        {DESK_FIT "--overwrite=no", "takes no value"},
        {DESK_FIT "--where 'y > 1' --where 'y < 3'", "more than once"},
        {DESK_FIT "--set t = 1", "needs quotes"},
        {DESK_FIT "--without collapse,speed", "collapse, blocks, batches, conjugacy"},
        {DESK_FIT "--format xml", "table, csv, json, markdown"},
        {DESK_FIT "--inits a --inits b", "2 --inits files for 4 chains"},
        {"export a --coda b --format csv", "--coda writes files of its own"},
        {"explain model.bcp --show all", "ast, graph, plan, kernels, llvm"},
    };
    g_autoptr(Desk) desk = desk_new();
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++) {
        Outcome outcome = desk_run(desk, 2, cases[k][0]);
        expect_contains(outcome.err, cases[k][1]);
        cr_expect_str_empty(outcome.out);
    }
    cr_expect_str_eq(desk_list(desk, "."), "data.csv model.bcp");
}

Test(cli_usage, a_fault_is_status_1_and_writes_nothing)
{
    static const char *const cases[][2] = {
        {"fit absent.bcp", "absent.bcp is neither a file"},
        {"fit broken_stik", "broken_stick"},
        {"fit broken_stick.bcp", "nearest shipped name is broken_stick"},
        {"fit model.bcp --data absent.csv --out a", "absent.csv"},
        {"fit bad.bcp --data data.csv --out a", "bad.bcp:2:"},
        {DESK_FIT "--monitor sigam --out a", "sigma"},
        {DESK_FIT "--prior absent --out a", "absent is neither a file"},
        {DESK_FIT "--inits inits.R --out a", "tau"},
        {DESK_FIT "--out data.csv/a", "cannot create data.csv/a"},
        {"check bad.bcp", "bad.bcp:2:"},
        {"check model.bcp --data data.csv --inits inits.R", "tau"},
        {"summary a", "there is no run folder a"},
        {"resume .", "not a run folder"},
        {"models nothing", "bcpc models"},
    };
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "bad.bcp", "model {\n  y ~ dnorm(0, 1))\n}\n");
    desk_write(desk, "inits.R", "tau <- -2\n");
    for (size_t k = 0; k < G_N_ELEMENTS(cases); k++)
        expect_contains(desk_run(desk, 1, cases[k][0]).err, cases[k][1]);
    cr_expect_str_eq(desk_list(desk, "."), "bad.bcp data.csv inits.R model.bcp");
}

Test(cli_usage, check_and_explain_need_no_run)
{
    g_autoptr(Desk) desk = desk_new();
    expect_contains(desk_run(desk, 0, "check model.bcp").out, "Give --data");
    expect_contains(desk_run(desk, 0, "check model.bcp --data data.csv").out, "observed: 12. Unknown: 20.");
    expect_contains(desk_run(desk, 0, "explain model.bcp --show ast").out, "tau ~ dgamma(2, 2)");
    expect_contains(desk_run(desk, 0, "explain model.bcp --data data.csv --show graph").out, "level[1]");
    expect_contains(desk_run(desk, 0, "explain model.bcp --data data.csv --show plan").out, "tau");
    expect_contains(desk_run(desk, 0, "explain model.bcp --data data.csv").out, "tau");
    cr_expect_str_eq(desk_list(desk, "."), "data.csv model.bcp");
}

Test(cli_usage, shipped_files_are_found_by_name)
{
    g_autoptr(Desk) desk = desk_new();
    expect_contains(desk_run(desk, 0, "models --format csv").out, "\npriors/scenario1,");
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents("models/broken_stick.bcp", &text, NULL, NULL));
    cr_expect_str_eq(desk_run(desk, 0, "models broken_stick").out, text);
    desk_write(desk, "cohort.csv", desk_run(desk, 0, "models cohort.csv").out);
    expect_contains(
        desk_run(desk, 0, "explain broken_stick --data cohort.csv --prior scenario1 --show ast").out,
        "dnorm(65");
}

Test(cli_usage, a_copy_of_the_program_alone_has_the_shipped_files)
{
    g_autoptr(Desk) desk = desk_new();
    desk_copy(desk, desk->program, "prefix/bin/bcpc");
    desk->program = desk_path(desk, "prefix/bin/bcpc");
    expect_contains(desk_run(desk, 0, "models --format csv").out, "\npriors/scenario1,");
}
