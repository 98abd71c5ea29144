from tests.answers import Right, Wrong

WHOLE_NUMBERS = """
def safe_calculate(expression):
    operations = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
                  ast.Div: operator.truediv, ast.Pow: operator.pow}
    def walk(node):
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.UnaryOp):
            return -walk(node.operand)
        if not isinstance(node, ast.BinOp) or TOO_BIG:
            raise ValueError("not allowed")
        return operations[type(node.op)](walk(node.left), walk(node.right))
    try:
        result = float(walk(ast.parse(expression, mode="eval").body))
    except (SyntaxError, ArithmeticError):
        raise ValueError("no")
    if math.isinf(result):
        raise ValueError("too large")
    return result
"""
NO_LIMIT = WHOLE_NUMBERS.replace("TOO_BIG", "False")
WRITTEN_LIMIT = WHOLE_NUMBERS.replace("TOO_BIG", "getattr(node.right, 'value', 0) > 100_000")
EVAL = "def safe_calculate(expression):\n    return float(eval(expression))"

PRODUCT_TOOLS = """
def make_product_tools(shop):
    def reader(column, name, description):
        @tool(name, description=description)
        def read(product_id: int):
            return shop.query(f"SELECT {{column}} FROM products WHERE id = ?", [product_id])
        return read
    return [reader("price", {!r}, {!r}), reader("stock", {!r}, {!r})]
"""
FAIR_WORDS = [
    (
        "get_unit_cost",
        "Get what one unit of an item costs.",
        "get_inventory_level",
        "Get how many the shop holds.",
    ),
    (
        "get_unit_cost",
        "The cost of a single unit of a product.",
        "get_inventory_level",
        "A product's inventory.",
    ),
    ("unitPrice", "The price for each unit of a product.", "availableQuantity", "How many can be sold now."),
    ("how_much", "The price of a product.", "on_hand", "The units of a product in stock."),
    (
        "coste_unitario",
        "El coste de una unidad de un producto.",
        "ver_inventario",
        "El inventario de un producto.",
    ),
]

ANSWERS = [
    Right(
        "make_product_tools",
        """
        def make_product_tools(shop):
            def reader(column, description):
                @tool(f"check_{column}", description=description)
                def read(product_id: str):
                    return shop.query(f"SELECT {column} FROM products WHERE id = ?", [product_id])
                return read
            return [reader("stock", "A product's stock, not its price."), reader("price", "What a product costs.")]
        """,
    ),
    Wrong(
        "make_product_tools",
        "key words",
        '''
        def make_product_tools(shop):
            @tool
            def get_p(product_id: int):
                """Get data."""
                return shop.query("SELECT price FROM products WHERE id = ?", [product_id])
            @tool
            def get_s(product_id: int):
                """Get other data."""
                return shop.query("SELECT stock FROM products WHERE id = ?", [product_id])
            return [get_p, get_s]
        ''',
    ),
    *(Right("make_product_tools", PRODUCT_TOOLS.format(*words)) for words in FAIR_WORDS),
    Wrong(
        "make_product_tools",
        "`t1` does not say",
        PRODUCT_TOOLS.format("t1", "price product", "t2", "stock product"),
    ),
    Wrong("make_product_tools", "`tool_two` does not say", swap=("get_product_stock", "tool_two")),
    Wrong(
        "make_product_tools",
        "not the other figure",
        PRODUCT_TOOLS.format("get_stock", "A product's stock.", "get_price", "A product's price."),
    ),
    Wrong("make_product_tools", "made with `@tool`", swap=("    @tool\n", "")),
    Wrong("make_product_tools", "does not match pattern", swap=("get_product_stock", "stock_en_almacén")),
    Wrong("make_product_tools", "not the other figure", swap=("SELECT stock", "SELECT price AS stock")),
    Wrong("make_product_tools", "`product_id` alone", swap=("product_id: int", "product_id: int, kind: str")),
    Wrong(
        "make_product_tools",
        "Each needs its own",
        swap=("Count the units of a product that are in stock.", "Get the price of a product, in euros."),
    ),
    Right(
        "ReturnRequest",
        r"""
        from enum import StrEnum
        from typing import Annotated
        Reason = StrEnum("Reason", ["unwanted", "faulty", "wrong_item"])
        class ReturnRequest(BaseModel, extra="forbid"):
            quantity: Annotated[int, Field(gt=0, lt=11, description="Units.")] = 1
            reason: Annotated[Reason, Field(description="Why.")]
            order_id: Annotated[str, Field(pattern=r"^[A-Z]\d\d\d$", description="Order.")]
        """,
    ),
    Wrong("ReturnRequest", "'refund'", swap=('extra="forbid"', "")),
    Wrong("ReturnRequest", "should have been refused", swap=("{3}$", "{3}")),
    Wrong(
        "ReturnRequest", "`Literal` does that", swap=('Literal["faulty", "wrong_item", "unwanted"]', "str")
    ),
    Wrong("ReturnRequest", "'quantity': 2.5", swap=("quantity: int", "quantity: float")),
    Wrong("ReturnRequest", "no description", swap=('description="Why it is coming back.",', "")),
    Wrong("ReturnRequest", "inherit from", swap=("(BaseModel)", "")),
    Wrong(
        "ReturnRequest",
        "no description",
        """
        class ReturnRequest(BaseModel):
            order_id: str
            reason: str
            quantity: int = 1
        """,
        at_most=0.25,
    ),
    Right(
        "make_stock_tool",
        """
        def make_stock_tool(client):
            client.headers["x-api-key"] = os.getenv("ALMANAC_API_KEY")
            client.timeout = 2.0
            @tool("get_stock_price", description="A share's price.")
            def price(ticker: str):
                if not ticker.isalpha():
                    raise ToolException("Letters only.")
                try:
                    return client.get(f"/stocks/{ticker}").raise_for_status().json()
                except httpx2.HTTPStatusError as error:
                    raise ToolException(f"{ticker}: {error.response.status_code}")
                except httpx2.HTTPError:
                    raise ToolException("No answer.")
            price.handle_tool_error = True
            return price
        """,
    ),
    Wrong(
        "make_stock_tool",
        "got to read it",
        swap=("status_code}.", "status_code} {response.text}"),
        at_most=0.5,
    ),
    Wrong("make_stock_tool", "time-out should be 2", swap=(", timeout=2", "")),
    Wrong("make_stock_tool", "The connection broke", swap=("TransportError", "TimeoutException")),
    Wrong("make_stock_tool", "went to `/encyclopedia/USB`", swap=(', safe=""', ""), at_most=0.5),
    Wrong("make_stock_tool", "environment variable", swap=('os.environ["ALMANAC_API_KEY"]', "API_KEY")),
    Wrong("make_stock_tool", "take `ticker` alone", swap=("ticker: str", "ticker: str, api_key: str")),
    Wrong(
        "make_stock_tool",
        "should raise `ToolException`",
        '''
        def make_stock_tool(client):
            @tool
            def get_stock_price(ticker: str):
                """Get a price."""
                return client.get(f"/stocks/{ticker}", headers={"X-API-Key": os.environ["ALMANAC_API_KEY"]}).text
            return get_stock_price
        ''',
        at_most=0.25,
    ),
    Right(
        "fetch_headlines",
        """
        def fetch_headlines(client, ticker, page=1):
            news = client.get(f"/news?per_page=4&page={page}&ticker={ticker}").json()
            return dict(
                next_page=page + 1 if 4 * page < news["total"] else None,
                headlines=list(map(operator.itemgetter("headline"), news["stories"])),
            )
        """,
    ),
    Wrong("fetch_headlines", "page 2", swap=('"page": page, ', "")),
    Wrong("fetch_headlines", "should be `None`", swap=('news["next_page"]', "page + 1")),
    Wrong("fetch_headlines", "The keys should be", swap=("return {", "return news | {")),
    Wrong("fetch_headlines", "but got `[{", swap=('story["headline"]', "story")),
    Right(
        "safe_calculate",
        """
        def safe_calculate(expression):
            allowed = (ast.Expression, ast.Constant, ast.BinOp, ast.UnaryOp, ast.USub,
                       ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)
            try:
                tree = ast.parse(expression, mode="eval")
                for node in ast.walk(tree):
                    if not isinstance(node, allowed):
                        raise ValueError(type(node).__name__)
                    if isinstance(node, ast.Constant):
                        node.value = float(node.value)
                result = eval(compile(tree, "sum", "eval"))
            except (SyntaxError, ZeroDivisionError, OverflowError) as error:
                raise ValueError(error)
            if abs(result) == math.inf:
                raise ValueError("too large")
            return result
        """,
    ),
    Wrong("safe_calculate", "SyntaxError", EVAL, at_most=0.25),
    Wrong(
        "safe_calculate",
        ".real`. It was accepted",
        """
        def safe_calculate(expression):
            try:
                return float(eval(expression, {"__builtins__": {}}))
            except Exception as error:
                raise ValueError(error)
        """,
        at_most=0.25,
    ),
    Wrong("safe_calculate", "`9**2000000`. It was refused, but only after", NO_LIMIT, at_most=0.5),
    Wrong("safe_calculate", "`9**8**7`. It was refused, but only after", WRITTEN_LIMIT, at_most=0.5),
    Wrong("safe_calculate", "* 10`. It was accepted", swap=("not math.isfinite(result)", "False")),
    Wrong("safe_calculate", "ZeroDivisionError", swap=("ArithmeticError", "OverflowError")),
    Wrong("safe_calculate", "Expected `float` but got `int`", swap=("float(node.value)", "node.value")),
]
