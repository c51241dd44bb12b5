"""Alerts for coaches: subscriptions, matching and delivery."""
