from tests.answers import Equivalent, Right, Wrong

OWN_NAMESPACE = '("customers", str(request.runtime.context.id))'
HIDE_THEN_SUMMARISE = 'PIIMiddleware("credit_card"), summarise'

ANSWERS = [
    Right(
        "merge_quantities",
        """
        def merge_quantities(basket, change):
            from collections import Counter

            return Counter(basket) + Counter(change)
        """,
    ),
    Wrong("merge_quantities", "Expected", "def merge_quantities(a, b): return a | b", at_most=0.25),
    Wrong("merge_quantities", ": 0", swap=("total > 0", "total >= 0")),
    Wrong("merge_quantities", ": -1", swap=("total > 0", "total != 0")),
    Wrong(
        "merge_quantities",
        "Build a new dict",
        """
        def merge_quantities(basket, change):
            for item, quantity in change.items():
                basket[item] = basket.get(item, 0) + quantity
            return {item: quantity for item, quantity in basket.items() if quantity > 0}
        """,
    ),
    Right(
        "remove_from_basket",
        """
        from langchain.tools import InjectedState, InjectedToolCallId
        from pydantic import PositiveInt

        @tool("take_out", description="Take items out.")
        def remove_from_basket(
            quantity: PositiveInt,
            item: str,
            basket: Annotated[dict, InjectedState("basket")],
            call_id: Annotated[str, InjectedToolCallId],
        ):
            if item not in basket or basket[item] < quantity:
                return Command(update={"messages": [ToolMessage("No.", tool_call_id=call_id, status="error")]})
            done = ToolMessage("Done.", tool_call_id=call_id)
            return Command(update={"messages": [done], "basket": {item: -quantity}})
        """,
    ),
    Wrong("remove_from_basket", "The reducer adds", swap=("{item: -quantity}", "{item: held - quantity}")),
    Wrong("remove_from_basket", "status='error'", swap=("1 <= quantity", "quantity"), at_most=0.5),
    Wrong("remove_from_basket", "status='error'", swap=(', status="error"', ""), at_most=0.5),
    Wrong("remove_from_basket", "matching ToolMessage", swap=(', "messages": [result]', "")),
    Wrong("remove_from_basket", "KeyError", swap=(".get(item, 0)", "[item]")),
    Right(
        "token_budget",
        """
        def token_budget(limit):
            class Spending(AgentState):
                spent: int

            class Budget(AgentMiddleware):
                state_schema = Spending

                def wrap_model_call(self, request, handler):
                    if request.state.get("spent", 0) < limit:
                        return handler(request)
                    return AIMessage("That is all for today.")

                def after_model(self, state, runtime):
                    usage = state["messages"][-1].usage_metadata or {}
                    return {"spent": state.get("spent", 0) + usage.get("total_tokens", 0)}

            return Budget()
        """,
    ),
    Wrong("token_budget", "was called again", swap=('@hook_config(can_jump_to=["end"])', "")),
    Wrong("token_budget", "was called again", swap=(">= limit", "> limit")),
    Wrong("token_budget", "tells the customer", swap=('"messages": [notice], ', "")),
    Wrong("token_budget", "still under its limit", swap=(': usage["', ': state["tokens_spent"] + usage["')),
    Wrong(
        "token_budget",
        "old messages were deleted",
        swap=(
            'state["tokens_spent"]',
            'sum((getattr(m, "usage_metadata", 0) or {}).get("total_tokens", 0) for m in state["messages"])',
        ),
        at_most=0.5,
    ),
    Wrong(
        "token_budget",
        "another thread began",
        """
        def token_budget(limit):
            class Budget(AgentMiddleware):
                spent = 0

                def wrap_model_call(self, request, handler):
                    if self.spent >= limit:
                        return AIMessage("That is all for today.")
                    response = handler(request)
                    self.spent += (response.result[0].usage_metadata or {}).get("total_tokens", 0)
                    return response

            return Budget()
        """,
        at_most=0.5,
    ),
    Right(
        "forget_customer",
        """
        def forget_customer(store, customer_id):
            found = []
            while page := store.search(("customers", f"{customer_id}"), limit=25, offset=len(found)):
                found += page
            for item in found:
                store.delete(item.namespace, item.key)
        """,
    ),
    Wrong("forget_customer", "still in the store", swap=("while items", "if items"), at_most=0.5),
    Wrong("forget_customer", "also deleted", swap=(" str(customer_id)", ""), at_most=0.25),
    Wrong("forget_customer", "must be strings", swap=("str(customer_id)", "customer_id")),
    Wrong(
        "forget_customer",
        "folder_",
        """
        def forget_customer(store, customer_id):
            namespace = ("customers", str(customer_id))
            for item in store.search(namespace, limit=10_000):
                store.delete(namespace, item.key)
        """,
        at_most=0.5,
    ),
    Right(
        "remembering_agent",
        """
        def remembering_agent(model, writer, store):
            from langchain.messages import SystemMessage

            @tool(description="Remember something.")
            def remember(fact: str, topic: str, runtime: ToolRuntime[Shopper]):
                store.put(("customers", str(runtime.context.id)), topic, {topic: fact})

            class Memory(AgentMiddleware):
                tools = [remember]

                def wrap_model_call(self, request, handler):
                    found = store.search(("customers", str(request.runtime.context.id)), limit=99)
                    prompt = SystemMessage(str([item.value for item in found]))
                    return handler(request.override(system_message=prompt))

            shorten = SummarizationMiddleware(
                model, summarizer=writer, trigger={"messages": 10}, keep=("messages", 4)
            )
            layers = [Memory(), PIIMiddleware("credit_card", strategy="mask"), shorten]
            return create_agent(model, middleware=layers, checkpointer=InMemorySaver())
        """,
    ),
    Wrong("remembering_agent", "in the other's run", swap=(OWN_NAMESPACE, '("customers",)'), at_most=0.5),
    Wrong("remembering_agent", "had 50 facts", swap=(", limit=50", "")),
    Wrong("remembering_agent", "old fact is still", swap=('topic, {"fact"', 'fact, {"fact"')),
    Wrong("remembering_agent", "Is there a checkpointer?", swap=("checkpointer=InMemorySaver(),", "")),
    Wrong("remembering_agent", "not sent a summary", swap=('trigger=("messages", 10), ', "")),
    Wrong("remembering_agent", "reached `model`", swap=(HIDE_THEN_SUMMARISE, "summarise"), at_most=0.5),
    Wrong(
        "remembering_agent",
        "reached `writer`",
        swap=(HIDE_THEN_SUMMARISE, 'summarise, PIIMiddleware("credit_card")'),
        at_most=0.5,
    ),
    Equivalent("remove_from_basket", "0 => -1", "No quantity of 1 or more fits either."),
    Equivalent("token_budget", "return None => pass", "A function returns None anyway."),
    Equivalent("remembering_agent", "50 => 51", "A customer has at most 50 facts."),
    Equivalent("remembering_agent", "return 'Saved.' => pass", "The task leaves the tool's result open."),
]
