"""python -m my_agent"""

from my_agent import turns
from my_agent.agent import MY_ROLES
from my_agent.assembly import make_agent
from my_agent.service.command import main

main(make_agent, MY_ROLES, turns)
