/* svg.h: figures as SVG that needs no script, style sheet or font file. */
#pragma once

#include "report/plot/figure.h"

/* A whole file: the key above a grid of the panels. */
void svg_write_figure(const Figure *figure, GString *out);

/* For a page, where each panel is a drawing of its own, so that they can flow to fit a phone. */
void svg_write_flowing(const Figure *figure, GString *out);
