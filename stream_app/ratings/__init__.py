"""Player ratings as of any date, and what they say before a match."""
