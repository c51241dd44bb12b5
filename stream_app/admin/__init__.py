"""The operator's commands that look into the topics, with or without a running server."""
