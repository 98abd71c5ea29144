import os

os.environ["LANGSMITH_TRACING_V2"] = "false"  # Of LangSmith's switches, this one overrides the rest.
