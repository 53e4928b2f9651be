" Vim syntax for bcpc models.
if exists("b:current_syntax")
  finish
endif

syntax iskeyword @,48-57,_,.

syntax match bcpOperator "%\*%\|[-+*/^<>=!&|:]"
syntax match bcpRelation "\~\|<-"
syntax match bcpNumber "\<\(\d\+\.\=\d*\|\.\d\+\)\([eE][-+]\=\d\+\)\="
syntax match bcpBlock "\<\(model\|data\)\ze\s*\({\|$\)\|\<var\ze\s\+\a"
syntax keyword bcpKeyword for in function
syntax keyword bcpConstant TRUE FALSE NA

" Names such as t and sd are functions only when they are called.
syntax match bcpCall "\<\a\k*\ze\s*(" contains=bcpDistribution,bcpFunction,bcpBounds
syntax keyword bcpBounds contained T I C
syntax keyword bcpDistribution contained dbern dbeta dbetabin dbetabinom dbin dbinom dcat dcauchy dchisqr dchisq ddexp ddirch ddirich dexp df dflat dgamma dgen.gamma dggamma dgev dgpz dgpar dgumbel dhyper dinterval dinv.gauss dinvgamma dinvwish dlkj dlnorm dlog.logis dlogis dloglik dmnorm dmnorm.vcov dmt dmulti dmultinom dnchisqr dnchisq dnegbin dnbinom dnorm dnormmix dnt dpar dpick dpois dround drw1 dsample dsum dt dunif dweib dweibull dwish
syntax keyword bcpFunction contained abs acos acosh arccos arccosh arcsin arcsinh arctan arctanh asin asinh atan
syntax keyword bcpFunction contained atanh c cbind ceiling cloglog cos cosh count dim eigen.vals equals exp expm1 factor
syntax keyword bcpFunction contained floor gammap icloglog ifelse ilogit inprod inprod2 interp.lin inverse is.na length log
syntax keyword bcpFunction contained log1p logdet logfact loggam logit max max.bound mean median min min.bound order per phi pmax pmin
syntax keyword bcpFunction contained pow probit prod rank ranked rep round sd sin sinh sort sqrt step sum t tan tanh
syntax keyword bcpFunction contained trunc design distinct first_visit last_visit match ncol nrow stopifnot colMeans partial.sd

syntax region bcpString start=+"+ skip=+\\.+ end=+"+ oneline
syntax region bcpString start=+'+ skip=+\\.+ end=+'+ oneline
syntax match bcpQuotedName "`[^`]\+`"
syntax match bcpComment "#.*$" contains=@Spell
syntax region bcpComment start="/\*" end="\*/" contains=@Spell

highlight default link bcpOperator Operator
highlight default link bcpRelation Statement
highlight default link bcpNumber Number
highlight default link bcpBlock Structure
highlight default link bcpKeyword Keyword
highlight default link bcpBounds Keyword
highlight default link bcpConstant Constant
highlight default link bcpDistribution Type
highlight default link bcpFunction Function
highlight default link bcpString String
highlight default link bcpComment Comment

let b:current_syntax = "bcp"
