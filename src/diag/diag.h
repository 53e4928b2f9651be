/* diag.h: errors and warnings as values. Only the command line prints them.
 *
 * A diagnostic copies what it shows, so it outlives its source.
 *
 * This folder says where in a file something is, and what is wrong with it. */
#pragma once

#include "diag/source.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct Diag Diag;

Diags *diags_new(void);
void diags_free(Diags *diags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diags, diags_free)

/* One that the arena frees. */
Diags *diags_new_in(Arena *arena);

Diag *diag_error(Diags *diags, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);
Diag *diag_warning(Diags *diags, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Something that the user should know, though nothing is amiss. It is printed as a note. */
Diag *diag_remark(Diags *diags, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Takes the message, as from FORMATTED. */
Diag *diag_take_error(Diags *diags, Span span, char *message);
void diag_note(Diag *diag, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Notes the name that was likely meant, unless that is NULL. */
void diag_suggest(Diag *diag, const char *meant);

size_t diags_error_count(const Diags *diags);

/* Prints what has not been printed yet. Repeats are dropped, and past a screenful the rest are counted. */
void diags_print(Diags *diags, FILE *out);

/* The same as text, which the caller frees with g_free. */
char *diags_take_text(Diags *diags);

/* A fault of a file at a line, or with line 0 of the file as a whole. */
Diag *diag_file_error(Diags *diags, const char *name, uint32_t line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
