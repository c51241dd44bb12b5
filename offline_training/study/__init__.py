"""`matchflow study`: the analyses of Lei et al. and Lv et al., and a test of streakiness."""
