"""The rules of tennis: formats, scoring and the Markov chain."""
