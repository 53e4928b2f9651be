# Runs clients of rjags unchanged, on JAGS and then on bcpc, and prints their times and how far their posteriors differ.
# Usage: Rscript clients.R. It needs bcpc and the real rjags installed, and skips a client that is not.

schools <- function() {
  for (j in 1:J) {
    y[j] ~ dnorm(theta[j], tau.y[j])
    theta[j] ~ dnorm(mu, tau)
    tau.y[j] <- pow(sd[j], -2) # nolint: object_name_linter.
  }
  mu ~ dnorm(0.0, 1.0E-6)
  tau <- pow(sigma, -2)
  sigma ~ dunif(0, 1000)
}
environment(schools) <- globalenv()
scores <- list(J = 8, y = c(28, 8, -3, 7, -1, 1, 18, 12), sd = c(15, 10, 16, 11, 9, 11, 10, 18))

# Each gives its draws as an mcmc.list.
clients <- list(
  "rjags: its help pages' examples" = function() {
    library(rjags)
    pdf(NULL)
    for (page in tools::Rd_db("rjags", lib.loc = Sys.getenv("REAL_LIBRARY"))) {
      file <- tempfile()
      tools::Rd2ex(page, file)
      if (file.exists(file)) source(file, echo = TRUE)
    }
    coda.samples(get("LINE"), c("alpha", "beta", "sigma"), 10000)
  },
  "R2jags: jags, then autojags" = function() {
    fit <- R2jags::jags(scores, NULL, c("mu", "sigma", "theta"), schools, n.iter = 40000, n.thin = 1, pD = TRUE)
    R2jags::autojags(fit)
    coda::as.mcmc(fit)
  },
  "R2jags: jags.parallel, then recompile and update" = function() {
    fit <- R2jags::jags.parallel(scores, NULL, c("mu", "sigma", "theta"), schools, n.iter = 40000)
    R2jags::recompile(fit)
    coda::as.mcmc(update(fit, n.iter = 20000))
  },
  "prevalence: truePrev" = function() {
    library(prevalence)
    do.call(cbind_chains, truePrev(142, 742, SE = ~ dunif(0.6, 1), SP = ~ dunif(0.75, 1), update = 50000)@mcmc)
  },
  "prevalence: truePrevMulti" = function() {
    library(prevalence)
    fit <- truePrevMulti(c(121, 6, 209, 5), 341, {
      theta[1] ~ dunif(0, 1)
      theta[2] ~ dunif(0.8, 1)
      theta[3] ~ dunif(0.7, 1)
      theta[4] ~ dunif(0, 0.6)
      theta[5] ~ dunif(0, 1)
      theta[6] ~ dunif(0.9, 1)
      theta[7] ~ dunif(0, 1)
    })
    do.call(cbind_chains, fit@mcmc[c("TP", "SE1", "SP1", "SE2", "SP2")])
  },
  "Luminescence: combine_De_Dr" = function() {
    doses <- rlnorm(50, 0, 0.3)
    equivalents <- 50 * sample(doses, 50, replace = TRUE)
    fit <- Luminescence::combine_De_Dr(
      De = equivalents, s = 0.05 * equivalents, Dr = doses, int_OD = 0.1, Age_range = c(0, 100), plot = FALSE,
      method_control = list(n.iter = 5000, n.chains = 2, return_mcmc = TRUE)
    )
    # Its second stage drops the outliers that the first happened to find, so it differs between any two runs.
    coda::mcmc.list(lapply(fit$mcmc_IAM, log))
  }
)

cbind_chains <- function(...) {
  coda::mcmc.list(do.call(Map, c(function(...) coda::mcmc(do.call(cbind, lapply(list(...), as.vector))), list(...))))
}

run_client <- function(engine, name, file) {
  if (engine == "bcpc") bcpc::use_as_rjags()
  setwd(tempdir())
  loadNamespace(sub(":.*", "", name))
  set.seed(1)
  seconds <- system.time(draws <- clients[[name]]())[["elapsed"]]
  all <- as.matrix(draws)
  ess <- coda::effectiveSize(draws)
  saveRDS(list(seconds = seconds, mean = colMeans(all), error = apply(all, 2, sd) / sqrt(ess), ess = min(ess)), file)
}

in_new_r <- function(engine, name) {
  script <- sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))
  file <- tempfile()
  said <- suppressWarnings(system2("Rscript", shQuote(c(script, engine, name, file)), stdout = TRUE, stderr = TRUE))
  if (!file.exists(file)) stop(name, " failed on ", engine, ":\n", paste(utils::tail(said), collapse = "\n"))
  readRDS(file)
}

compare_clients <- function() {
  Sys.setenv(REAL_LIBRARY = dirname(system.file(package = "rjags")))
  cat("| Client | JAGS s | JAGS ESS | bcpc s | bcpc ESS | Means | Largest gap |\n|-|-|-|-|-|-|-|\n")
  for (name in names(clients)[sub(":.*", "", names(clients)) %in% .packages(TRUE)]) {
    jags <- in_new_r("jags", name)
    ours <- in_new_r("bcpc", name)
    stopifnot(identical(names(jags$mean), names(ours$mean)))
    gap <- max(abs(jags$mean - ours$mean) / sqrt(jags$error^2 + ours$error^2))
    speeds <- sprintf("%.2f | %.0f", c(jags$seconds, ours$seconds), c(jags$ess, ours$ess))
    cat(sprintf("| %s | %s | %s | %d | %.1f |\n", name, speeds[1], speeds[2], length(ours$mean), gap))
  }
}

words <- commandArgs(TRUE)
if (length(words) == 0) compare_clients() else run_client(words[1], words[2], words[3])
