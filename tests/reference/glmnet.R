# Writes policies.csv, a small synthetic frame, and glmnet.csv, fully converged fits to it.
# Needs glmnet 5 and statmod. Run from this folder: Rscript glmnet.R
suppressPackageStartupMessages(library(glmnet))
options(warn = 2) # a fit that has not converged stops the script
set.seed(2005)

n <- 240
draw <- function(shares) sample(names(shares), n, TRUE, shares)
policies <- data.frame(
  region = draw(c(coast = 40, city = 25, hills = 17, plain = 12, isles = 6)),
  brand = draw(c(a = 15, b = 45, c = 30, d = 10)),
  fuel = draw(c(petrol = 65, diesel = 35)),
  doors = as.numeric(draw(c("3" = 30, "5" = 70))),
  age = sample(18:80, n, TRUE),
  value = round(rlnorm(n, 9.5, 0.5)),
  weight = round(runif(n, 0.2, 3), 1),
  offset = round(rnorm(n, 0, 0.3), 2)
)
eta <- with(policies, unname(
  c(coast = 0, city = 0.6, hills = -0.4, plain = 0.1, isles = -0.7)[region] +
    c(a = 0.4, b = 0, c = 0, d = -0.5)[brand] + 0.3 * (fuel == "diesel") -
    0.015 * (age - 45) + 2e-5 * (value - 15000) + offset
))
policies$gaussian <- round(20 + 4 * eta + rnorm(n, 0, 2), 2)
policies$poisson <- rpois(n, exp(eta))
policies$gamma <- round(rgamma(n, 2, 2 / exp(eta + 6)), 1)
policies$tweedie <- round(rgamma(n, 2 * rpois(n, exp(eta)), 0.02), 1)
policies$binomial <- rbinom(n, 1, plogis(1.5 * eta))
write.csv(policies, "policies.csv", row.names = FALSE, quote = FALSE)

# Every level gets a column, except that a two-level factor is one indicator.
dummies <- function(column, levels = sort(unique(policies[[column]]))) {
  `colnames<-`(1 * outer(policies[[column]], levels, "=="), sprintf("%s[%s]", column, levels))
}
x <- cbind(
  dummies("region"), dummies("brand"), dummies("fuel", "diesel"),
  as.matrix(policies[c("doors", "age", "value")])
)
w <- policies$weight
offset <- policies$offset
weighted_sd <- function(column) sqrt(weighted.mean((column - weighted.mean(column, w))^2, w))

# The adjusted penalty scale, from one lm() per column on the working response of the null fit.
adjusted_scale <- function(y, family) {
  null <- glm(y ~ 1, family, weights = w, offset = offset, epsilon = 1e-15, maxit = 200)
  slope <- family$mu.eta(null$linear.predictors)
  working <- (y - fitted(null)) / slope
  working_weight <- w * slope^2 / family$variance(fitted(null))
  unit <- apply(x, 2, function(column) {
    if (length(unique(column)) == 2) diff(range(column)) else 2 * weighted_sd(column)
  })
  se <- apply(sweep(x, 2, unit, "/"), 2, function(column) {
    coef(summary(lm(working ~ column, weights = working_weight)))[2, "Std. Error"]
  })
  unit * se / mean(se)
}

families <- list(
  gaussian = gaussian(), poisson = quasipoisson(), gamma = Gamma("log"),
  tweedie = statmod::tweedie(1.5, link.power = 0), binomial = quasibinomial()
)

# A scale is applied by dividing the column, since a penalty factor is not squared for ridge.
# Families that glmnet knows by name go by name: only so does it scale the Gaussian ridge by sd(y).
converged <- function(name, scaling, l1_ratio, lams, penalty_factor = rep(1, ncol(x))) {
  y <- policies[[name]]
  scale <- if (scaling == "adjusted") adjusted_scale(y, families[[name]]) else rep(1, ncol(x))
  fit <- glmnet(
    sweep(x, 2, scale, "/"), y,
    family = if (name %in% c("gamma", "tweedie")) families[[name]] else name,
    weights = w, offset = offset, alpha = l1_ratio, standardize = scaling == "standardize",
    # glmnet divides the penalty factors by their mean, which this undoes.
    lambda = lams * mean(penalty_factor), penalty.factor = penalty_factor,
    control = list(thresh = 1e-22, maxit = 1e8, epsnr = 1e-15, mxitnr = 1000)
  )
  data.frame(
    family = name, scaling = scaling, l1_ratio = l1_ratio, lam = lams,
    factors = any(penalty_factor != 1),
    signif(t(as.matrix(coef(fit)) / c(1, scale)), 9), check.names = FALSE
  )
}

lams <- function(name) c(0.03, 0.003) * switch(name, gaussian = 5, tweedie = 10, 1)
by_column <- c(region = 2, brand = 0.5, fuel = 1, doors = 3, age = 0, value = 1)
penalty_factor <- by_column[sub("\\[.*", "", colnames(x))]
fits <- list()
for (name in names(families)) {
  for (scaling in c("adjusted", "standardize", "none")) {
    for (l1_ratio in c(0, 0.5, 1)) {
      fits <- c(fits, list(converged(name, scaling, l1_ratio, lams(name))))
    }
  }
  fits <- c(fits, list(converged(name, "standardize", 0.5, lams(name), penalty_factor)))
}
write.csv(do.call(rbind, fits), "glmnet.csv", row.names = FALSE, quote = FALSE)
