"""How a private case, in a trusted process, uses an answer that lives in the student's. Only JSON crosses."""
