#include "report/plot/scale.h"

#include "report/plot/markup.h"

#include <stdlib.h>

static double next_round_step(double step)
{
    double decade = pow(10, floor(log10(step) + 1e-9)), leading = step / decade;
    return decade * (leading < 1.999 ? 2 : leading < 4.999 ? 5 : 10);
}

static void write_label(char *label, size_t room, double value, double step, double largest)
{
    char digits[24];
    int places = -(int)floor(log10(step) + 1e-9), figures = (int)floor(log10(largest)) + 1 + places;
    if (fabs(value) < step / 2)
        g_strlcpy(digits, "0", sizeof digits);
    else if ((largest < 1e6 && largest >= 1e-3) || (figures > 5 && abs(places) < 8))
        g_snprintf(digits, sizeof digits, "%.*f", MAX(places, 0), fabs(value));
    else
        g_snprintf(digits, sizeof digits, "%.*g", CLAMP(figures, 1, 15), fabs(value));
    g_snprintf(label, room, "%s%s", value <= -step / 2 ? "−" : "", digits);
}

static void place_ticks(Scale *scale, double step)
{
    double first = ceil(scale->low / step), largest = fmax(fabs(scale->low), fabs(scale->high));
    scale->widest = 0;
    for (scale->tick_count = 0; scale->tick_count < SCALE_MOST_TICKS; scale->tick_count++) {
        size_t k = scale->tick_count;
        scale->ticks[k] = (first + (double)k) * step;
        if (scale->ticks[k] > scale->high)
            break;
        write_label(scale->labels[k], sizeof scale->labels[k], scale->ticks[k], step, largest);
        scale->widest = fmax(scale->widest, markup_width(scale->labels[k], MARKUP_FONT_SIZE));
    }
}

Scale scale_new(const Axis *axis, double length, bool horizontal)
{
    const double farthest = 1e300;
    Extent extent = axis->extent.low <= axis->extent.high ? axis->extent : (Extent){0, 1};
    extent = (Extent){CLAMP(extent.low, -farthest, farthest), CLAMP(extent.high, -farthest, farthest)};
    double span = extent.high - extent.low, size = fmax(fabs(extent.low), fabs(extent.high));
    double margin = span > fmax(size * 1e-12, 1e-290) ? span / 25 : size > 1e-280 ? size / 10 : 1;
    Scale scale = {.low = extent.low - margin, .high = extent.high + margin};
    span = scale.high - scale.low;
    double step = pow(10, floor(log10(span)) - 1);
    step = axis->whole ? fmax(step, 1) : step;
    for (;;) {
        place_ticks(&scale, step);
        double gap = step / span * length, needed = horizontal ? fmax(scale.widest + 12, 34) : 24;
        if (gap >= needed && scale.tick_count < SCALE_MOST_TICKS)
            return scale;
        step = next_round_step(step);
    }
}
