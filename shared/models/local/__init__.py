"""A small open language model on the learner's own computer: `COURSE_MODEL=local`."""
