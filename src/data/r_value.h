/* r_value.h: the little of R that data files use, evaluated as grammar/r_data.y reads it.
 *
 * A function that finds a fault reports it and sets `failed`, which ends the parse at the next token. */
#pragma once

#include "data/forms.h"

typedef struct RRecipe RRecipe;

typedef struct {
    const RRecipe *recipe; /* if its elements are not made yet */
    GArray *numbers;       /* NULL for a list */
    GPtrArray *texts;      /* in step with the numbers, if any element is a string; NULL for the others */
    GArray *members;       /* of a list: RMember */
    uint32_t rank;         /* 0 unless it was given dimensions */
    uint32_t dims[LIMIT_RANK];
    bool is_factor, is_frame;
    bool has_dot_data, has_dot_dim; /* BUGS writes structure(.Data = ..., .Dim = ...); R never writes .Data */
} RObject;

/* A lone number or string takes no memory of its own, since a file may hold millions. */
typedef struct {
    RObject *object; /* NULL for a lone one */
    double number;
    const char *text;
    Span span;
} RValue;

/* A range or a repeat is made only when it is needed, so a file that asks for too much is refused unmade. */
struct RRecipe {
    guint length;
    RValue items; /* to recycle; for a range, its start */
    guint each;   /* times that an item stands in a row; 0 for a range */
    double step;
};

typedef struct {
    const char *name; /* NULL if it has none */
    Span name_span;
    RValue value;
} RMember;

typedef struct {
    const char *name;
    Span span;
    GArray *arguments; /* RMember */
    RObject *joined;   /* for c(), which takes its arguments as they come */
} RCall;

typedef struct {
    const Reading *reading;
    void *scanner;
    Span token;
    double value_count;  /* made so far by ranges and repeats */
    GArray *definitions; /* RMember */
    bool written_by_r;   /* it has something that BUGS cannot read, such as 5L or 1:5 */
    bool failed;
} RParser;

void r_fail(RParser *parser, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A name or string as written, without its quotes. */
const char *r_text(RParser *parser, Span span);
RValue r_number(RParser *parser, Span span);
RValue r_constant(RParser *parser, Span span);
RValue r_negated(RParser *parser, RValue value, Span span);
RValue r_range(RParser *parser, RValue from, RValue to, Span span);

RCall *r_call_start(RParser *parser, Span name);
void r_call_add(RParser *parser, RCall *call, RMember argument);
RValue r_call_finish(RParser *parser, RCall *call, Span whole);

RObject *r_new_vector(RParser *parser);
/* The value as a vector. A list is a fault, and gives an empty one. */
RObject *r_vector(RParser *parser, RValue value);
guint r_length(RParser *parser, RValue value);
/* Empty, after a fault, if `length` more values would be too many. */
RObject *r_deferred(RParser *parser, double length, RRecipe recipe, Span span);
void r_append(RParser *parser, RObject *vector, double number, const char *text);
void r_append_element(RParser *parser, RObject *vector, const RObject *from, guint index);
/* Counts values that are about to be made. False, after a fault, if there would be too many. */
bool r_reserve(RParser *parser, double count, Span span);

/* Defined in grammar/r_data.l. */
int r_next_token(RParser *parser);
void r_parse(RParser *parser, const Source *source);
