#include "store/settings.h"

const char *const engine_names[] = {
    [ENGINE_AUTO] = "auto", [ENGINE_INTERP] = "interp", [ENGINE_JIT] = "jit", NULL};
const char *const dialect_names[] = {
    [DIALECT_UNKNOWN] = "auto", [DIALECT_JAGS] = "jags", [DIALECT_BUGS] = "bugs", NULL};
const char *const without_names[] = {"collapse", "blocks",    "batches", "conjugacy",
                                     "jumps",    "gradients", NULL};

static bool find_name(const char *const *names, const char *name, unsigned *index)
{
    for (*index = 0; names[*index]; ++*index)
        if (g_strcmp0(names[*index], name) == 0)
            return true;
    return false;
}

json_t *settings_text(const char *bytes)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    return json_string(valid);
}

FitInputs settings_as_used(const FitInputs *inputs, const Model *model)
{
    Source *snapshots = ARENA_NEW(model->arena, Source, model->dataset_count);
    for (size_t k = 0; k < model->dataset_count; k++)
        snapshots[k] = model_snapshot(model, k);
    FitInputs used = *inputs;
    used.model.data = snapshots;
    used.model.data_count = model->dataset_count;
    used.model.where = NULL;
    return used;
}

/* An option's text goes in the manifest, where people can read it; a file's is copied. */
static json_t *store_source(Folder *folder, const Source *source, Diags *diags)
{
    json_t *text = g_str_has_prefix(source->name, "--") ? json_string(source->text) : NULL;
    g_autofree char *name = g_strconcat(source->name, snapshot_recognise(source) ? ".used" : "", NULL);
    json_t *stored = text ? json_pack("{so}", "text", text)
                          : folder_put(folder, FOLDER_INPUTS, name, source->text, source->length, diags);
    json_object_set_new(stored, "name", settings_text(source->name));
    return stored;
}

static bool store_sources(Folder *folder, json_t *stored, const char *member, const Source *sources,
                          size_t count, Diags *diags)
{
    json_t *list = json_array();
    json_object_set_new(stored, member, list);
    for (size_t k = 0; k < count; k++)
        if (json_array_append_new(list, store_source(folder, &sources[k], diags)) != 0)
            return false;
    return true;
}

json_t *settings_store_inputs(Folder *folder, const FitInputs *inputs, Diags *diags)
{
    const ModelInputs *model = &inputs->model;
    json_auto_t *stored =
        json_pack("{ss sb}", "dialect", dialect_names[model->dialect], "prior_only", model->prior_only);
    bool ok = store_sources(folder, stored, "model", model->model, 1, diags) &&
              store_sources(folder, stored, "data", model->data, model->data_count, diags) &&
              store_sources(folder, stored, "set", model->sets, model->set_count, diags) &&
              store_sources(folder, stored, "where", model->where, model->where ? 1 : 0, diags) &&
              store_sources(folder, stored, "prior", model->priors, model->prior_count, diags) &&
              store_sources(folder, stored, "inits", inputs->inits, inputs->init_count, diags);
    return ok ? json_incref(stored) : NULL;
}

typedef struct {
    Arena *arena;
    const char *path;
    json_t *stored;
    Diags *diags;
} Loader;

static bool load_sources(const Loader *loader, const char *member, const Source **sources, size_t *count)
{
    json_t *list = json_object_get(loader->stored, member);
    if (!json_is_array(list))
        return folder_damaged(loader->path, member, loader->diags);
    *count = json_array_size(list);
    Source *loaded = ARENA_NEW(loader->arena, Source, *count);
    *sources = *count > 0 ? loaded : NULL;
    for (size_t k = 0; k < *count; k++) {
        json_t *entry = json_array_get(list, k);
        Source *source = &loaded[k];
        if (json_unpack(entry, "{ss s?s%}", "name", &source->name, "text", &source->text, &source->length) !=
            0)
            return folder_damaged(loader->path, member, loader->diags);
        if (!source->text)
            source->text = folder_get(loader->arena, loader->path, entry, &source->length, loader->diags);
        if (!source->text)
            return false;
    }
    return true;
}

bool settings_load_inputs(Arena *arena, const char *path, json_t *stored, FitInputs *inputs, Diags *diags)
{
    Loader loader = {arena, path, stored, diags};
    ModelInputs *model = &inputs->model;
    const char *dialect_name = NULL;
    int prior_only = 0;
    unsigned dialect = 0;
    if (json_unpack(stored, "{ss sb}", "dialect", &dialect_name, "prior_only", &prior_only) != 0 ||
        !find_name(dialect_names, dialect_name, &dialect))
        return folder_damaged(path, "inputs", diags);
    model->dialect = (Dialect)dialect;
    model->prior_only = prior_only;
    size_t models = 0, wheres = 0;
    return load_sources(&loader, "model", &model->model, &models) &&
           load_sources(&loader, "data", &model->data, &model->data_count) &&
           load_sources(&loader, "set", &model->sets, &model->set_count) &&
           load_sources(&loader, "where", &model->where, &wheres) &&
           load_sources(&loader, "prior", &model->priors, &model->prior_count) &&
           load_sources(&loader, "inits", &inputs->inits, &inputs->init_count) &&
           ((models == 1 && wheres <= 1) || folder_damaged(path, "inputs", diags));
}

void settings_store_options(json_t *manifest, const FitOptions *options)
{
    const SamplerOptions *sampler = &options->sampler;
    json_t *without = json_array();
    for (unsigned bit = 0; without_names[bit]; bit++)
        if (sampler->without >> bit & 1)
            json_array_append_new(without, json_string(without_names[bit]));
    json_object_set_new(manifest, "seed", json_integer((json_int_t)sampler->seed));
    json_object_set_new(manifest, "options",
                        json_pack("{sI sI sI sI sI sf sf so ss sI}", "chains", (json_int_t)sampler->chains,
                                  "warmup", (json_int_t)sampler->warmup, "iter",
                                  (json_int_t)options->iterations, "thin", (json_int_t)options->thin, "keep",
                                  (json_int_t)options->kept_draws, "ess", options->ess, "max_time",
                                  options->max_seconds, "without", without, "engine",
                                  engine_names[sampler->engine], "threads", (json_int_t)sampler->threads));
}

static bool load_count(json_t *object, const char *member, uint64_t least, uint64_t most, uint64_t *count)
{
    json_t *value = json_object_get(object, member);
    *count = (uint64_t)json_integer_value(value);
    return json_is_integer(value) && least <= *count && *count <= most;
}

static bool load_without(json_t *names, unsigned *without)
{
    for (size_t k = 0; k < json_array_size(names); k++) {
        unsigned bit = 0;
        if (!find_name(without_names, json_string_value(json_array_get(names, k)), &bit))
            return false;
        *without |= 1U << bit;
    }
    return json_is_array(names);
}

bool settings_load_options(json_t *manifest, FitOptions *options)
{
    *options = fit_default_options();
    SamplerOptions *sampler = &options->sampler;
    json_t *stored = json_object_get(manifest, "options");
    uint64_t chains = 0;
    bool ok = load_count(manifest, "seed", 0, INT64_MAX, &sampler->seed) &&
              load_count(stored, "chains", 1, FIT_MAX_CHAINS, &chains) &&
              load_count(stored, "warmup", 0, FIT_MAX_ITERATIONS, &sampler->warmup) &&
              load_count(stored, "iter", 0, FIT_MAX_ITERATIONS, &options->iterations) &&
              load_count(stored, "thin", 1, FIT_MAX_ITERATIONS, &options->thin) &&
              load_count(stored, "keep", 0, FIT_MAX_ITERATIONS, &options->kept_draws) &&
              json_unpack(stored, "{sF sF}", "ess", &options->ess, "max_time", &options->max_seconds) == 0 &&
              load_without(json_object_get(stored, "without"), &sampler->without);
    sampler->chains = (uint32_t)chains;
    return ok && options->ess > 0 && options->ess <= FIT_MAX_ITERATIONS && options->max_seconds >= 0;
}
