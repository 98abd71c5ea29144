"""`course export`: a learner's answers, as a project that does not depend on the course."""
