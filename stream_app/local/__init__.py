"""The embedded Kafka broker and the one-command stack."""
