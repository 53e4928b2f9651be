# A console is all that R knows of a model. That is enough to take it up again in a new job, as happens unasked once it
# has been saved and read, forked or interrupted.

# bcpc's samplers need this many to tune themselves, whatever a script asks of JAGS's.
least_warmup <- 1000

new_console <- function(code = NULL, data = list(), inits = list()) {
  fields <- list(code = code, data = data, inits = inits, iter = 0, adapting = TRUE, is_warm = FALSE)
  list2env(fields, parent = emptyenv(), hash = TRUE)
}

# It is exact in doubles.
hash <- function(value) {
  bytes <- as.integer(charToRaw(paste(unlist(value), collapse = " ")))
  Reduce(function(total, byte) (total * 257 + byte + 1) %% 17592186044399, bytes, 0)
}

# As in JAGS, it neither depends on R's own random numbers nor moves them.
fresh_seed <- function() {
  shared$seeds <- shared$seeds + 1
  hash(list(format(Sys.time(), "%s %OS6"), Sys.getpid(), tempfile(), shared$seeds))
}

is_rng <- function(values) {
  startsWith(as.character(names(values)), ".RNG.")
}

seed_of <- function(inits) {
  given <- lapply(inits, function(chain) lapply(chain[c(".RNG.name", ".RNG.seed", ".RNG.state")], as.character))
  if (any(unlist(lapply(inits, names)) %in% c(".RNG.seed", ".RNG.state"))) hash(given) else fresh_seed()
}

shaped <- function(values, dims) {
  if (length(dims) > 1) array(values, dims) else values
}

read_outline <- function(console, results) {
  arrays <- matrix(results[-(1:2)], 3)
  colnames(arrays) <- unlist(arrays[1, ])
  is_variable <- seq_len(ncol(arrays)) <= results[[2]]
  dims <- setNames(lapply(arrays[2, ], function(dims) if (length(dims) > 0) dims else 1), colnames(arrays))
  console$dims <- dims[is_variable]
  lengths <- vapply(console$dims, prod, 0)
  console$firsts <- cumsum(lengths) - lengths
  console$unknowns <- results[[1]]
  console$computed <- Map(function(dims, values) shaped(values, dims), dims[!is_variable], arrays[3, !is_variable])
}

start_job <- function(console, inits) {
  seed <- seed_of(inits)
  if (is.null(console$data_seed)) console$data_seed <- seed
  starts <- lapply(inits, function(chain) chain[!is_rng(chain)])
  job <- new_job(console$code, list(
    data = if (length(console$data) > 0) console$data, inits = if (any(lengths(starts) > 0)) starts,
    chains = length(inits), seed = seed, data_seed = console$data_seed, dialect = "jags", unobserved = TRUE
  ))
  read_outline(console, step(job, "compile")[-(1:4)])
  step(job, "monitor", 1, "")
  values <- step(job, "start")[[6]]
  if (!is.null(console$job)) discard(console$job)
  list2env(list(job = job, inits = inits, seed = seed, values = values, made = 0, is_warm = FALSE), console)
  job
}

job_of <- function(console) {
  job <- console$job
  if (core$worker_is_ready(job$worker)) job else start_job(console, state_of(console))
}

unknowns_of <- function(console, chain) {
  places <- console$unknowns
  values <- console$values[(chain - 1) * length(places) + seq_along(places)]
  state <- lapply(split(seq_along(places), findInterval(places, console$firsts)), function(own) {
    variable <- findInterval(places[own[1]], console$firsts)
    all <- rep(NA_real_, prod(console$dims[[variable]]))
    all[places[own] - console$firsts[[variable]] + 1] <- values[own]
    shaped(all, console$dims[[variable]])
  })
  setNames(state, names(console$dims)[as.integer(names(state))])
}

# The random state is what a later model needs to draw afresh, and always alike.
state_of <- function(console) {
  if (is.null(console$job)) return(console$inits)
  lapply(seq_along(console$inits), function(chain) {
    state <- unknowns_of(console, chain)
    given <- console$inits[[chain]]
    for (name in if (!console$is_warm) intersect(names(given), names(state))) {
      known <- !is.na(given[[name]]) & !is.na(as.vector(state[[name]]))
      state[[name]][known] <- given[[name]][known]
    }
    rng <- as.integer(c(console$seed %/% 2^22, console$seed %% 2^22, console$made %% 2^30, chain))
    name <- if (is.null(given[[".RNG.name"]])) "base::Mersenne-Twister" else given[[".RNG.name"]]
    c(list(.RNG.state = rng), state[sort(names(state), method = "radix")], list(.RNG.name = name))
  })
}

# What was made before an interrupt is kept.
sample_on <- function(console, job, name, count, progress) {
  reply <- core$ask(job$worker, list(name, c(job$number, count)), progress)
  if (length(reply) > 4L) {
    console$iter <- console$iter + reply[[5L]] - console$made
    console$made <- reply[[5L]]
    console$values <- reply[[6L]]
    console$is_warm <- TRUE
  }
  if (reply[[2L]] != 0 || nzchar(reply[[4L]]) || !is.null(attributes(reply))) settled(reply)
}

warm_job_of <- function(console, progress = FALSE, sweeps = 0) {
  if (console$is_warm && core$worker_is_ready(console$job$worker)) return(console$job)
  job <- job_of(console)
  if (!console$is_warm) sample_on(console, job, "adapt", max(sweeps, least_warmup), progress)
  job
}

advance <- function(console, count, progress = FALSE) {
  sample_on(console, warm_job_of(console, progress), "update", count, progress)
}

adapt_for <- function(console, count, progress = FALSE) {
  job_of(console)
  if (console$is_warm) return(advance(console, count, progress))
  warm_job_of(console, progress, count)
  console$iter <- console$iter + count
}
