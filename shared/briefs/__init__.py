"""The briefs of lesson 17. `export` copies one into a project, so they import nothing else of the course."""
