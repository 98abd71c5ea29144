"""What cases are built from: spies, staged agents and outages."""
