"""Runs notebooks in a container, for a system that cannot isolate them. Everything else stays outside."""
