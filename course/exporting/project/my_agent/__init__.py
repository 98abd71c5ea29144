"""An agent, and the service that runs it."""

from my_agent.service.settings import load_settings

load_settings()  # Before any module reads os.environ.
