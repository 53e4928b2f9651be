#include "manual.h"

#include <glib.h>
#include <string.h>

#define PURPOSE "compiles Bayesian models in the BUGS language to fast samplers"
#define OPERANDS "MODEL is a file, or the name of a shipped model. RUN is a folder that fit wrote."
#define STATUSES "0 done; 1 a fault in the model, the data or a file; 2 wrong usage; 3 not converged."

void manual_print_overview(FILE *out)
{
    fputs("bcpc " PURPOSE ".\n\nUsage: bcpc COMMAND [OPTION]...\n\nCommands:\n", out);
    const bcpc_command *command = NULL;
    for (size_t k = 0; (command = bcpc_command_at(k)); k++) {
        g_autofree char *usage = g_strjoin(" ", command->name, command->operands, NULL);
        fprintf(out, "  %-18s %s\n", usage, command->about);
    }
    fputs("\n" OPERANDS "\n"
          "`bcpc COMMAND --help` lists a command's options; `bcpc --version` gives the version.\n"
          "Exit status: " STATUSES "\n",
          out);
}

void manual_print_help(const bcpc_command *command)
{
    printf("Usage: bcpc %s %s%s[OPTION]...\n%s.\n\nOptions:\n", command->name, command->operands,
           *command->operands ? " " : "", command->about);
    const bcpc_option *option = NULL;
    for (size_t k = 0; (option = bcpc_option_at(command, k)); k++) {
        g_autofree char *usage = g_strjoin(" ", option->name, option->value, NULL);
        printf("  --%-18s %s%s\n", usage, option->help, option->repeats ? "; repeatable" : "");
    }
    printf("\nExample:\n  %s\n", command->example);
}

/* Unescaped, roff may set dashes and quotes as characters that a shell does not read. */
static void print_roff(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    for (const char *c = text; *c; c++) {
        if (*c == '-')
            fputs("\\-", stdout);
        else if (strchr("\\'`~^\"", *c))
            printf("\\N'%d'", *c);
        else
            putchar(*c);
    }
    fputs(after, stdout);
}

static void print_section(const bcpc_command *command)
{
    print_roff(".SS bcpc ", command->name, " ");
    print_roff("", command->operands, "\n");
    print_roff("\\&", command->about, ".\n");
    const bcpc_option *option = NULL;
    for (size_t k = 0; (option = bcpc_option_at(command, k)); k++) {
        print_roff(".TP\n\\fB\\-\\-", option->name, "\\fR");
        if (option->value)
            print_roff(" \\fI", option->value, "\\fR");
        print_roff("\n\\&", option->help, option->repeats ? "; repeatable\n" : "\n");
    }
    print_roff(".PP\nExample:\n.IP\n\\&", command->example, "\n");
}

void manual_print_page(void)
{
    printf(".TH BCPC 1 \"\" \"bcpc %s\"\n", bcpc_version());
    puts(".nh\n.ad l\n"
         ".SH NAME\nbcpc \\- " PURPOSE "\n"
         ".SH SYNOPSIS\n\\fBbcpc\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]...\n"
         ".SH DESCRIPTION\n" OPERANDS "\n"
         "Results go to standard output; progress, warnings and errors to standard error.\n"
         ".SH COMMANDS");
    for (size_t k = 0; bcpc_command_at(k); k++)
        print_section(bcpc_command_at(k));
    puts(".SH EXIT STATUS\n" STATUSES "\n"
         ".SH SEE ALSO\nThe manual and tutorial: share/doc/bcpc/README.md under the installation's prefix.");
}

static void print_command_case(const bcpc_command *command)
{
    printf("    %s)\n        options='--help", command->name);
    const bcpc_option *option = NULL;
    for (size_t k = 0; (option = bcpc_option_at(command, k)); k++)
        printf(" --%s", option->name);
    puts("'");
    if (strstr(command->operands, "MODEL") || strstr(command->operands, "GENERATOR") ||
        strstr(command->operands, "NAME"))
        puts("        words=$models");
    puts("        case $previous in");
    for (size_t k = 0; (option = bcpc_option_at(command, k)); k++) {
        if (!option->value)
            continue;
        g_autofree char *choices = g_strdup(strchr(option->value, '|') ? option->value : "");
        const char *words = g_strdelimit(choices, "|", ' ');
        if (strcmp(option->value, "MODEL") == 0)
            words = "$models";
        else if (strcmp(option->value, "PRIOR") == 0)
            words = "$priors";
        printf("        --%s) words=\"%s\" ;;\n", option->name, words);
    }
    puts("        esac ;;");
}

/* Listens to `bcpc models`. */
static void print_shipped(G_GNUC_UNUSED void *context, const bcpc_event *event)
{
    if (event->kind != BCPC_TABLE)
        return;
    g_autoptr(GString) models = g_string_new(NULL), priors = g_string_new(NULL);
    for (size_t row = 0; row < bcpc_table_rows(event->table); row++) {
        const char *name = bcpc_table_text(event->table, row, 0), *slash = strchr(name, '/');
        if (!slash)
            g_string_append_printf(models, " %s", name);
        else if (g_str_has_prefix(name, "priors/"))
            g_string_append_printf(priors, " %s", slash + 1);
    }
    g_autofree char *model_words = g_shell_quote(models->str), *prior_words = g_shell_quote(priors->str);
    printf("    local models=%s\n    local priors=%s\n", model_words, prior_words);
}

void manual_print_completion(void)
{
    puts("# Bash completion for bcpc, from `bcpc --completion`.\n_bcpc() {\n"
         "    local current=$2 previous=$3 options='--help --version' words=");
    bcpc_job *models = bcpc_new("models", print_shipped, NULL);
    bcpc_run(models);
    bcpc_free(models);
    fputs("    if [[ $COMP_CWORD == 1 || $previous == help ]]; then\n        words='help", stdout);
    for (size_t k = 0; bcpc_command_at(k); k++)
        printf(" %s", bcpc_command_at(k)->name);
    puts("'\n    else case ${COMP_WORDS[1]} in");
    for (size_t k = 0; bcpc_command_at(k); k++)
        print_command_case(bcpc_command_at(k));
    puts("    esac fi\n"
         "    [[ $current == -* ]] && words=$options\n"
         "    mapfile -t COMPREPLY < <(\n"
         "        compgen -W \"$words\" -- \"$current\"\n"
         "        [[ $words == \"$models\" || $words == \"$priors\" ]] && compgen -f -- \"$current\"\n"
         "    )\n"
         "}\n"
         "complete -o default -o filenames -F _bcpc bcpc");
}
