#include "tests/support/program.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char model[] = "data { subject <- factor(id) }\n"
                            "model {\n"
                            "  for (r in 1:length(y)) {\n"
                            "    y[r] ~ dnorm(level[subject[r]], tau)\n"
                            "    again[r] ~ dnorm(level[subject[r]], tau)\n"
                            "  }\n"
                            "  for (i in 1:max(subject)) { level[i] ~ dt(mu, 1, 5) }\n"
                            "  mu ~ dnorm(0, 0.01)\n"
                            "  tau ~ dgamma(2, 2)\n"
                            "  sigma <- 1 / sqrt(tau)\n"
                            "  fresh ~ dnorm(mu, 1)\n"
                            "}\n";
static const char data[] = "id,y\nann,1.2\nann,0.4\nann,1.9\nbo,3.1\nbo,2.2\nbo,2.8\n"
                           "cy,2.0\ncy,1.1\ndi,0.7\ndi,2.6\nel,3.3\nel,1.8\n";

static const char *keep(Desk *desk, char *text)
{
    return arena_adopt(desk->arena, text, g_free);
}

Desk *desk_new(void)
{
    Arena *arena = arena_new();
    Desk *desk = ARENA_NEW(arena, Desk, 1);
    desk->arena = arena;
    desk->root = keep(desk, g_dir_make_tmp("bcpc-test-XXXXXX", NULL));
    cr_assert(desk->root);
    desk->folder = arena_printf(arena, "%s/desk", desk->root);
    desk->program =
        arena_printf(arena, "%s/bcpc",
                     keep(desk, g_path_get_dirname(keep(desk, g_file_read_link("/proc/self/exe", NULL)))));
    desk_write(desk, "model.bcp", model);
    desk_write(desk, "data.csv", data);
    return desk;
}

static void run_tool(const char *const *argv)
{
    int status = 1;
    g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status, NULL);
    cr_assert_eq(status, 0, "%s failed", argv[0]);
}

void desk_free(Desk *desk)
{
    run_tool((const char *[]){"rm", "-rf", desk->root, NULL});
    arena_free(desk->arena);
}

const char *desk_path(Desk *desk, const char *name)
{
    return keep(desk, g_canonicalize_filename(name, desk->folder));
}

static const char *make_way(Desk *desk, const char *name)
{
    const char *path = desk_path(desk, name);
    g_mkdir_with_parents(keep(desk, g_path_get_dirname(path)), 0777);
    return path;
}

void desk_write(Desk *desk, const char *name, const char *text)
{
    FILE *file = fopen(make_way(desk, name), "we");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

const char *desk_read(Desk *desk, const char *name)
{
    char *text = NULL;
    return g_file_get_contents(desk_path(desk, name), &text, NULL, NULL) ? keep(desk, text) : NULL;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

const char *desk_list(Desk *desk, const char *name)
{
    g_autoptr(GDir) directory = g_dir_open(desk_path(desk, name), 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *entry = NULL;
    while (directory && (entry = g_dir_read_name(directory)))
        g_ptr_array_add(names, g_strdup(entry));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return keep(desk, g_strjoinv(" ", (char **)names->pdata));
}

void desk_copy(Desk *desk, const char *from, const char *name)
{
    run_tool((const char *[]){"cp", "-R", from, make_way(desk, name), NULL});
}

void desk_replace(Desk *desk, const char *name, const char *old, const char *with)
{
    g_autoptr(GString) text = g_string_new(desk_read(desk, name));
    cr_assert_eq(g_string_replace(text, old, with, 1), 1, "%s lacks %s", name, old);
    desk_write(desk, name, text->str);
}

static void redirect(const Desk *desk, int descriptor)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d.%d", desk->root, getpid(), descriptor);
    dup2(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), descriptor);
}

static void prepare_child(void *context)
{
    const Desk *desk = context;
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a failed test leaves no endless fit behind */
    redirect(desk, STDOUT_FILENO);
    redirect(desk, STDERR_FILENO);
    if (desk->file_size_limit > 0)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){desk->file_size_limit, desk->file_size_limit});
}

GPid desk_start(Desk *desk, const char *words)
{
    const char *line = arena_printf(desk->arena, "%s %s", keep(desk, g_shell_quote(desk->program)), words);
    g_auto(GStrv) argv = NULL;
    GPid process = 0;
    cr_assert(g_shell_parse_argv(line, NULL, &argv, NULL) &&
                  g_spawn_async(desk->folder, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, desk,
                                &process, NULL),
              "cannot run %s", line);
    return process;
}

Outcome desk_wait(Desk *desk, GPid process)
{
    int status = 0;
    cr_assert_eq(waitpid(process, &status, 0), process);
    return (Outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                     desk_read(desk, arena_printf(desk->arena, "../%d.%d", process, STDOUT_FILENO)),
                     desk_read(desk, arena_printf(desk->arena, "../%d.%d", process, STDERR_FILENO))};
}

Outcome desk_run(Desk *desk, int status, const char *words)
{
    Outcome outcome = desk_wait(desk, desk_start(desk, words));
    cr_assert_eq(outcome.status, status, "bcpc %s: status %d, not %d\n%s%s", words, outcome.status, status,
                 outcome.out, outcome.err);
    return outcome;
}

Outcome desk_run_out_of_time(Desk *desk, const char *words, const char *file)
{
    for (int tenths = 1;; tenths *= 4) {
        cr_assert_lt(tenths, 1000, "bcpc %s never wrote %s", words, file);
        Outcome outcome = desk_run(desk, 3, arena_printf(desk->arena, "%s --max-time %de-1", words, tenths));
        const char *text = desk_read(desk, file);
        if (text && count_lines(text) > 0)
            return outcome;
    }
}

void expect_contains(const char *text, const char *part)
{
    cr_expect(text && strstr(text, part), "\"%s\" is not in:\n%s", part, text ? text : "(no such file)");
}

double csv_number(const char *csv, const char *name, size_t column)
{
    g_autofree char *start = g_strdup_printf("\n%s,", name);
    const char *row = strstr(csv, start);
    cr_assert(row, "no row %s in:\n%s", name, csv);
    g_auto(GStrv) fields = g_strsplit_set(row + strlen(start), ",\n", (int)column + 2);
    return strcmp(fields[column], "NA") == 0 ? NAN : g_ascii_strtod(fields[column], NULL);
}

size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}
