"""Bringing samples to the footing of the references: damage, spikes, settings and scale."""
