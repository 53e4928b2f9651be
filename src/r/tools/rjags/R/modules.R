# JAGS's modules and factories choose among its samplers, and do not change a posterior. Here they are only noted.

factories <- list(
  basemod = list(
    sampler = c("base::Finite", "base::Slice"), rng = "base::BaseRNG",
    monitor = c("base::Variance", "base::Mean", "base::Trace")
  ),
  bugs = list(sampler = paste0(
    "bugs::", c("BinomSlice", "RW1", "Censored", "Sum", "DSum", "Conjugate", "Dirichlet", "MNormal")
  )),
  dic = list(monitor = paste0("dic::", c("WAIC", "PDTrace", "PD", "Deviance"))),
  glm = list(sampler = paste0("glm::", c("Holmes-Held", "Generic", "ScaledWishart", "ScaledGamma"))),
  lecuyer = list(rng = "lecuyer::RngStream"),
  mix = list(sampler = c("mix::TemperedMix", "mix::DirichletCat", "mix::LDA"))
)

shared$modules <- c("basemod", "bugs")
shared$inactive <- character()
shared$seeds <- 0

jags.version <- function() {
  package_version("4.3.2")
}

list.modules <- function() {
  shared$modules
}

load.module <- function(name, path, quiet = FALSE) {
  if (!is.character(name) || length(name) != 1) stop("invalid name")
  if (!name %in% names(factories)) {
    stop("JAGS's module ", name, " cannot run on bcpc, which stands in for ", toString(names(factories)))
  }
  if (!quiet && !name %in% shared$modules) message("module ", name, " loaded")
  shared$modules <- union(shared$modules, name)
  invisible()
}

unload.module <- function(name, quiet = FALSE) {
  if (!name %in% shared$modules) return(invisible(warning("module ", name, " not loaded")))
  if (!quiet) cat("Module", name, "unloaded\n")
  shared$modules <- setdiff(shared$modules, name)
  invisible()
}

list.factories <- function(type) {
  type <- match.arg(type, c("sampler", "monitor", "rng"))
  names <- as.character(unlist(lapply(factories[rev(shared$modules)], `[[`, type), use.names = FALSE))
  data.frame(factory = names, status = !names %in% shared$inactive)
}

set.factory <- function(name, type, state) {
  force(type)
  shared$inactive <- if (as.logical(state)) setdiff(shared$inactive, name) else union(shared$inactive, name)
  NULL
}

parallel.seeds <- function(factory, nchain) {
  if (!factory %in% list.factories("rng")$factory) stop("RNG factory not found: ", factory)
  base <- paste0("base::", c("Wichmann-Hill", "Marsaglia-Multicarry", "Super-Duper", "Mersenne-Twister"))
  lapply(rep_len(if (factory == "base::BaseRNG") base else factory, nchain), function(name) {
    list(.RNG.name = name, .RNG.state = as.integer(replicate(6, fresh_seed()) %% .Machine$integer.max))
  })
}

read.jagsdata <- function(file) {
  values <- new.env()
  source(file, local = values)
  as.list(values)
}

# BUGS fills an array with the last index fastest.
read.bugsdata <- function(file) {
  lapply(dget(file), function(x) if (is.null(dim(x))) x else aperm(array(x, rev(dim(x)))))
}

read.data <- function(file, format = c("jags", "bugs")) {
  if (match.arg(format) == "jags") read.jagsdata(file) else read.bugsdata(file)
}
