#include "store/audience.h"
#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHORT_FIT DESK_FIT "--iter 200 "
#define STUDY "study run --observe y --fit model.bcp --replications 2 --iter 50 --seed 1 "

static Desk *desk_with_run(mode_t data_mode)
{
    umask(022);
    Desk *desk = desk_new();
    cr_assert_eq(chmod(desk_path(desk, "data.csv"), data_mode), 0);
    desk_run(desk, 0, SHORT_FIT "--out run");
    return desk;
}

static struct stat status_of(Desk *desk, const char *name)
{
    struct stat status;
    cr_assert_eq(stat(desk_path(desk, name), &status), 0, "there is no %s", name);
    return status;
}

/* Of a file, or of a folder and all in it. */
static void expect_modes(Desk *desk, const char *name, mode_t folder_mode)
{
    mode_t mode = status_of(desk, name).st_mode;
    cr_expect_eq(mode & 0777, S_ISDIR(mode) ? folder_mode : folder_mode & 0666, "%s has mode %o", name, mode);
    g_auto(GStrv) names = g_strsplit(desk_list(desk, name), " ", -1);
    for (char **inner = names; *inner; inner++)
        expect_modes(desk, arena_printf(desk->arena, "%s/%s", name, *inner), folder_mode);
}

/* Each command that writes a plain file, and that file. */
static const char *const writers[][2] = {
    {"report run --out a.html", "a.html"},
    {"report run --out b.html --figures figures", "figures/graph.svg"},
    {"graph model.bcp --data data.csv --out a.dot", "a.dot"},
    {"export run --coda c", "cchain3.txt"},
    {"simulate run --observe y --out a.csv", "a.csv"},
    {"compare run --pointwise b.csv", "b.csv"},
    {"compare run --log-lik c.csv", "c.csv"},
    {"sensitivity model.bcp --data data.csv --iter 50 --scenario 'mu ~ dnorm(1, 1)' --figure a.svg", "a.svg"},
    {STUDY "--figure b.svg", "b.svg"},
};

Test(cli_files, nothing_is_replaced_unasked)
{
    g_autoptr(Desk) desk = desk_with_run(0644);
    for (size_t k = 0; k < G_N_ELEMENTS(writers); k++) {
        desk_write(desk, writers[k][1], "mine");
        const char *before = desk_list(desk, ".");
        expect_contains(desk_run(desk, 1, writers[k][0]).err,
                        arena_printf(desk->arena, "%s exists", writers[k][1]));
        cr_expect_str_eq(desk_read(desk, writers[k][1]), "mine");
        cr_expect_str_eq(desk_list(desk, "."), before);
        desk_run(desk, 0, arena_printf(desk->arena, "%s --overwrite", writers[k][0]));
        cr_expect_str_neq(desk_read(desk, writers[k][1]), "mine");
        expect_modes(desk, writers[k][1], 0755);
    }
}

Test(cli_files, no_input_is_ever_replaced)
{
    static const char *const commands[] = {"simulate model.bcp --data data.csv --observe y --out ./data.csv",
                                           "simulate model.bcp --data link.csv --observe y --out data.csv",
                                           "simulate model.bcp --data data.csv --observe y --out model.bcp",
                                           "simulate run --observe y --out run/run.json",
                                           "compare run --pointwise run/draws.csv",
                                           "fit model.bcp --data data.csv --data run/summary.csv --out run",
                                           "study --merge one --out one"};
    g_autoptr(Desk) desk = desk_with_run(0644);
    cr_assert_eq(symlink("data.csv", desk_path(desk, "link.csv")), 0);
    desk_run(desk, 0, STUDY "--out one");
    for (size_t k = 0; k < G_N_ELEMENTS(commands); k++)
        expect_contains(desk_run(desk, 1, arena_printf(desk->arena, "%s --overwrite", commands[k])).err,
                        "is an input of this command");
    expect_contains(desk_run(desk, 1, "simulate run --observe y --out link.csv --overwrite").err, "link");
    expect_contains(desk_run(desk, 1, "compare run --pointwise a.csv --log-lik ./a.csv").err, "same file");
    desk_run(desk, 0, "summary run");
}

Test(cli_files, no_part_of_an_old_result_stays_but_the_users_files_do)
{
    g_autoptr(Desk) desk = desk_with_run(0644);
    desk_run(desk, 0, "export run --coda c");
    desk_run(desk, 0, "report run --figures figures");
    const char *figures = desk_list(desk, "figures");
    g_auto(GStrv) inputs = g_strsplit(desk_list(desk, "run/inputs"), " ", -1);
    const char *own[] = {"run/notes.txt", "run/inputs/notes.txt", "run/state/notes.bin", "a.html.partial",
                         arena_printf(desk->arena, "run/inputs/%s.bak", inputs[0])};
    for (size_t k = 0; k < G_N_ELEMENTS(own); k++)
        desk_write(desk, own[k], "mine");
    desk_run(desk, 0, "resume run --iter 300");
    desk_replace(desk, "data.csv", "1.2", "1.3");
    desk_run(desk, 0, SHORT_FIT "--chains 2 --out run --overwrite");
    cr_expect_eq(g_strv_length(inputs) + 2,
                 count_lines(g_strdelimit((char *)desk_list(desk, "run/inputs"), " ", '\n')) + 1);

    desk_run(desk, 0, "export run --coda c --overwrite");
    cr_expect(desk_read(desk, "cchain2.txt") && !desk_read(desk, "cchain3.txt"));

    /* Two runs' figures have other names than one's. */
    desk_run(desk, 0, SHORT_FIT "--out other");
    desk_run(desk, 0, "report run other --no-compare --out a.html --figures figures --overwrite");
    desk_run(desk, 1, "report run --out b.html --figures figures");
    desk_run(desk, 0, "report run --out b.html --figures figures --overwrite");
    cr_expect_str_eq(desk_list(desk, "figures"), figures);
    desk_copy(desk, desk_path(desk, "figures/graph.svg"), "figures/copy.svg");
    desk_run(desk, 0, "report run --out b.html --figures figures --overwrite");
    cr_expect(desk_read(desk, "figures/copy.svg"));
    for (size_t k = 0; k < G_N_ELEMENTS(own); k++)
        cr_expect(g_strcmp0(desk_read(desk, own[k]), "mine") == 0, "%s is lost", own[k]);
}

Test(cli_files, a_fit_spares_the_run_that_took_its_name)
{
    for (int emptied = 0; emptied <= 1; emptied++) {
        g_autoptr(Desk) desk = desk_new();
        GPid old = desk_start(desk, DESK_FIT "--iter 1e12 --thin 50 --checkpoint 0.001 --out a");
        while (!desk_read(desk, "a/run.json"))
            g_usleep(500);
        if (emptied)
            cr_assert_eq(unlink(desk_path(desk, "a/bcpc.lock")), 0);
        else
            cr_assert_eq(rename(desk_path(desk, "a"), desk_path(desk, "moved")), 0);
        if (emptied)
            expect_contains(desk_wait(desk, old).err, "removed or emptied");
        const char *summary = desk_run(desk, 0, SHORT_FIT "--out a --overwrite --format csv").out;
        if (!emptied) {
            kill(old, SIGINT);
            expect_contains(desk_wait(desk, old).err, "a was moved");
            expect_contains(desk_read(desk, "moved/run.json"), "interrupted");
        }
        cr_expect_str_eq(desk_run(desk, 0, "summary a --format csv").out, summary);
    }
}

Test(cli_files, all_that_comes_from_a_private_file_is_private)
{
    g_autoptr(Desk) desk = desk_with_run(0600);
    for (size_t k = 0; k < G_N_ELEMENTS(writers); k++) {
        desk_run(desk, 0, writers[k][0]);
        expect_modes(desk, writers[k][1], 0700);
    }
    desk_run(desk, 0, "resume run --iter 5000");
    desk_run(desk, 0, "study --merge run-study-1 --out merged");
    desk_run(desk, 0,
             "sensitivity model.bcp --data data.csv --iter 50 --scenario 'mu ~ dnorm(1, 1)' --out s");
    desk_run(desk, 0, "fit model.bcp --data a.csv --iter 50");
    const char *folders[] = {"run", "figures", "run-study-1", "merged", "s", "model-run-1"};
    for (size_t k = 0; k < G_N_ELEMENTS(folders); k++)
        expect_modes(desk, folders[k], 0700);
}

Test(cli_files, a_public_run_that_private_data_replace_is_shut)
{
    g_autoptr(Desk) desk = desk_with_run(0644);
    expect_modes(desk, "run", 0755);
    cr_assert_eq(chmod(desk_path(desk, "data.csv"), 0600), 0);
    desk_run(desk, 0, SHORT_FIT "--out run --overwrite");
    expect_modes(desk, "run", 0700);
}

Test(cli_files, a_shut_folder_makes_its_files_private_elsewhere)
{
    g_autoptr(Desk) desk = desk_with_run(0644);
    desk_copy(desk, desk_path(desk, "data.csv"), "shut/data.csv");
    cr_assert_eq(chmod(desk_path(desk, "shut"), 0700), 0);
    cr_assert_eq(symlink("shut/data.csv", desk_path(desk, "link.csv")), 0);
    desk_run(desk, 0, "fit model.bcp --data link.csv --iter 50 --out outside");
    desk_run(desk, 0, "fit model.bcp --data shut/data.csv --iter 50 --out shut/inside");
    expect_modes(desk, "outside", 0700);
    expect_modes(desk, "shut/inside", 0755);
}

Test(cli_files, paths_may_share_only_the_root, .timeout = 60)
{
    g_autoptr(Desk) desk = desk_new(); /* in a shut folder */
    const char *places[] = {"/result", "/no/such/folder/result"};
    for (size_t k = 0; k < G_N_ELEMENTS(places); k++)
        cr_expect_eq(
            audience_narrowed((Audience){.readers = READERS_ANYONE}, desk_path(desk, "data.csv"), places[k])
                .readers,
            READERS_OWNER);
    cr_expect_eq(audience_narrowed((Audience){.readers = READERS_ANYONE}, "/", desk->folder).readers,
                 READERS_ANYONE);
}

static gid_t another_group(void)
{
    gid_t groups[64];
    for (int k = getgroups(G_N_ELEMENTS(groups), groups); k-- > 0;)
        if (groups[k] != getegid())
            return groups[k];
    if (geteuid() != 0)
        cr_skip_test("this user has only one group");
    return getegid() + 1;
}

Test(cli_files, what_a_group_may_read_goes_to_that_group_alone)
{
    gid_t group = another_group();
    g_autoptr(Desk) desk = desk_with_run(0640);
    int status = chown(desk_path(desk, "data.csv"), (uid_t)-1, group);
    if (status != 0 && errno == EINVAL)
        cr_skip_test("this user namespace has only one group");
    cr_assert_eq(status, 0);
    desk_run(desk, 0, SHORT_FIT "--out run --overwrite");
    desk_run(desk, 0, "report run");
    expect_modes(desk, "run", 0750);
    expect_modes(desk, "report.html", 0750);
    const char *names[] = {"run", "run/inputs", "run/draws.csv", "report.html"};
    for (size_t k = 0; k < G_N_ELEMENTS(names); k++)
        cr_expect_eq(status_of(desk, names[k]).st_gid, group, "%s", names[k]);

    cr_assert_eq(chmod(desk_path(desk, "model.bcp"), 0640), 0);
    desk_run(desk, 0, SHORT_FIT "--out two-groups");
    expect_modes(desk, "two-groups", 0700);
}

/* NFS locks nothing but a regular file that is open for writing. */
Test(cli_files, a_study_is_locked_by_a_file)
{
    g_autoptr(Desk) desk = desk_with_run(0644);
    desk_run(desk, 0, STUDY "--out s");
    int lock = open(desk_path(desk, "s/study.lock"), O_RDWR | O_CLOEXEC);
    cr_assert(lock >= 0 && flock(lock, LOCK_EX) == 0);
    expect_contains(desk_run(desk, 1, STUDY "--out s --overwrite").err, "another bcpc is writing s");
    cr_expect(desk_read(desk, "s/table.csv"));
    close(lock);
    expect_contains(desk_run(desk, 1, SHORT_FIT "--out s --overwrite").err, "not a run folder");
}

Test(cli_files, the_slurm_script_queues_only_words_that_work)
{
    g_autoptr(Desk) desk = desk_with_run(0644);
    desk_write(desk, "bin/sbatch", "#!/bin/sh\necho \"$*\" >>queued\necho 7\n");
    cr_assert_eq(chmod(desk_path(desk, "bin/sbatch"), 0755), 0);
    g_setenv("PATH", arena_printf(desk->arena, "%s:%s", desk_path(desk, "bin"), g_getenv("PATH")), true);
    g_setenv("BCPC", desk->program, true);
    desk->program =
        arena_adopt(desk->arena, g_canonicalize_filename("models/studies/slurm.sh", NULL), g_free);
    static const char *const slips[] = {
        "2 big run --observe y --fit model.bcp --replications 4",
        "9 big run --observe y --fit model.bcp --replications 4 --seed 1",
        "2 big run --observe z --fit model.bcp --replications 4 --seed 1",
        "2 big run --observe y --fit model.bcp --replications 4 --seed 1 --overwrite"};
    for (size_t k = 0; k < G_N_ELEMENTS(slips); k++)
        cr_expect_neq(desk_wait(desk, desk_start(desk, slips[k])).status, 0, "%s", slips[k]);
    cr_expect_str_eq(desk_list(desk, "."), "bin data.csv model.bcp run");
    desk_run(desk, 0, "2 big run --observe y --fit model.bcp --replications 4 --seed 1");
    expect_contains(desk_read(desk, "queued"), "--task 2 big run --observe y");
    cr_expect_str_empty(desk_list(desk, "big"));
}
