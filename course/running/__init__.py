"""Runs a notebook and its checks in a process of its own."""
