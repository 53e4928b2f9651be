#include "diag/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { FIRST_READ_BYTES = 1 << 16 };

/* Stops soon after `limit` bytes, since a pipe may never end. */
static Bytes read_stream(FILE *file, size_t expected, size_t limit)
{
    Bytes bytes = {0};
    for (size_t room = MAX(expected + 1, FIRST_READ_BYTES);; room = MIN(2 * room, limit + 1)) {
        bytes.data = g_realloc(bytes.data, room + 1);
        bytes.length += fread(bytes.data + bytes.length, 1, room - bytes.length, file);
        if (bytes.length < room || bytes.length > limit)
            break;
    }
    bytes.data[bytes.length] = '\0';
    return bytes;
}

Bytes file_read(const char *path, size_t limit, Diags *diags)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        diag_file_error(diags, path, 0, "cannot open this file: %s", g_strerror(errno));
        return (Bytes){0};
    }
    struct stat status;
    size_t size = fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    Bytes bytes = size > limit ? (Bytes){.length = size} : read_stream(file, size, limit);
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (!failure && bytes.length <= limit)
        return bytes;
    if (failure)
        diag_file_error(diags, path, 0, "cannot read this file: %s", g_strerror(failure));
    else
        diag_file_error(diags, path, 0, "this file is larger than the limit of %zu MB", limit / 1000000);
    g_free(bytes.data);
    return (Bytes){0};
}

static Bytes replace(Bytes old, char *data, size_t length)
{
    g_free(old.data);
    return (Bytes){data, length};
}

static Bytes tidy_in_place(Bytes text)
{
    const char *from = text.data + (g_str_has_prefix(text.data, "\xEF\xBB\xBF") ? 3 : 0);
    if (from == text.data && !memchr(text.data, '\r', text.length))
        return text;
    char *to = text.data;
    for (; *from; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    return (Bytes){text.data, (size_t)(to - text.data)};
}

Bytes file_decode(Bytes bytes, const char *name, Diags *diags)
{
    if (g_str_has_prefix(bytes.data, "\xFF\xFE") || g_str_has_prefix(bytes.data, "\xFE\xFF")) {
        gsize length = 0;
        char *converted = g_convert(bytes.data, (gssize)bytes.length, "UTF-8", "UTF-16", NULL, &length, NULL);
        bytes = replace(bytes, converted, length);
    }
    if (!bytes.data || memchr(bytes.data, '\0', bytes.length)) {
        diag_file_error(diags, name, 0, "this is not a text file; save it as plain text in UTF-8");
        return replace(bytes, NULL, 0);
    }
    if (!g_utf8_validate_len(bytes.data, bytes.length, NULL)) {
        char *valid = g_utf8_make_valid(bytes.data, (gssize)bytes.length);
        bytes = replace(bytes, valid, strlen(valid));
    }
    return tidy_in_place(bytes);
}
