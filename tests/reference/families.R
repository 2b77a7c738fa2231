# Writes links.csv, glmnet's lasso under each link, and parameters.csv, the fits of glm.nb and of
# mgcv's tw(). Needs glmnet 5, MASS and mgcv. Run from this folder: Rscript families.R
suppressPackageStartupMessages({
  library(glmnet)
  library(MASS)
  library(mgcv)
})
options(warn = 2)
policies <- read.csv("policies.csv")
policies$count <- policies$poisson + 1 # keeps the identity link away from a rate of 0
policies$many <- round(policies$tweedie / 100) # more dispersed than a Poisson's
policies$years <- exp(3 * policies$offset)

levels_of <- function(column) model.matrix(~ 0 + factor(policies[[column]]))
x <- cbind(
  levels_of("region"), levels_of("brand"), policies$fuel == "diesel",
  as.matrix(policies[c("doors", "age", "value")])
)
lasso <- function(name, y, family, lam) {
  fit <- glmnet(
    x, policies[[y]], family, weights = policies$weight, lambda = lam * 2^(4:0),
    control = list(thresh = 1e-22, maxit = 1e8, epsnr = 1e-15, mxitnr = 1000)
  )
  mean <- predict(fit, x, type = "response")[1:20, 5]
  data.frame(family = name, link = family$link, y = y, lam = lam, mean = signif(mean, 9))
}
write.csv(rbind(
  lasso("gaussian", "gaussian", gaussian("log"), 3),
  lasso("binomial", "binomial", quasibinomial("probit"), 0.02),
  lasso("binomial", "binomial", quasibinomial("cloglog"), 0.02),
  lasso("poisson", "count", quasipoisson("identity"), 0.02),
  lasso("gamma", "gamma", Gamma("identity"), 2e-4),
  lasso("inverse_gaussian", "gamma", inverse.gaussian("log"), 1e-4)
), "links.csv", row.names = FALSE, quote = FALSE)

row <- function(case, parameter, fit) {
  data.frame(
    case = case, parameter = parameter, age = coef(fit)[["age"]],
    se = sqrt(vcov(fit)["age", "age"]), aic = AIC(fit)
  )
}
counts <- many ~ region + brand + fuel + doors + age + value
exposed <- update(counts, ~ . + offset(log(years)))
closely <- glm.control(1e-12, 200)
fits <- list(
  plain = glm.nb(counts, policies, control = closely),
  exposure = glm.nb(exposed, policies, control = closely),
  weights = glm.nb(counts, policies, weights = weight, control = closely),
  both = glm.nb(exposed, policies, weights = weight, control = closely)
)
# With nothing to smooth, "ML" is plain maximum likelihood. tw() keeps the power in 1.01 to 1.99.
amounts <- gam(update(counts, tweedie ~ .), tw(), policies, method = "ML")
write.csv(rbind(
  do.call(rbind, Map(function(case, fit) row(case, fit$theta, fit), names(fits), fits)),
  row("tweedie", amounts$family$getTheta(TRUE), amounts)
), "parameters.csv", row.names = FALSE, quote = FALSE)
