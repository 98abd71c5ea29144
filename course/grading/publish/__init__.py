"""Writes what an instructor needs: grades, feedback and files for the LMS."""
