/* catalog.h: the data that a model can name: the files' arrays, and then the data block's results. */
#pragma once

#include "data/dataset.h"

/* The ids behind the numbers 1..count that factor() gave. */
typedef struct {
    const char *const *labels;
    uint32_t count;
    const char *misplaced; /* one that the fit lacked, and that sorts before one that it had; else NULL */
} Levels;

/* A missing element that a summary such as mean(x) took in. */
typedef struct {
    const char *name;
    uint32_t offset;
} Gap;

/* The columns of a matrix that design() made. */
typedef struct {
    uint32_t count;
    const char **labels;     /* as in R: siteB, age:siteB */
    const char **contrasts;  /* "site B rather than A"; NULL for a column that is no plain contrast */
    const char **conditions; /* for a main effect that is also in an interaction, "age is 0"; else NULL */
} Design;

typedef struct Given {
    const char *name;
    DataArray array;
    const DataArray *rival; /* other values under its name in a later file: a fault if it is used */
    const Dataset *table;   /* the one whose rows its first dimension runs over, or NULL */
    Levels levels;          /* if it is a factor */
    Levels row_levels;      /* if per() gave it */
    const char *const *terms[LIMIT_RANK]; /* a Design's labels, where a dimension runs over its columns */
    Gap gap;                              /* what its own missing values come from, if it has a name */
    bool computed;                        /* by the data block or an option */
    bool used;
    bool blamed; /* for a missing value */
} Given;

typedef struct Catalog {
    Arena *arena;
    GPtrArray *givens; /* in order of arrival */
    GHashTable *by_name;
    GPtrArray *whole_files;   /* of Dataset: before --where */
    GHashTable *columns_read; /* the names of the files' arrays that were used, by their addresses */
    GHashTable *designs;      /* from a Design's labels to the Design */
    GHashTable *mentioned;    /* every name in the model's text, or NULL */
} Catalog;

Catalog *catalog_new(Arena *arena);

void catalog_add_dataset(Catalog *catalog, const Dataset *dataset);

/* Replaces whatever has that name. */
Given *catalog_add(Catalog *catalog, Given given);

/* Forgets a column that has another size than a declaration gives to its name. */
void catalog_drop_misfit(Catalog *catalog, const char *name, double length);

void catalog_use(const Catalog *catalog, Given *given);

Given *catalog_find(const Catalog *catalog, const char *name);

/* The only column that differs from the name by case alone, unless the model names that too. */
Given *catalog_find_by_case(const Catalog *catalog, const char *name);

/* Where an element stands in its file: for a computed column, its row. */
Span catalog_element_span(Arena *arena, const Given *given, uint32_t offset);
