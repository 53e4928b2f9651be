#include "run/output.h"

#include <errno.h>
#include <unistd.h>

bool file_fault(Diags *diags, const char *action, const char *path)
{
    diag_error(diags, SPAN_NONE, "cannot %s %s: %s", action, path, g_strerror(errno));
    return false;
}

bool output_open(Output *output, const char *path, Diags *diags)
{
    g_autofree char *partial = g_strconcat(path, OUTPUT_SUFFIX, NULL);
    FILE *stream = fopen(partial, "wbe");
    if (!stream) {
        file_fault(diags, "write", path);
        return false;
    }
    *output = (Output){.stream = stream, .path = g_strdup(path), .partial = g_steal_pointer(&partial)};
    return true;
}

bool output_close(Output *output, bool keep, Diags *diags)
{
    bool written = keep && fflush(output->stream) == 0 && !ferror(output->stream) &&
                   (!output->durable || fdatasync(fileno(output->stream)) == 0);
    written = fclose(output->stream) == 0 && written && rename(output->partial, output->path) == 0;
    if (keep && !written)
        file_fault(diags, "write", output->path);
    if (!written)
        unlink(output->partial);
    g_free(output->path);
    g_free(output->partial);
    return written;
}

bool output_bytes(const char *path, const void *bytes, size_t length, bool durable, Diags *diags)
{
    Output output;
    if (!output_open(&output, path, diags))
        return false;
    output.durable = durable;
    if (length > 0)
        fwrite(bytes, 1, length, output.stream); /* output_close sees a failure */
    return output_close(&output, true, diags);
}
