#include "data/zipped_xml.h"

#include <expat.h>
#include <string.h>
#include <zip.h>

enum { CHUNK_BYTES = 1 << 14 };

typedef struct {
    XML_Parser parser;
    XmlHandlers handlers;
    void *context;
    GString *text;
    bool stopped;
} XmlStream;

Archive *archive_open(const Reading *reading, Bytes bytes)
{
    zip_source_t *source = zip_source_buffer_create(bytes.data, bytes.length, 0, NULL);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
    if (archive)
        return arena_adopt(reading->scratch, archive, (GDestroyNotify)zip_discard);
    diag_file_error(reading->diags, reading->name, 0, "this workbook is damaged or incomplete");
    zip_source_free(source);
    return NULL;
}

bool archive_has(Archive *archive, const char *part)
{
    return zip_name_locate(archive, part, ZIP_FL_NOCASE) >= 0;
}

bool archive_mentions(Archive *archive, const char *part, const char *word)
{
    zip_file_t *file = zip_fopen(archive, part, ZIP_FL_NOCASE);
    g_autoptr(GString) window = g_string_new(NULL);
    char chunk[CHUNK_BYTES];
    bool found = false;
    for (zip_int64_t total = 0, count = 0;
         file && !found && total <= LIMIT_FILE_BYTES && (count = zip_fread(file, chunk, sizeof chunk)) > 0;
         total += count) {
        g_string_erase(window, 0, (gssize)(window->len - MIN(window->len, strlen(word))));
        found = strstr(g_string_append_len(window, chunk, count)->str, word) != NULL;
    }
    if (file)
        zip_fclose(file);
    return found;
}

static const char *local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(local_name(attributes[0]), name) == 0)
            return attributes[1];
    return "";
}

static void on_open(void *context, const char *name, const char **attributes)
{
    XmlStream *stream = context;
    g_string_truncate(stream->text, 0);
    if (stream->handlers.open && !stream->stopped)
        stream->handlers.open(stream->context, local_name(name), attributes);
}

static void on_close(void *context, const char *name)
{
    XmlStream *stream = context;
    if (stream->handlers.close && !stream->stopped)
        stream->stopped = !stream->handlers.close(stream->context, local_name(name), stream->text->str);
    g_string_truncate(stream->text, 0);
}

static void on_text(void *context, const char *text, int length)
{
    const XmlStream *stream = context;
    g_string_append_len(stream->text, text, length);
}

/* Returns the fault, or NULL. */
static const char *stream_part(XmlStream *stream, zip_file_t *file)
{
    char chunk[CHUNK_BYTES];
    for (zip_int64_t total = 0; total <= LIMIT_FILE_BYTES;) {
        zip_int64_t count = zip_fread(file, chunk, sizeof chunk);
        if (count < 0)
            return "it is damaged";
        if (XML_Parse(stream->parser, chunk, (int)count, count == 0) != XML_STATUS_OK)
            return XML_ErrorString(XML_GetErrorCode(stream->parser));
        if (count == 0 || stream->stopped)
            return NULL;
        total += count;
    }
    return "it unpacks to more than the limit on a file's size";
}

bool archive_read_xml(const Reading *reading, Archive *archive, const char *part, XmlHandlers handlers,
                      void *context)
{
    g_autoptr(GString) text = g_string_new(NULL);
    XmlStream stream = {XML_ParserCreate(NULL), handlers, context, .text = text};
    XML_SetUserData(stream.parser, &stream);
    XML_SetElementHandler(stream.parser, on_open, on_close);
    XML_SetCharacterDataHandler(stream.parser, on_text);
    zip_file_t *file = zip_fopen(archive, part, ZIP_FL_NOCASE);
    const char *fault = file ? stream_part(&stream, file) : "it is missing or locked";
    if (fault)
        diag_file_error(reading->diags, reading->name, 0, "cannot read %s in this workbook: %s", part, fault);
    if (file)
        zip_fclose(file);
    XML_ParserFree(stream.parser);
    return !fault;
}
