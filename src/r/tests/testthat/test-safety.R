test_that("an interrupt keeps the draws, and there is a progress bar", {
  shortly("kill -INT $R")
  bar <- capture.output(
    expect_warning(fit <- endless(progress = TRUE), "was interrupted", class = "bcpc_unconverged"),
    type = "message"
  )
  expect_match(bar, "iteration [0-9]+/", all = FALSE)
  expect_gt(coda::niter(suppressWarnings(coda::as.mcmc.list(fit))), 0)
  expect_length(scratch_folders(), 0)
})

test_that("a crash is an error, and leaves nothing behind", {
  shortly("kill -SEGV $WORKERS")
  expect_error(endless(), "signal 11", class = "bcpc_error")
  expect_length(scratch_folders(), 0)
  expect_true(bcpc(mean_model, mean_data, seed = 1)$converged)
})

test_that("a lack of memory is an error", {
  skip_if(Sys.which("prlimit") == "")
  shortly("for worker in $WORKERS; do prlimit --pid $worker --as=100000000; done")
  wide <- "model { y ~ dnorm(mu, 1)\n mu ~ dnorm(0, 1) }"
  worker <- worker_start()
  on.exit(worker_close(worker))
  Sys.sleep(1.5)
  ask(worker, job_request(1, NA, list(model_of(wide)), list(data = list(y = 1), threads = 1)))
  for (step in c("compile", "start")) ask(worker, list(step, 1))
  expect_error(settle(ask(worker, list("update", c(1, 1e9)))), "memory", class = "bcpc_error")
})

test_that("the data leave the disk even if R is killed", {
  home <- tempfile()
  dir.create(home)
  on.exit(unlink(home, recursive = TRUE))
  said <- in_new_r(env = paste0("TMPDIR=", home), {
    system(sprintf("sleep 1 && find %s -name run.json && kill -KILL %d &", tempdir(), Sys.getpid()))
    bcpc::bcpc("model { y ~ dnorm(mu, 1)\n mu ~ dnorm(0, 1) }", list(y = 1), iter = 1e12, thin = 1e4, checkpoint = 0.1)
  })
  expect_match(said, "run.json", all = FALSE)
  for (attempt in 1:50) if (length(list.files(home, recursive = TRUE)) > 0) Sys.sleep(0.1)
  expect_length(list.files(home, recursive = TRUE), 0)
})

test_that("a fit survives saving, and goes to parallel workers", {
  fit <- unserialize(serialize(bcpc(mean_model, mean_data, seed = 1), NULL))
  expect_length(scratch_folders(), 0)
  expect_identical(parallel::mclapply(list(fit, fit), summary, mc.cores = 2), rep(list(summary(fit)), 2))
  cluster <- parallel::makeCluster(1)
  on.exit(parallel::stopCluster(cluster))
  parallel::clusterCall(cluster, loadNamespace, "bcpc", lib.loc = .libPaths())
  expect_identical(parallel::clusterCall(cluster, summary, fit)[[1]], summary(fit))
})
