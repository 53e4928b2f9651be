#include "cli/commands.h"
#include "cli/exhaustion.h"
#include "cli/interrupt.h"
#include "cli/manual.h"
#include "diag/suggest.h"
#include "store/output.h"
#include "store/settings.h"

#include <signal.h>
#include <string.h>

static const Command *const commands[] = {
    &fit_command,    &resume_command,   &summary_command, &sensitivity_command, &predict_command,
    &check_command,  &explain_command,  &models_command,  &graph_command,       &report_command,
    &export_command, &simulate_command, &study_command,   &compare_command,     &profile_command,
};

static void print_overview(FILE *out)
{
    fputs("bcpc " MANUAL_PURPOSE ".\n\n"
          "Usage: bcpc COMMAND [OPTION]...\n\nCommands:\n",
          out);
    for (size_t k = 0; k < G_N_ELEMENTS(commands); k++) {
        g_autofree char *usage = g_strjoin(" ", commands[k]->name, commands[k]->operands, NULL);
        fprintf(out, "  %-18s %s\n", usage, commands[k]->about);
    }
    fputs("\n" MANUAL_OPERANDS "\n"
          "`bcpc COMMAND --help` lists a command's options; `bcpc --version` gives the version.\n"
          "Exit status: " MANUAL_STATUSES "\n",
          out);
}

static void print_help(const Command *command)
{
    printf("Usage: bcpc %s %s [OPTION]...\n%s.\n\nOptions:\n", command->name, command->operands,
           command->about);
    for (const Option *const *group = command->options; *group; group++)
        for (const Option *option = *group; option->name; option++) {
            g_autofree char *usage = g_strjoin(" ", option->name, option->value, NULL);
            printf("  --%-18s %s%s\n", usage, option->help, option->repeats ? "; repeatable" : "");
        }
    printf("\nExample:\n  %s\n", command->example);
}

static const Command *find_command(Cli *cli, const char *name)
{
    Suggestion nearest = suggestion_for(name);
    for (size_t k = 0; k < G_N_ELEMENTS(commands); k++) {
        if (strcmp(commands[k]->name, name) == 0)
            return commands[k];
        suggestion_offer(&nearest, commands[k]->name);
    }
    if (nearest.name)
        cli_misuse(cli, "there is no command '%s'; did you mean %s?", name, nearest.name);
    else
        cli_misuse(cli, "there is no command '%s'", name);
    return NULL;
}

static bool asks_for_help(char *const *words)
{
    const char *const *list = (const char *const *)words;
    return g_strv_contains(list, "--help") || g_strv_contains(list, "-h");
}

static ExitStatus dispatch(Cli *cli)
{
    char *const *words = cli->argv + 1;
    if (!*words) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(*words, "--version") == 0) {
        puts("bcpc " BCPC_VERSION);
        return EXIT_DONE;
    }
    if (strcmp(*words, "--man") == 0) {
        manual_print_page(commands, G_N_ELEMENTS(commands));
        return EXIT_DONE;
    }
    if (strcmp(*words, "--completion") == 0) {
        manual_print_completion(cli->arena, commands, G_N_ELEMENTS(commands));
        return EXIT_DONE;
    }
    bool help = asks_for_help(words) || strcmp(*words, "help") == 0;
    words += strcmp(*words, "help") == 0;
    if (help && (!*words || **words == '-')) {
        print_overview(stdout);
        return EXIT_DONE;
    }
    cli->command = find_command(cli, *words);
    if (!cli->command)
        return EXIT_USAGE;
    if (help) {
        print_help(cli->command);
        return EXIT_DONE;
    }
    if (!cli_parse(cli, words + 1))
        return EXIT_USAGE;
    interrupt_catch(cli->outputs);
    ExitStatus status = cli->command->run(cli);
    interrupt_limit_time(0);
    interrupt_catch(NULL);
    return status;
}

int main(int argc, char **argv)
{
    (void)argc;
    exhaustion_catch();
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error that we can report */
    Arena *arena = arena_new();
    Cli cli = {.arena = arena,
               .diags = diags_new(),
               .argv = argv,
               .given = arena_list(arena, sizeof(Given)),
               .operands = arena_list(arena, sizeof(const char *))};
    ExitStatus status = dispatch(&cli);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        file_fault(cli.diags, "write to", "standard output");
        status = EXIT_FAULT;
    }
    diags_print(cli.diags, stderr);
    if (cli.misused)
        fprintf(stderr, "Try `bcpc %s%s--help`.\n", cli.command ? cli.command->name : "",
                cli.command ? " " : "");
    diags_free(cli.diags);
    arena_free(arena);
    interrupt_end_if_signalled();
    return (int)(cli.misused ? EXIT_USAGE : status);
}
