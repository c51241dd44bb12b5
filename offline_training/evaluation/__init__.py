"""`matchflow evaluate`: a bundle's forecasts against baselines, on matches that it has not seen."""
