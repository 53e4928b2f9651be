#include "cli/shipped.h"

#include "diag/suggest.h"

#include <string.h>

#define MODEL_SUFFIX ".bcp"

static const char *models_folder(Arena *arena)
{
    /* make links the first into the build folder, wherever that is. */
    static const char *const places[] = {"models", "../share/bcpc/models", "../models"};
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *beside = program ? g_path_get_dirname(program) : NULL;
    for (size_t k = 0; beside && k < G_N_ELEMENTS(places); k++) {
        const char *folder = arena_adopt(arena, g_canonicalize_filename(places[k], beside), g_free);
        if (g_file_test(arena_printf(arena, "%s/priors", folder), G_FILE_TEST_IS_DIR))
            return folder;
    }
    return NULL;
}

static void add_folder(Arena *arena, const char *folder, const char *prefix, GArray *files)
{
    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    const char *name = NULL;
    while (directory && (name = g_dir_read_name(directory))) {
        Shipped file = {.path = arena_printf(arena, "%s/%s", folder, name)};
        if (g_str_has_suffix(name, MODEL_SUFFIX))
            file.name =
                arena_printf(arena, "%s%.*s", prefix, (int)(strlen(name) - strlen(MODEL_SUFFIX)), name);
        else if (g_str_has_suffix(name, ".csv"))
            file.name = arena_printf(arena, "%s%s", prefix, name);
        else if (!*prefix && g_file_test(file.path, G_FILE_TEST_IS_DIR))
            add_folder(arena, file.path, arena_printf(arena, "%s/", name), files);
        if (file.name)
            g_array_append_val(files, file);
    }
}

static int compare_names(const void *left, const void *right)
{
    const char *a = ((const Shipped *)left)->name, *b = ((const Shipped *)right)->name;
    int depth = (strchr(a, '/') != NULL) - (strchr(b, '/') != NULL);
    return depth != 0 ? depth : strcmp(a, b);
}

const GArray *shipped_list(Arena *arena)
{
    GArray *files = arena_list(arena, sizeof(Shipped));
    const char *folder = models_folder(arena);
    if (folder)
        add_folder(arena, folder, "", files);
    g_array_sort(files, compare_names);
    return files;
}

const Source *shipped_load(Arena *arena, const char *name, const char *complaint, Diags *diags)
{
    const GArray *files = shipped_list(arena);
    /* A missing "x.bcp" may be the user's own edited copy, so the shipped x is only suggested. */
    g_autofree char *stem = g_path_get_basename(name);
    if (g_str_has_suffix(stem, MODEL_SUFFIX))
        stem[strlen(stem) - strlen(MODEL_SUFFIX)] = '\0';
    Suggestion suggestion = suggestion_for(stem);
    for (size_t k = 0; k < files->len; k++) {
        const Shipped *file = &g_array_index(files, Shipped, k);
        const char *slash = strchr(file->name, '/'), *last = slash ? slash + 1 : file->name;
        if (strcmp(file->name, name) == 0 || strcmp(last, name) == 0)
            return source_load(arena, file->path, diags);
        suggestion_offer(&suggestion, last);
    }
    Diag *diag = diag_error(diags, SPAN_NONE, "%s %s", name, complaint);
    if (suggestion.name)
        diag_note(diag, SPAN_NONE, "the nearest shipped name is %s", suggestion.name);
    else
        diag_note(diag, SPAN_NONE, "`bcpc models` lists the shipped files");
    return NULL;
}
