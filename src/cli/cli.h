/* cli.h: a command, its options, and the words that it was called with. */
#pragma once

#include "output/table.h"
#include "store/output.h"

typedef enum { EXIT_DONE, EXIT_FAULT, EXIT_USAGE, EXIT_NOT_CONVERGED } ExitStatus;

typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* what help calls its value; NULL for a switch */
    const char *help;
    bool repeats;
} Option;

typedef struct Cli Cli;

typedef struct {
    const char *name;
    const char *operands; /* as help shows them */
    size_t least_operands, most_operands;
    const char *about, *example;
    const Option *const *options; /* groups, then NULL; each group ends in an option with no name */
    ExitStatus (*run)(Cli *cli);
} Command;

typedef struct {
    const Option *option;
    const char *value;
} Given;

struct Cli {
    Arena *arena;
    Diags *diags; /* printed when the command returns, if not before */
    char *const *argv;
    const Command *command;
    GArray *given;    /* of Given, in the order typed */
    GArray *operands; /* of const char * */
    Outputs *outputs;
    bool misused;
};

/* Reads the words after the command's name. False on wrong usage. */
bool cli_parse(Cli *cli, char *const *words);

/* Reports wrong usage, and sets `misused`. */
void cli_misuse(Cli *cli, const char *format, ...) G_GNUC_PRINTF(2, 3);

const char *cli_operand(const Cli *cli, size_t index);
bool cli_has(const Cli *cli, const char *name);
const char *cli_text(const Cli *cli, const char *name);         /* NULL if absent */
const char *const *cli_texts(const Cli *cli, const char *name); /* every use, then NULL */
const char *cli_joined(const Cli *cli, const char *name);       /* with commas; NULL if absent */

/* Each returns `fallback` if the option is absent, or wrong, which it reports with cli_misuse. */
uint64_t cli_count(Cli *cli, const char *name, uint64_t least, uint64_t most, uint64_t fallback);
double cli_positive(Cli *cli, const char *name, double most, double fallback);
double cli_seconds(Cli *cli, const char *name, double fallback);
unsigned cli_choice(Cli *cli, const char *name, const char *const *choices, unsigned fallback);
unsigned cli_choices(Cli *cli, const char *name, const char *const *choices); /* a bit for each */

extern const Option format_options[];
TableFormat cli_format(Cli *cli);

extern const Option overwrite_options[]; /* for a command that writes plain files */

extern const Option thread_options[];
uint32_t cli_threads(Cli *cli);
