"""What the HTTP API does when it is well: a request in, a response out."""

from typing import Any, Literal

import httpx2
from pydantic import BaseModel, Field, ValidationError

from shared.servers import api_data
from shared.servers.openapi import KEY_HEADER, Endpoint, document
from shared.translation import N_, _

TICKER = N_("A company's ticker symbol, such as ACME.")


class Stock(BaseModel):
    ticker: str = Field(description=TICKER)


class Article(BaseModel):
    topic: str = Field(description=N_("The topic, such as Bluetooth."))


class Weather(BaseModel):
    city: str = Field(description=N_("The city, such as Madrid."))
    units: Literal["celsius", "fahrenheit"] = Field("celsius", description=N_("The temperature scale."))


class News(Stock):
    page: int = Field(1, ge=1, description=N_("The page, counted from 1."))
    per_page: int = Field(5, ge=1, le=50, description=N_("How many stories a page holds."))


class Alert(Stock):
    price: float = Field(gt=0, allow_inf_nan=False, description=N_("The price that sets off the alert."))


class NotFound(Exception):
    pass


def _find(wanted: str, table: dict[str, Any]) -> str:
    """The table's own spelling of a name."""
    for name in table:
        if name.casefold() == wanted.strip().casefold():
            return name
    raise NotFound(_("Nothing is known about {name}.", name=wanted))


def error(status: int, message: str) -> httpx2.Response:
    return httpx2.Response(status, json={"error": message})


class Service:
    def __init__(self, key: str) -> None:
        self.key = key
        self.stocks = dict(api_data.STOCKS)
        self.alerts: list[dict[str, Any]] = []
        self._written: dict[str, Any] = {}  # replies, by Idempotency-Key

    def get_stock_price(self, ticker: str) -> dict[str, Any]:
        ticker = _find(ticker, self.stocks)
        company, price, change = self.stocks[ticker]
        return {"ticker": ticker, "company": company, "price": price, "currency": "EUR", "change": change}

    def get_article(self, topic: str) -> dict[str, Any]:
        topic = _find(topic, api_data.ARTICLES)
        return {"topic": topic, "summary": _(api_data.ARTICLES[topic])}

    def get_weather(self, city: str, units: str) -> dict[str, Any]:
        city = _find(city, api_data.WEATHER)
        celsius, sky = api_data.WEATHER[city]
        degrees = celsius if units == "celsius" else round(celsius * 9 / 5 + 32, 1)
        return {"city": city, "temperature": degrees, "units": units, "conditions": _(sky)}

    def get_news(self, ticker: str, page: int, per_page: int) -> dict[str, Any]:
        ticker = _find(ticker, self.stocks)
        found = [story for story in api_data.stories() if story["ticker"] == ticker]
        end = page * per_page
        next_page = page + 1 if end < len(found) else None
        return {
            "total": len(found),
            "page": page,
            "next_page": next_page,
            "stories": found[end - per_page : end],
        }

    def create_alert(self, ticker: str, price: float) -> dict[str, Any]:
        alert = {"id": len(self.alerts) + 1, "ticker": _find(ticker, self.stocks), "price": price}
        self.alerts.append(alert)
        return alert

    def respond(self, request: httpx2.Request) -> httpx2.Response:
        if (request.method, request.url.path) == ("GET", "/openapi.json"):
            return httpx2.Response(200, json=document("Almanac", ENDPOINTS))
        for endpoint in ENDPOINTS:
            if found := endpoint.match(request.url.path):
                return self._call(endpoint, request, found.groupdict())
        return error(404, _("There is no such endpoint."))

    def _call(self, endpoint: Endpoint, request: httpx2.Request, in_path: dict[str, str]) -> httpx2.Response:
        if request.method != endpoint.method:
            return error(405, _("This endpoint takes {method} only.", method=endpoint.method))
        key = request.headers.get(KEY_HEADER, "")
        if endpoint.needs_key and key != self.key:
            # Careless on purpose: real services echo a bad key too, and a tool must not pass that on.
            return error(401, _("Invalid key in {header}: '{key}'", header=KEY_HEADER, key=key))
        once = request.headers.get("Idempotency-Key") if request.method == "POST" else None
        if once in self._written and self._written[once] in self.alerts:  # A key goes when its alert does.
            return httpx2.Response(endpoint.status, json=self._written[once])
        try:
            result = endpoint.run(self, **dict(endpoint.read(request, in_path)))
        except ValidationError as invalid:
            problems = [": ".join([*map(str, item["loc"]), item["msg"]]) for item in invalid.errors()]
            return error(422, "; ".join(problems))
        except NotFound as missing:
            return error(404, str(missing))
        if once:
            self._written[once] = result
        return httpx2.Response(endpoint.status, json=result)


ENDPOINTS = [
    Endpoint(
        "GET",
        "/stocks/{ticker}",
        N_("Get the price of a company's stock."),
        Stock,
        Service.get_stock_price,
        needs_key=True,
    ),
    Endpoint(
        "GET",
        "/encyclopedia/{topic}",
        N_("Look up a topic in the encyclopedia."),
        Article,
        Service.get_article,
    ),
    Endpoint("GET", "/weather", N_("Get the weather in a city."), Weather, Service.get_weather),
    Endpoint("GET", "/news", N_("Get the news about a company, a page at a time."), News, Service.get_news),
    Endpoint(
        "POST",
        "/alerts",
        N_("Create an alert for when a ticker reaches a price."),
        Alert,
        Service.create_alert,
    ),
]
