#include "store/output.h"

#include <errno.h>
#include <string.h>

/* A file that is being written beside its place. A signal handler walks the list, so it only grows. */
struct Partial {
    atomic_bool in_use;
    int directory;
    char name[FILENAME_MAX];
    Partial *next;
};

bool file_fault(Diags *diags, const char *action, const char *path)
{
    diag_error(diags, SPAN_NONE, "cannot %s %s: %s", action, path, g_strerror(errno));
    return false;
}

Outputs *outputs_new(Arena *arena, bool overwrite, const char *overwrite_help)
{
    Outputs *outputs = ARENA_NEW(arena, Outputs, 1);
    *outputs = (Outputs){.arena = arena,
                         .overwrite = overwrite,
                         .overwrite_help = overwrite_help,
                         .umask = os_umask(),
                         .inputs = arena_pointers(arena),
                         .begun = arena_pointers(arena)};
    return outputs;
}

void outputs_note_input(Outputs *outputs, const char *path)
{
    g_ptr_array_add(outputs->inputs, arena_printf(outputs->arena, "%s", path));
}

Audience outputs_audience(const Outputs *outputs, const char *path)
{
    Audience audience = {.readers = outputs->is_private ? READERS_OWNER : READERS_ANYONE,
                         .umask = outputs->umask};
    for (guint k = 0; k < outputs->inputs->len; k++)
        audience = audience_narrowed(audience, outputs->inputs->pdata[k], path);
    return audience;
}

static bool is_same_file(const char *path, const char *other)
{
    return os_is_same(os_status(OS_HERE, path, 0), os_status(OS_HERE, other, 0));
}

bool outputs_spare_inputs(const Outputs *outputs, const char *path, Diags *diags)
{
    for (guint k = 0; k < outputs->inputs->len; k++)
        if (is_same_file(path, outputs->inputs->pdata[k])) {
            diag_error(diags, SPAN_NONE,
                       "%s is an input of this command, so it is never replaced: write the result elsewhere",
                       path);
            return false;
        }
    return true;
}

bool outputs_allow(const Outputs *outputs, const char *path, Diags *diags)
{
    OsStatus status = os_status(OS_HERE, path, OS_NO_LINK);
    if (!status.exists)
        return true;
    if (!outputs_spare_inputs(outputs, path, diags))
        return false;
    if (!status.is_file)
        diag_error(diags, SPAN_NONE, "%s exists and is a folder, link or device, so it is never replaced",
                   path);
    else if (!outputs->overwrite)
        diag_error(diags, SPAN_NONE, "%s exists: remove it, choose another name, or give --overwrite to %s",
                   path, outputs->overwrite_help);
    return status.is_file && outputs->overwrite;
}

bool outputs_remove(const Outputs *outputs, const char *path, Diags *diags)
{
    return outputs_allow(outputs, path, diags) &&
           (os_remove(OS_HERE, path) || file_fault(diags, "remove", path));
}

/* Those on the way hold nothing themselves, and others may need to reach their own files there. */
bool outputs_make_folder(const Outputs *outputs, const char *path, Diags *diags)
{
    g_autofree char *folder = g_strdup(path);
    for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/';)
        folder[--length] = '\0';
    g_autofree char *parent = g_path_get_dirname(folder);
    return (g_mkdir_with_parents(parent, 0777) == 0 &&
            (audience_make_folder(outputs_audience(outputs, folder), OS_HERE, folder) || errno == EEXIST)) ||
           file_fault(diags, "create", path);
}

void outputs_abandon(const Outputs *outputs)
{
    for (const Partial *partial = outputs->partials; partial; partial = partial->next)
        if (partial->in_use)
            os_remove(partial->directory, partial->name);
}

static Partial *spare_partial(Outputs *outputs)
{
    Partial *partial = outputs->partials;
    while (partial && partial->in_use)
        partial = partial->next;
    if (!partial) {
        partial = ARENA_NEW(outputs->arena, Partial, 1);
        partial->next = outputs->partials;
        outputs->partials = partial;
    }
    return partial;
}

/* `output` has its path and name. */
static bool begin(Output *output, Outputs *outputs, Audience audience, int directory, const char *temporary,
                  Diags *diags)
{
    Partial *partial = output->partial = spare_partial(outputs);
    partial->directory = directory;
    g_strlcpy(partial->name, temporary, sizeof partial->name);
    partial->in_use = true;
    output->handle = audience_create(audience, directory, temporary);
    if (output->handle >= 0 && (output->stream = os_stream(output->handle)))
        return true;
    file_fault(diags, "write", output->path);
    partial->in_use = false;
    g_clear_pointer(&output->path, g_free);
    g_clear_pointer(&output->name, g_free);
    return false;
}

static bool is_same_place(const char *path, const char *other)
{
    g_autofree char *name = g_path_get_basename(path), *other_name = g_path_get_basename(other);
    g_autofree char *folder = g_path_get_dirname(path), *other_folder = g_path_get_dirname(other);
    return strcmp(name, other_name) == 0 && is_same_file(folder, other_folder);
}

bool output_create(Output *output, Outputs *outputs, const char *path, Diags *diags)
{
    for (guint k = 0; k < outputs->begun->len; k++)
        if (is_same_place(path, outputs->begun->pdata[k])) {
            diag_error(diags, SPAN_NONE, "two results would go to the same file, %s", path);
            return false;
        }
    if (!outputs_allow(outputs, path, diags))
        return false;
    g_ptr_array_add(outputs->begun, arena_printf(outputs->arena, "%s", path));
    *output = (Output){.path = g_strdup(path), .name = g_strdup(path), .guard = outputs};
    g_autofree char *temporary = g_strdup_printf("%s.%08x" OUTPUT_SUFFIX, path, g_random_int());
    return begin(output, outputs, outputs_audience(outputs, path), OS_HERE, temporary, diags);
}

bool output_create_at(Output *output, Outputs *outputs, Audience audience, int directory, const char *name,
                      const char *path, Diags *diags)
{
    *output = (Output){.path = g_strdup(path), .name = g_strdup(name)};
    g_autofree char *temporary = g_strconcat(name, OUTPUT_SUFFIX, NULL);
    os_remove(directory, temporary); /* from a writer that was killed */
    return begin(output, outputs, audience, directory, temporary, diags);
}

bool output_flush(Output *output, Diags *diags)
{
    return (fflush(output->stream) == 0 && !ferror(output->stream) &&
            (!output->durable || os_sync(output->handle))) ||
           file_fault(diags, "write", output->path);
}

bool output_close(Output *output, bool keep, Diags *diags)
{
    Partial *partial = output->partial;
    keep = keep && output_flush(output, diags);
    bool closed = fclose(output->stream) == 0;
    /* A file may have come there while the work was done. */
    keep = keep && (closed || file_fault(diags, "write", output->path)) &&
           (!output->guard || outputs_allow(output->guard, output->path, diags)) &&
           (os_rename(partial->directory, partial->name, output->name) ||
            file_fault(diags, "write", output->path));
    if (!keep)
        os_remove(partial->directory, partial->name);
    partial->in_use = false;
    g_free(output->path);
    g_free(output->name);
    return keep;
}
