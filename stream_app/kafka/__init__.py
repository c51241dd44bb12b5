"""Topics, connections and the archive of live matches."""
