#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <string.h>

#define SHORT_FIT DESK_FIT "--warmup 50 --iter 50 --threads 1 "

/* Runs a bash script, to which the program is $1. */
static Outcome run_script(Desk *desk, int status, const char *script)
{
    const char *program = desk->program;
    desk_write(desk, "script", script);
    desk->program = "/bin/bash";
    Outcome outcome = desk_run(desk, status, arena_printf(desk->arena, "script '%s'", program));
    desk->program = program;
    return outcome;
}

static void install(Desk *desk)
{
    desk_copy(desk, desk->program, "prefix/bin/bcpc");
    desk_copy(desk, "models", "prefix/share/bcpc/models");
    desk->program = desk_path(desk, "prefix/bin/bcpc");
}

Test(install, a_prefix_anywhere_has_its_models)
{
    g_autoptr(Desk) desk = desk_new();
    install(desk);
    expect_contains(desk_run(desk, 0, "check coal_mining --data prefix/share/bcpc/models/data/coal.csv").out,
                    "no faults");
}

Test(install, a_broken_plug_in_leaves_the_interpreter_and_says_so)
{
    g_autoptr(Desk) desk = desk_new();
    install(desk);
    desk_write(desk, "prefix/lib/bcpc/bcpc-jit.so", "not a library");
    Outcome outcome = desk_run(desk, 0, SHORT_FIT "--engine jit --out a");
    expect_contains(outcome.err, "the interpreter runs instead");
    expect_contains(outcome.err, "lib/bcpc/bcpc-jit.so");
    desk_run(desk, 0, SHORT_FIT "--engine interp --out b");
    cr_expect_str_eq(desk_read(desk, "a/draws.csv"), desk_read(desk, "b/draws.csv"));
}

Test(install, the_man_page_has_commands_and_options)
{
    g_autoptr(Desk) desk = desk_new();
    const char *page = desk_run(desk, 0, "--man").out;
    expect_contains(page, ".SS bcpc resume RUN\n");
    expect_contains(page, "\\fB\\-\\-max\\-time\\fR \\fITIME\\fR\n");
    cr_expect_null(strstr(page, "\n'"), "roff would take this line for a request");
}

Test(install, bash_completes_commands_options_and_names)
{
    g_autoptr(Desk) desk = desk_new();
    Outcome outcome =
        run_script(desk, 0,
                   "source <(\"$1\" --completion)\n"
                   "try() {\n"
                   "  COMP_WORDS=(bcpc \"$@\") COMP_CWORD=$#\n"
                   "  _bcpc bcpc \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"\n"
                   "  echo \"${COMPREPLY[*]}\"\n"
                   "}\n"
                   "try resu; try fit --max-t; try fit brok; try fit model.; try fit --engine ''\n"
                   "try fit --prior variances_f; try fit --data brok; try resume brok\n");
    cr_expect_str_eq(outcome.out,
                     "resume\n--max-time\nbroken_stick\nmodel.bcp\njit interp\nvariances_firm\n\n\n");
}

Test(install, memory_that_runs_out_is_a_message)
{
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("the sanitizer cannot start under a limit on memory");
#endif
    g_autoptr(Desk) desk = desk_new();
    desk_write(desk, "big.bcp", "model { for (i in 1:9e7) { x[i] ~ dnorm(0, 1) } }");
    /* The limit leaves room for an emulator to start. */
    expect_contains(run_script(desk, 1, "ulimit -v 1000000; \"$1\" fit big.bcp --prior-only --threads 1").err,
                    "error: out of memory");
}
