#include "words.h"

#include <glib.h>
#include <string.h>

const bcpc_command *words_find_command(const char *name)
{
    const bcpc_command *command = NULL;
    for (size_t k = 0; (command = bcpc_command_at(k)) && strcmp(command->name, name) != 0;)
        k++;
    return command;
}

static bool takes_value(const bcpc_command *command, const char *name)
{
    const bcpc_option *option = NULL;
    for (size_t k = 0; (option = bcpc_option_at(command, k)) && strcmp(option->name, name) != 0;)
        k++;
    return option && option->value;
}

static void set_options(bcpc_job *job, const bcpc_command *command, char *const *words)
{
    for (bool options_ended = false; *words; words++) {
        if (options_ended || **words != '-') {
            bcpc_set(job, NULL, *words);
        } else if (strcmp(*words, "--") == 0) {
            options_ended = true;
        } else {
            g_auto(GStrv) halves = g_strsplit(*words + (strspn(*words, "-") == 2 ? 2 : 0), "=", 2);
            bool takes_next = !halves[1] && takes_value(command, halves[0]) && words[1] &&
                              !g_str_has_prefix(words[1], "--");
            bcpc_set(job, halves[0], takes_next ? *++words : halves[1]);
        }
    }
}

bcpc_job *words_new_job(char *const *words, bcpc_listener *listener, void *context)
{
    bcpc_job *job = bcpc_new(words[0], listener, context);
    const bcpc_command *command = words_find_command(words[0]);
    if (command)
        set_options(job, command, words + 1);
    return job;
}
