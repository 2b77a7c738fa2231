# mgcv's random effect for a lone, unbalanced factor, by REML.
# Run from this folder: Rscript random_effect.R
library(mgcv)
set.seed(1)
level <- factor(sample(40, 600, replace = TRUE, prob = rexp(40) + 0.1))
truth <- rnorm(40, sd = 0.5)[level]
rows <- data.frame(level, gaussian = round(truth + rnorm(600), 4), poisson = rpois(600, exp(truth)))
for (family in c("gaussian", "poisson")) {
  fit <- gam(rows[[family]] ~ s(level, bs = "re"), family = family, data = rows, method = "REML")
  found <- predict(fit, se.fit = TRUE)
  rows[[paste0(family, "_eta")]] <- round(as.numeric(found$fit), 6)
  rows[[paste0(family, "_se")]] <- round(as.numeric(found$se.fit), 6)
}
write.csv(rows, "random_effect.csv", row.names = FALSE, quote = FALSE)
