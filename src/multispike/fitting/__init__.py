"""Spikes from a user's tensor."""
