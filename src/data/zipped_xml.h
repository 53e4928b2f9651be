/* zipped_xml.h: the XML files inside a zip archive, as streams of elements. */
#pragma once

#include "data/forms.h"

typedef struct zip Archive;

/* Borrows the bytes, and lives in the scratch arena. NULL after a fault. */
Archive *archive_open(const Reading *reading, Bytes bytes);
bool archive_has(Archive *archive, const char *part);

/* Whether the part has this short word anywhere, which is found far sooner than by reading its elements. */
bool archive_mentions(Archive *archive, const char *part, const char *word);

/* Names come without their namespace prefix. Either function may be NULL. */
typedef struct {
    void (*open)(void *context, const char *name, const char **attributes);
    /* `text` is what stood since the last tag. Returns false to end the reading. */
    bool (*close)(void *context, const char *name, const char *text);
} XmlHandlers;

/* Returns false after a fault. */
bool archive_read_xml(const Reading *reading, Archive *archive, const char *part, XmlHandlers handlers,
                      void *context);

/* "" if there is none of that name. */
const char *xml_attribute(const char **attributes, const char *name);
