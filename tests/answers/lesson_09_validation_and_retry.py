from tests.answers import Right, Wrong

CAUGHT = "except (TimeoutError, ConnectionError)"

ANSWERS = [
    Right(
        "StockQuote",
        """
        from decimal import Decimal
        from typing import Annotated

        class StockQuote(BaseModel):
            currency: Annotated[str, Field(pattern="^(EUR|USD)$")]
            ticker: Annotated[str, Field(pattern=".")]
            price: Annotated[Decimal, Field(gt=0)]
        """,
    ),
    Wrong("StockQuote", "'price': 0,", swap=("gt=0", "ge=0")),
    Wrong("StockQuote", "'price': inf", swap=(", allow_inf_nan=False", "")),
    Wrong("StockQuote", "GBP", swap=('Literal["EUR", "USD"]', "str")),
    Wrong("StockQuote", "It was accepted", swap=('"USD"]', '"USD"] = "EUR"')),
    Wrong("StockQuote", "inherit from `BaseModel`", swap=("(BaseModel)", "")),
    Wrong(
        "StockQuote",
        "N/A",
        """
        class StockQuote(BaseModel):
            ticker: object
            price: object
            currency: object
        """,
        at_most=0.25,
    ),
    Right(
        "worth_retrying",
        """
        def worth_retrying(error):
            match error:
                case httpx2.TransportError():
                    return True
                case httpx2.HTTPStatusError(response=response):
                    return response.status_code in {429, 500, *range(502, 505)}
            return False
        """,
    ),
    Wrong(
        "worth_retrying", "`ReadTimeout`", swap=("httpx2.TransportError", "(TimeoutError, ConnectionError)")
    ),
    Wrong("worth_retrying", "`ConnectError`", swap=("TransportError", "TimeoutException")),
    Wrong("worth_retrying", "status was 429", swap=("in (429, 500, 502, 503, 504)", ">= 500")),
    Wrong("worth_retrying", "Expected `False`", "def worth_retrying(error): return True", at_most=0.25),
    Right(
        "call_with_retry",
        """
        def call_with_retry(fn, attempts, base_delay, sleep):
            try:
                return fn()
            except (ConnectionError, TimeoutError):
                if attempts == 1:
                    raise
            sleep(base_delay)
            return call_with_retry(fn, attempts - 1, base_delay * 2, sleep)
        """,
    ),
    Wrong("call_with_retry", "a retry cannot mend", swap=(CAUGHT, "except Exception"), at_most=0.5),
    Wrong("call_with_retry", "PermissionError", swap=(CAUGHT, "except OSError"), at_most=0.5),
    Wrong("call_with_retry", "The pauses should be", swap=("2**attempt", "(attempt + 1)")),
    Wrong("call_with_retry", "Tries expected", swap=("attempts - 1", "attempts")),
    Wrong(
        "call_with_retry",
        "The pauses should be",
        """
        def call_with_retry(fn, attempts, base_delay, sleep):
            for n in range(attempts):
                try:
                    return fn()
                except (TimeoutError, ConnectionError) as error:
                    last = error
                    sleep(base_delay * 2**n)
            raise last
        """,
    ),
    Wrong(
        "call_with_retry",
        "but it returned `None`",
        """
        def call_with_retry(fn, attempts, base_delay, sleep):
            for n in range(attempts):
                try:
                    return fn()
                except Exception:
                    sleep(base_delay * 2**n)
        """,
        at_most=0.25,
    ),
    Right(
        "fresh_or_cached",
        """
        def fresh_or_cached(load, key, cache, now, max_age):
            try:
                cache[key] = load(key), now
            except httpx2.HTTPError as error:
                if not worth_retrying(error) or key not in cache or cache[key][1] + max_age < now:
                    raise error
            return cache[key][0], now - cache[key][1]
        """,
    ),
    Wrong("fresh_or_cached", "will not pass by itself", swap=("worth_retrying(error) and ", "")),
    Wrong("fresh_or_cached", "one second too old", swap=("now - saved_at <= max_age", "True")),
    Wrong("fresh_or_cached", "should return the cached value", swap=("<= max_age", "< max_age")),
    Wrong("fresh_or_cached", "KeyError", swap=(" and key in cache", "")),
    Wrong(
        "fresh_or_cached", "new value and the time", swap=("cache[key] = (value, now)", "cache[key] = value")
    ),
    Wrong(
        "fresh_or_cached",
        "one second too old",
        """
        def fresh_or_cached(load, key, cache, now, max_age):
            try:
                cache[key] = load(key), now
            except Exception:
                pass
            return cache[key][0], now - cache[key][1]
        """,
        at_most=0.25,
    ),
    Right(
        "resilient_agent",
        """
        def resilient_agent(model, backup, tools, safe_to_retry, delay=1.0):
            import time
            from langchain.messages import ToolMessage

            @wrap_tool_call
            def careful(request, handler):
                for pause in (delay, 2 * delay, None):
                    try:
                        return handler(request)
                    except Exception as error:
                        safe = request.tool_call["name"] in safe_to_retry and worth_retrying(error)
                        if pause is None or not safe:
                            return ToolMessage("Failed.", tool_call_id=request.tool_call["id"], status="error")
                        time.sleep(pause)

            again = ModelRetryMiddleware(max_retries=1, initial_delay=delay, jitter=False, on_failure="error")
            layers = [careful, ModelFallbackMiddleware(backup), again, ModelCallLimitMiddleware(run_limit=6)]
            return create_agent(model, tools, middleware=layers)
        """,
    ),
    Wrong("resilient_agent", "done its work already", swap=("tools=safe_to_retry,", ""), at_most=0.5),
    Wrong("resilient_agent", "status 404", swap=("retry_on=worth_retrying,", ""), at_most=0.5),
    Wrong("resilient_agent", "ended the run", swap=("middleware=middleware", "middleware=middleware[-1:]")),
    Wrong(
        "resilient_agent",
        "must not use `worth_retrying`",
        swap=("max_retries=1,", "max_retries=1, retry_on=worth_retrying,"),
    ),
    Wrong("resilient_agent", "Tries made: 4", swap=("max_retries=2", "max_retries=3")),
    Wrong(
        "resilient_agent",
        "reads `Model call failed",
        swap=('max_retries=1, initial_delay=delay, on_failure="error"', "max_retries=1, initial_delay=delay"),
    ),
    Wrong("resilient_agent", "the pauses were", swap=("max_retries=1, initial_delay=delay", "max_retries=1")),
    Wrong("resilient_agent", "it had 9", swap=("ModelCallLimitMiddleware", "ToolCallLimitMiddleware")),
    Wrong(
        "resilient_agent",
        "done its work already",
        """
        def resilient_agent(model, backup, tools, safe_to_retry, delay=1.0):
            return create_agent(model, tools, middleware=[ToolRetryMiddleware(initial_delay=delay)])
        """,
        at_most=0.25,
    ),
    Wrong(
        "resilient_agent",
        "must come after `ToolErrorMiddleware`",
        swap=("=middleware", "=[middleware[i] for i in (0, 1, 2, 4, 3)]"),
    ),
    Wrong(
        "resilient_agent",
        "must come after `ModelFallbackMiddleware`",
        swap=("=middleware", "=[middleware[i] for i in (0, 2, 1, 3, 4)]"),
    ),
    Right(
        "fresh_or_cached",
        """
        def fresh_or_cached(load, key, cache, now, max_age):
            try:
                cache[key] = [load(key), now]
            except Exception as error:
                if not worth_retrying(error) or key not in cache or now - cache[key][1] > max_age:
                    raise
            return [cache[key][0], now - cache[key][1]]
        """,
    ),
]
