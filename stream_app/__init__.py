"""The live product: tennis rules, the engine, and the roles that run on Kafka."""
