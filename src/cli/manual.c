#include "cli/manual.h"

#include "cli/shipped.h"
#include "store/settings.h"

#include <string.h>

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

static void print_section(const Command *command)
{
    print_roff(".SS bcpc ", command->name, " ");
    print_roff("", command->operands, "\n");
    print_roff("\\&", command->about, ".\n");
    for (const Option *const *group = command->options; *group; group++)
        for (const Option *option = *group; option->name; option++) {
            print_roff(".TP\n\\fB\\-\\-", option->name, "\\fR");
            if (option->value)
                print_roff(" \\fI", option->value, "\\fR");
            print_roff("\n\\&", option->help, option->repeats ? "; repeatable\n" : "\n");
        }
    print_roff(".PP\nExample:\n.IP\n\\&", command->example, "\n");
}

void manual_print_page(const Command *const *commands, size_t count)
{
    puts(".TH BCPC 1 \"\" \"bcpc " BCPC_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\nbcpc \\- " MANUAL_PURPOSE "\n"
         ".SH SYNOPSIS\n\\fBbcpc\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]...\n"
         ".SH DESCRIPTION\n" MANUAL_OPERANDS "\n"
         "Results go to standard output; progress, warnings and errors to standard error.\n"
         ".SH COMMANDS");
    for (size_t k = 0; k < count; k++)
        print_section(commands[k]);
    puts(".SH EXIT STATUS\n" MANUAL_STATUSES "\n"
         ".SH SEE ALSO\nThe manual and tutorial: share/doc/bcpc/README.md under the installation's prefix.");
}

static void print_command_case(const Command *command)
{
    printf("    %s)\n        options='--help", command->name);
    for (const Option *const *group = command->options; *group; group++)
        for (const Option *option = *group; option->name; option++)
            printf(" --%s", option->name);
    puts("'");
    if (strstr(command->operands, "MODEL") || strstr(command->operands, "GENERATOR") ||
        strstr(command->operands, "NAME"))
        puts("        words=$models");
    puts("        case $previous in");
    for (const Option *const *group = command->options; *group; group++)
        for (const Option *option = *group; option->name; option++) {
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

static void print_shipped(Arena *arena)
{
    g_autoptr(GString) models = g_string_new(NULL), priors = g_string_new(NULL);
    const GArray *files = shipped_list(arena);
    for (size_t k = 0; k < files->len; k++) {
        const char *name = g_array_index(files, Shipped, k).name, *slash = strchr(name, '/');
        if (!slash)
            g_string_append_printf(models, " %s", name);
        else if (g_str_has_prefix(name, "priors/"))
            g_string_append_printf(priors, " %s", slash + 1);
    }
    printf("    local models=%s\n", (char *)arena_adopt(arena, g_shell_quote(models->str), g_free));
    printf("    local priors=%s\n", (char *)arena_adopt(arena, g_shell_quote(priors->str), g_free));
}

void manual_print_completion(Arena *arena, const Command *const *commands, size_t count)
{
    puts("# Bash completion for bcpc, from `bcpc --completion`.\n_bcpc() {\n"
         "    local current=$2 previous=$3 options='--help --version' words=");
    print_shipped(arena);
    fputs("    if [[ $COMP_CWORD == 1 || $previous == help ]]; then\n        words='help", stdout);
    for (size_t k = 0; k < count; k++)
        printf(" %s", commands[k]->name);
    puts("'\n    else case ${COMP_WORDS[1]} in");
    for (size_t k = 0; k < count; k++)
        print_command_case(commands[k]);
    puts("    esac fi\n"
         "    [[ $current == -* ]] && words=$options\n"
         "    mapfile -t COMPREPLY < <(\n"
         "        compgen -W \"$words\" -- \"$current\"\n"
         "        [[ $words == \"$models\" || $words == \"$priors\" ]] && compgen -f -- \"$current\"\n"
         "    )\n"
         "}\n"
         "complete -o default -o filenames -F _bcpc bcpc");
}
