use_as_rjags()
library(stand_in, character.only = TRUE)

jags_of <- function(text = mean_model, data = as.list(mean_data), chains = 2, seed = 1, ...) {
  inits <- lapply(seq_len(chains), function(k) list(.RNG.name = "base::Wichmann-Hill", .RNG.seed = seed + k))
  jags.model(textConnection(text), data, inits, chains, ...)
}

test_that("draws have rjags's shapes, names and numbers", {
  text <- "model { for (i in 1:2) { y[i] ~ dnorm(b[i], 1)\n b[i] ~ dnorm(0, 1)\n w[i, 2] <- 10 * i + b[i] } }"
  model <- jags_of(text, list(y = c(2, NA)), n.adapt = 100)
  update(model, 50)
  draws <- coda.samples(model, c("y", "w", "b[2]"), 6001, thin = 3)
  expect_equal(coda::varnames(draws), c("b[2]", "w[1,2]", "w[2,2]", "y[1]", "y[2]"))
  expect_equal(coda::mcpar(draws[[2]]), c(153, 6150, 3))
  expect_lt(max(abs(colMeans(as.matrix(draws)) - c(0, 11, 20, 2, 0))), 4 * sqrt(2 / 4000))
  expect_equal(coef(model, 2)$y, c(NA, draws[[2]][[2000, "y[2]"]]))
  expect_equal(dim(jags.samples(model, "w", 5)$w), c(2, 2, iteration = 5, chain = 2))
  expect_setequal(variable.names(model), c("y", "b", "w"))
  expect_warning(expect_error(coda.samples(model, "z", 1), "No valid monitors"), "Variable z not found")
})

test_that("means and variances are those of the trace, however the run is divided", {
  found <- jags.samples(jags_of(), "mu", 300, type = c("trace", "mean", "variance"))
  expect_equal(as.vector(found$mean$mu), colMeans(found$trace$mu[1, , ]))
  expect_equal(as.vector(found$variance$mu), apply(found$trace$mu[1, , ], 2, var))
  own <- asNamespace(stand_in)
  most <- own$most_held
  unlockBinding("most_held", own)
  on.exit(assign("most_held", most, own))
  own$most_held <- 14
  expect_equal(jags.samples(jags_of(), "mu", 300, type = c("trace", "mean", "variance")), found)
})

test_that("the deviance and its penalties have their exact values", {
  model <- jags_of(chains = 3)
  dic <- dic.samples(model, 20000)
  exact <- stats::setNames(log(2 * pi) + (1:4 - 2)^2 + 0.2, sprintf("y[%d]", 1:4))
  expect_equal(unclass(dic$deviance), exact, tolerance = 0.01)
  expect_equal(sum(dic$penalty), 4 / 5, tolerance = 0.04)
  expect_equal(dic.samples(model, 20000, type = "popt")$penalty[[2]], 2 / 4, tolerance = 0.1)
  expect_equal(sum(dic - dic), 0)
  expect_error(dic.samples(jags_of(chains = 1), 10), "2 or more")
})

test_that("seeds fix a model, and R's own numbers are left alone", {
  draws <- function(...) coda.samples(jags_of(...), "mu", 5)
  expect_identical(draws(), draws())
  expect_false(identical(draws(), draws(seed = 7)))
  set.seed(1)
  before <- .Random.seed
  unseeded <- replicate(2, unlist(coda.samples(jags.model(textConnection(mean_model), mean_data), "mu", 1)))
  expect_true(unseeded[1] != unseeded[2])
  expect_identical(.Random.seed, before)
})

test_that("a model that is saved, forked or recompiled goes on with new draws and the same generated data", {
  model <- jags_of("data { y ~ dnorm(0, 1) }\n model { y ~ dnorm(mu, 1)\n mu ~ dnorm(0, 1) }", list())
  more <- function(model) unlist(coda.samples(model, "mu", 20))
  first <- more(model)
  copy <- unserialize(serialize(model, NULL))
  expect_identical(copy$state(), model$state())
  forked <- parallel::mccollect(parallel::mcparallel(more(model)))[[1]]
  expect_identical(forked, more(copy))
  copy$recompile()
  expect_equal(anyDuplicated(c(first, forked, more(copy), more(model))), 0)
  expect_identical(copy$data(), model$data())
})

test_that("an interrupt keeps the model, and a crash is an error", {
  model <- jags_of(n.adapt = 0)
  shortly("kill -INT $R")
  expect_equal(tryCatch(update(model, 1e11), interrupt = function(e) "stopped"), "stopped")
  expect_gt(model$iter(), 0)
  shortly("kill -KILL $WORKERS")
  expect_error(update(model, 1e11), "signal 9")
  expect_equal(coda::niter(coda.samples(model, "mu", 3)), 3)
})

test_that("it takes what rjags takes, and says what it cannot", {
  prior <- coda.samples(jags_of(data = list(y = rep(NA, 4))), "y[1]", 4000)
  expect_equal(var(unlist(prior)), 2, tolerance = 0.07)
  expect_equal(jags_of(data = list2env(list(y = factor(c(5, 7)), i = 9, length = 1)))$data(), list(y = c(1, 2)))
  expect_warning(jags_of(data = list(y = 1, n = 1)), "Unused variable \"n\"")
  made <- jags.samples(jags_of("data { y ~ dbern(1) }\n model { fake <- 0 }", list(), 1), "y", 1)
  expect_equal(as.vector(made$y), 1)
  expect_equal(coef(jags.model(textConnection(mean_model), mean_data, list(mu = 9), n.adapt = 0)), list(mu = 9))
  expect_error(jags_of("model {\n y ~ dnorm(0, 1) +\n }"), "model:2")
  expect_error(load.module("msm"), "cannot run on bcpc")
  expect_equal(system2("jags", stderr = FALSE), 1)
})

test_that("copies of rjags's own code reach it by its native routines", {
  routine <- function(name, ...) .Call(name, ..., PACKAGE = stand_in)
  model <- jags_of(n.adapt = 0)
  expect_true(routine("is_adapting", model$ptr()))
  routine("update", model$ptr(), 7)
  expect_equal(routine("get_iter", model$ptr()), 7)
})

test_that("a new R finds the stand-in, though its own start-up files replace R_LIBS", {
  settings <- tempfile()
  on.exit(unlink(settings))
  writeLines("R_LIBS=/nowhere", settings)
  for (env in list(character(), paste0("R_ENVIRON_USER=", settings))) {
    expect_equal(in_new_r(cat(exists("runs_on_bcpc", asNamespace(paste0("r", "jags")))), env), "TRUE")
  }
})

# R CMD check and lintr do not look inside it.
test_that("the stand-in's code uses no name that it lacks", {
  expect_silent(codetools::checkUsageEnv(asNamespace(stand_in), suppressLocalUnused = TRUE))
})
