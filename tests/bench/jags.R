# Runs JAGS on the conformance case in the working folder, and prints the CPU seconds spent in JAGS alone.
# Usage: Rscript jags.R CHAINS SEED run ITERATIONS DRAWS.csv   the case's warm-up, then ITERATIONS a chain
#        Rscript jags.R CHAINS SEED time SECONDS               adapts for about SECONDS, then samples for as long
suppressMessages(library(rjags))
arguments <- commandArgs(TRUE)
chains <- as.integer(arguments[1])
seed <- as.integer(arguments[2])
amount <- as.numeric(arguments[4])
case <- jsonlite::fromJSON("case.json")

cpu <- function(work) sum(system.time(work, gcFirst = FALSE)[1:2])

read_values <- function(files) {
  values <- new.env()
  for (file in files) sys.source(file, values)
  as.list(values)
}

# Calls step(n) with n doubling until the time is up; gives the seconds an iteration.
pace <- function(step, seconds) {
  used <- done <- 0
  while (used < seconds) {
    n <- max(5, min(done, ceiling(done * (seconds - used) / max(used, 0.001))))
    used <- used + cpu(step(n))
    done <- done + n
  }
  used / done
}

write_draws <- function(samples, file) {
  nodes <- lapply(unname(samples), function(node) as.matrix(as.mcmc.list(node)))
  draws <- do.call(cbind, nodes)[, names(case$reference), drop = FALSE]
  write.csv(cbind(draws, .chain = rep(seq_len(chains), each = amount)), file, row.names = FALSE)
}

for (module in case$jags_modules) load.module(module, quiet = TRUE)
data <- read_values(case$data)
inits <- lapply(seq_len(chains), function(chain)
  c(read_values(case$inits), .RNG.name = "base::Mersenne-Twister", .RNG.seed = seed * chains + chain))
cat("compile", cpu(model <- jags.model(case$model, data, inits, chains, n.adapt = 0, quiet = TRUE)), "\n")

advance <- function(n) update(model, n, progress.bar = "none")
stop_adapting <- function() invisible(adapt(model, 0, end.adaptation = TRUE))
draw <- function(n) jags.samples(model, case$monitor, n, progress.bar = "none")

if (arguments[3] == "time") {
  invisible(pace(advance, amount))
  stop_adapting()
  cat("iteration", pace(draw, amount), "\n")
} else {
  cat("warmup", cpu({ advance(case$warmup / 2); stop_adapting(); advance(case$warmup / 2) }), "\n")
  cat("sampling", cpu(samples <- draw(amount)), "\n")
  write_draws(samples, arguments[5])
}
