#include "api/shipped.h"

#include "diag/suggest.h"

#include <string.h>

static const Source files[] = {
#include "shipped_files.h"
};

const Source *shipped_at(size_t index)
{
    return index < G_N_ELEMENTS(files) ? &files[index] : NULL;
}

static const char *without_suffix(Arena *arena, const char *name)
{
    size_t length = strlen(name) - (g_str_has_suffix(name, ".bcp") ? strlen(".bcp") : 0);
    return arena_printf(arena, "%.*s", (int)length, name);
}

const char *shipped_name(Arena *arena, const Source *file)
{
    return without_suffix(arena, file->name + strlen("models/"));
}

const Source *shipped_find(Arena *arena, const char *name, const char *complaint, Diags *diags)
{
    /* A missing "x.bcp" may be the user's own edited copy, so the shipped x is only suggested. */
    g_autofree char *base = g_path_get_basename(name);
    Suggestion suggestion = suggestion_for(without_suffix(arena, base));
    for (size_t k = 0; k < G_N_ELEMENTS(files); k++) {
        const char *whole = shipped_name(arena, &files[k]);
        const char *slash = strchr(whole, '/'), *last = slash ? slash + 1 : whole;
        if (strcmp(whole, name) == 0 || strcmp(last, name) == 0)
            return &files[k];
        suggestion_offer(&suggestion, last);
    }
    Diag *diag = diag_error(diags, SPAN_NONE, "%s %s", name, complaint);
    if (suggestion.name)
        diag_note(diag, SPAN_NONE, "the nearest shipped name is %s", suggestion.name);
    else
        diag_note(diag, SPAN_NONE, "`bcpc models` lists the shipped files");
    return NULL;
}
