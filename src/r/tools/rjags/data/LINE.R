# The five points of the BUGS manual's first example.
LINE <- asNamespace("rjags")$new_jags( # nolint: object_name_linter. It is rjags's name.
  code = c(
    "model {",
    "  alpha ~ dnorm(0, 1e-6)",
    "  beta ~ dnorm(0, 1e-6)",
    "  tau ~ dgamma(0.001, 0.001)",
    "  sigma <- pow(tau, -0.5)",
    "  for (i in 1:N) {",
    "    mu[i] <- alpha + (x[i] - xbar) * beta",
    "    Y[i] ~ dnorm(mu[i], tau)",
    "  }",
    "}"
  ),
  data = list(N = 5, Y = c(1, 3, 3, 3, 5), x = c(1, 2, 3, 4, 5), xbar = 3),
  inits = rep(list(list(alpha = 0, beta = 0, tau = 1)), 2)
)
