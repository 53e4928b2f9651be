test_that("a fit gives the exact posterior, as a data frame and as draws", {
  fit <- bcpc(mean_model, mean_data, seed = 1, iter = 4000)
  row <- summary(fit)
  expect_named(row, c("variable", "mean", "sd", "q2.5", "median", "q97.5", "mcse_mean", "ess_bulk", "ess_tail", "rhat"))
  expect_lt(abs(row$mean - 2), 4 * row$mcse_mean)
  expect_equal(row$sd, sqrt(0.2), tolerance = 0.03)
  expect_equal(summary(fit, expr = c(high = "mu > 2"))$mean, 0.5, tolerance = 0.04)
  chains <- coda::as.mcmc.list(fit)
  expect_equal(coda::mcpar(chains[[4]]), c(1001, 5000, 1))
  expect_equal(mean(unlist(chains)), row$mean, tolerance = 1e-12)
  expect_output(print(fit), "^Converged after 4 chains of 4000")
  skip_if_not_installed("posterior")
  expect_identical(as.vector(posterior::as_draws(fit)), as.vector(unlist(chains)))
})

test_that("a file and a frame give the same draws, and set.seed fixes them", {
  file <- tempfile(fileext = ".csv")
  on.exit(unlink(file))
  utils::write.csv(mean_data, file, row.names = FALSE)
  draws <- function(data, seed) {
    set.seed(seed)
    coda::as.mcmc.list(bcpc(mean_model, data))
  }
  expect_identical(draws(file, 1), draws(mean_data, 1))
  expect_false(identical(draws(mean_data, 1), draws(mean_data, 2)))
})

test_that("numbers, arrays, factors and dates arrive as they are", {
  as_seen <- function(data, formula, ...) {
    model <- sprintf("model { z ~ dnorm(mu, 1)\n mu ~ dnorm(0, 1)\n seen <- %s }", formula)
    fit <- bcpc(model, data, set = c(z = 0), ...)
    unname(coda::as.mcmc.list(fit, monitor = "seen")[[1]][1, ])
  }
  awkward <- c(1 / 3, 0.1 + 0.2, 2^53 - 1, -1e-300, pi * 1e200, -0.05, 1234.567891, 1e15, 0)
  expect_identical(as_seen(list(x = awkward), "x"), awkward)
  cube <- array(1:24, 2:4, list(NULL, letters[1:3], NULL))
  expect_equal(as_seen(list(x = cube), "x[2, 1, ]", dialect = "bugs"), cube[2, 1, ])
  frame <- data.frame(
    day = as.Date("2020-03-01") + 0:2, arm = factor(c("b", "a", "b"), c("b", "a")), dose = factor(c(10, 20, 10)),
    on = c(TRUE, FALSE, NA), "a name" = c("\u00e9", "x\"y", "\u00e9"), check.names = FALSE
  )
  expect_equal(as_seen(frame, "day"), as.numeric(frame$day))
  expect_equal(as_seen(frame, "c(arm, dose)"), c(1, 2, 1, 10, 20, 10))
  expect_equal(as_seen(frame, "day", where = "arm == 'a' && !on"), as.numeric(frame$day[2]))
  expect_equal(as_seen(frame, "day", where = "`a name` == 'x\"y'"), as.numeric(frame$day[2]))
  skip_if_not_installed("tibble")
  expect_equal(as_seen(tibble::tibble(x = c(a = 1.5, b = 2), other = list(mean, 1i)), "x"), c(1.5, 2))
})

test_that("a fault is an error with the model's line", {
  expect_error(bcpc("model {\n y ~ dnrm(0, 1) }", list(y = 1)), "model:2:.*did you mean dnorm", class = "bcpc_error")
  expect_error(bcpc(mean_model, mean_data, itr = 5), "did you mean --iter")
  expect_error(bcpc(mean_model, list(1:4)), "every member has a name")
  said <- tryCatch(bcpc("model { y[2] ~ dpois(m)\n m ~ dexp(1) }", list(y = c(1, 2.5))), error = conditionMessage)
  expect_match(said, "y[2] is 2.5", fixed = TRUE)
  expect_no_match(said, "0x1")
})

test_that("an unconverged fit warns, and can be resumed", {
  expect_warning(fit <- bcpc(mean_model, mean_data, iter = 20, seed = 1), class = "bcpc_unconverged")
  expect_output(print(fit), "NOT converged")
  expect_warning(summary(fit), "has not converged")
  expect_identical(summary(resume(fit, iter = 1000)), summary(bcpc(mean_model, mean_data, iter = 1000, seed = 1)))
})

test_that("a fit may be kept in a folder, which is not lost by accident", {
  folder <- tempfile()
  on.exit(unlink(folder, recursive = TRUE))
  fit <- bcpc(mean_model, mean_data, out = folder)
  expect_error(bcpc(mean_model, mean_data, out = folder), "overwrite")
  expect_identical(summary(open_run(folder)), summary(fit))
})

test_that("loo leaves out subjects, with their effects integrated out", {
  skip_if_not_installed("loo")
  set.seed(1)
  visits <- data.frame(who = rep(letters[1:12], 2), y = rnorm(12) + rnorm(24))
  model <- "data { id <- factor(who) }
    model { for (r in 1:24) { y[r] ~ dnorm(a[id[r]], 1) }
      for (i in 1:12) { a[i] ~ dnorm(mu, 1) }
      mu ~ dnorm(0, 1) }"
  log_marginal <- function(rows) {
    covariance <- 1 + outer(visits$who[rows], visits$who[rows], "==") + diag(sum(rows))
    -(sum(rows) * log(2 * pi) + log(det(covariance)) + sum(visits$y[rows] * solve(covariance, visits$y[rows]))) / 2
  }
  exact <- sum(vapply(letters[1:12], function(who) log_marginal(visits$who != "") - log_marginal(visits$who != who), 0))
  fit <- bcpc(model, visits, seed = 1)
  result <- loo::loo(fit)
  expect_equal(nrow(result$pointwise), 12)
  expect_lt(abs(result$estimates["elpd_loo", "Estimate"] - exact), 0.1)
  table <- suppressMessages(compare(fit, again = fit, by = "who"))
  expect_setequal(table$run, c("fit", "again"))
  expect_lt(abs(table$elpd_loo[1] - exact), 0.1)
})

test_that("a cohort goes from its table to findings, figures, predictions and a report", {
  cohort <- shipped("cohort.csv")
  model <- new_model(id = "id", time = "t", outcome = "y2", covariates = ~ I(id > 100))
  fit <- bcpc(model, cohort, seed = 1, ess = 100, threads = 2)
  found <- findings(fit)
  expect_named(found, c("finding", "outcome", "term", "mean", "lower", "upper", "probability", "status"))
  change <- found[found$finding == "change", ]
  expect_true(change$lower < 11.5 && change$upper > 11.5)
  expect_output(print(findings(fit, sentences = TRUE)), "y2 changes course")
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_equal(plot(fit)[[1]]$panels[[1]]$y$label, "y2")
  expect_gt(length(plot(fit, "chains")), 1)
  expect_error(plot(fit, "nothing"), "population")
  predicted <- predict(fit, data.frame(id = 1, t = c(15, 30)))
  expect_lt(predicted$mean[2], predicted$mean[1])
  page <- report(fit, tempfile(fileext = ".html"))
  expect_no_match(paste(readLines(page), collapse = ""), tempdir(), fixed = TRUE)
  expect_error(report(fit, page), "exists")
  unlink(page)
})

test_that("any other command can be run", {
  expect_output(print(command("explain", mean_model, data = mean_data)), "mu")
  moved <- command("sensitivity", mean_model, data = mean_data, scenario = "mu ~ dnorm(10, 4)", seed = 1)
  expect_equal(moved$mean, c(2, 6.25), tolerance = 0.02)
})
