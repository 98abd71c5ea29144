"""Experiments: the same cases run in several ways on a real model, or on recordings of one, and counted."""
