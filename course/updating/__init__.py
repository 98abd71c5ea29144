"""Brings a learner's work into the new version of a lesson."""
