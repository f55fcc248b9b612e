"""Saving, loading, migrations and provenance."""
