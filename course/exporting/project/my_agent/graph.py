"""For `langgraph dev`, which brings its own checkpointer and lets no hook write to a file."""

from my_agent.assembly import make_agent

graph = make_agent(checkpointer=None, log=[])
