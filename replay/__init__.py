"""Readers, the simulator and pacing: historic matches as live feeds."""
