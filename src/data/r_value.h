/* r_value.h: the little of R that data files use, evaluated as grammar/r_data.y reads it.
 *
 * A function that finds a fault reports it and sets `failed`, which ends the parse at the next token. */
#pragma once

#include "data/forms.h"

typedef struct RRecipe RRecipe;

typedef struct {
    const RRecipe *recipe;   /* if its elements are not made yet */
    GArray *numbers;         /* NULL for a list */
    GPtrArray *texts;        /* in step with the numbers, if any element is a string; NULL for the others */
    GPtrArray *spellings;    /* of numbers such as 1.10, as far as the last of them; NULL for the others */
    GArray *members;         /* of a list: RMember */
    const char *fault;       /* why its values cannot be known, to follow its name in a message */
    const GPtrArray *levels; /* of a factor, whose codes are the numbers */
    uint32_t rank;           /* 0 unless it was given dimensions */
    uint32_t dims[LIMIT_RANK];
    bool is_frame, is_date;
    bool has_dot_data, has_dot_dim; /* BUGS writes structure(.Data = ..., .Dim = ...); R never writes .Data */
} RObject;

/* A lone number or string takes no memory of its own, since a file may hold millions. */
typedef struct {
    RObject *object; /* NULL for a lone one */
    double number;
    const char *text;
    Span span;
    const char *spelling; /* of a lone number, if it has one of its own */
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

typedef struct RCall {
    const char *name;
    Span span;
    struct RCall *outer;
    GArray *arguments; /* RMember */
    RObject *joined;   /* for c(), which takes its arguments as they come */
} RCall;

typedef struct {
    const Reading *reading;
    void *scanner;
    Span token;
    int held_token;
    RCall *call; /* the innermost that is open */
    bool skips_argument;
    bool has_all_digits; /* some number shows that R wrote them exactly, as dump() does and dput() does not */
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
bool r_call_ignores(const RCall *call, const char *argument);
RValue r_call_finish(RParser *parser, RCall *call, Span whole);

/* Whether r_apply_class reads an attribute of this name. */
bool r_class_reads(const char *attribute);
/* The plain values that an object stands for, given the arguments (RMember) of its structure(). */
RObject *r_apply_class(RParser *parser, RObject *object, const GArray *attributes);

RObject *r_new_vector(RParser *parser);
/* The value as a vector. A list is a fault, and gives an empty one. */
RObject *r_vector(RParser *parser, RValue value);
guint r_length(RParser *parser, RValue value);
/* Empty, after a fault, if `length` more values would be too many. */
RObject *r_deferred(RParser *parser, double length, RRecipe recipe, Span span);
void r_append(RParser *parser, RObject *vector, double number, const char *text);
void r_append_lone(RParser *parser, RObject *vector, RValue value);
void r_append_element(RParser *parser, RObject *vector, const RObject *from, guint index);
const char *r_spelling(const RObject *vector, guint index);
const RValue *r_member(const GArray *members, const char *name); /* NULL if there is none */
/* Counts values that are about to be made. False, after a fault, if there would be too many. */
bool r_reserve(RParser *parser, double count, Span span);

/* Defined in grammar/r_data.l. */
int r_next_token(RParser *parser);
void r_parse(RParser *parser, const Source *source);
