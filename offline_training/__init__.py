"""Training, evaluation, the study and reports."""
