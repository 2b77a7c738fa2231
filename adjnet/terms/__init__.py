"""From columns to codes, and from coefficients to levels."""
