\name{use_as_rjags}
\alias{use_as_rjags}
\title{Run Scripts and Packages for rjags on bcpc}
\description{
From this call on, \code{library(rjags)} and the packages that import it get a stand-in that runs on bcpc. So do the R
processes that this one starts later. JAGS need not be installed, and no library of yours is changed.
}
\usage{use_as_rjags()}
\details{
Call it before anything loads the real \pkg{rjags}, and before a cluster is started. Workers on other machines must call it
themselves. It sets \code{.libPaths()} and the variables \env{R_LIBS}, \env{R_PROFILE_USER} and \env{PATH}, for this session.

The stand-in has every function of \pkg{rjags} 4-17. The posterior is the same, but not the draws. It differs in these ways.
\itemize{
  \item A model always tunes itself for at least 1000 iterations. They are counted as \code{n.adapt}, even where JAGS would
    not have adapted.
  \item A model that was saved, forked or interrupted goes on from its state without \code{recompile()}.
  \item A start whose neighbourhood has negligible mass is replaced.
  \item Modules and factories change nothing. A module other than basemod, bugs, dic, glm, lecuyer and mix is an error.
  \item The deviance of a censored outcome counts the probability of its interval, where JAGS adds 0.
  \item The \code{jags} program is an error. That rules out \code{R2jags::jags2} and \pkg{runjags}, which also links to JAGS.
}
As with \pkg{rjags}, nothing judges convergence: that is left to you, or to \code{\link{bcpc}}.
}
\value{Nothing.}
\examples{
\dontrun{
use_as_rjags()
library(rjags)
model <- jags.model(textConnection("model { y ~ dbin(p, 10); p ~ dbeta(1, 1) }"), list(y = 7))
summary(coda.samples(model, "p", 1000))
}
}
