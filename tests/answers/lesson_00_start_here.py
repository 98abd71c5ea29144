from tests.answers import Right, Wrong

ANSWERS = [
    Right("final_answer", "final_answer = lambda result: result['messages'].pop().content"),
    Wrong("final_answer", "Where is order", swap=("[-1]", "[0]")),
    Wrong("final_answer", "whole message", swap=(".text", "")),
    Wrong("final_answer", "`return` missing", swap=("return ", "")),
    Wrong("final_answer", "had 2 messages", swap=("[-1]", "[3]")),
    Right(
        "ask",
        """
        def ask(agent, question):
            return agent.invoke({"messages": [{"role": "user", "content": question}]})["messages"][-1].content
        """,
    ),
    Wrong("ask", "was asked `question`", swap=(": question", ': "question"')),
    Wrong("ask", "got `dict`", swap=("final_answer(result)", "result")),
    Wrong("ask", "more than once", swap=("(result)", '(agent.invoke({"messages": question}))')),
    Wrong(
        "ask",
        "its own. Use the arguments of your function",
        swap=("agent.invoke", "create_agent(get_model()).invoke"),
    ),
]
