/* markup.h: users' text inside HTML and SVG, where it must stay text. */
#pragma once

#include "runtime/base/arena.h"

#include <stdbool.h>

enum { MARKUP_FONT_SIZE = 12 };

/* Appends `text`, escaped, between two pieces of markup. */
void markup_text(GString *out, const char *before, const char *text, const char *after);

/* About how wide the text is drawn, erring on the wide side. */
double markup_width(const char *text, double font_size);

/* With its middle left out if it is wider than `room`. */
const char *markup_fit(Arena *arena, const char *text, double font_size, double room);

/* The start of a drawing. One that stands alone is a whole file. */
void markup_open_svg(GString *out, double width, double height, const char *title, bool alone);
