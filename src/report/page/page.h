/* page.h: an HTML page that needs nothing but itself. Every text that it is given stays text. */
#pragma once

#include "output/table.h"
#include "report/plot/marks.h"

/* A figure as a file of its own. */
typedef struct {
    const char *name; /* ending in .svg; no two of a page's are alike */
    const GString *svg;
} PageFile;

typedef struct {
    Arena *arena;
    GString *body, *contents;
    GArray *files;
    const char *prefix; /* of the names of the files that follow; may be NULL */
    const char *caveat; /* begins the captions that follow; may be NULL */
    const char *const
        *marked; /* how the names begin of the figures that go in `marks`; it ends in NULL, or is NULL */
    json_t *marks;
    unsigned sections;
} Page;

Page *page_new(Arena *arena);

void page_section(Page *page, const char *heading);
void page_subheading(Page *page, const char *heading);
void page_paragraph(Page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
void page_verdict(Page *page, bool good, const char *headline, const char *detail);
void page_listing(Page *page, const char *text);
void page_items(Page *page, const char *const *items); /* ending in NULL */

/* On a narrow screen each row becomes a card. `marks` may be NULL, or has for each row NULL or a word of
 * warning. */
void page_table(Page *page, const Table *table, const char *const *marks);

/* What follows is hidden behind its summary, unless `open`, until page_unfold. */
void page_fold(Page *page, const char *summary, bool open);
void page_unfold(Page *page);

/* Each has a link that saves it. A figure with no panels is left out. */
void page_figure(Page *page, const Figure *figure);
void page_drawing(Page *page, const char *name, const char *caption, const GString *svg);

const GString *page_finish(Page *page, const char *title);
