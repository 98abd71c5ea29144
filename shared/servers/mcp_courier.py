"""The MCP server of the firm that carries the shop's parcels. It runs in process."""

import json
import logging
import threading
from pathlib import Path
from typing import Any

from fastmcp import FastMCP
from fastmcp.exceptions import ToolError

from shared.files import write_whole
from shared.shop import Shop
from shared.translation import _

PARCELS = """
    SELECT orders.id, city, status FROM orders JOIN customers ON customers.id = customer_id
    WHERE status IN ('shipped', 'delivered')
"""


class Courier:
    """Give `server` to an MCP client. Its first `outages` requests fail, and `requests` names them all."""

    def __init__(self, shop: Shop, outages: int = 0) -> None:
        self._shop, self._as_sent = shop, {row["id"]: row for row in shop.query(PARCELS)}
        self._writing = threading.Lock()
        self.outages = outages
        self.requests: list[str] = []
        self.server = FastMCP("courier", mask_error_details=True)
        self.server.tool(self.track_parcel, description=_("Track an order's parcel with the courier."))
        self.server.tool(
            self.redirect_parcel,
            description=_("Redirect an order's parcel to another city, with the door code if there is one."),
        )

    @property
    def parcels(self) -> dict[str, dict[str, Any]]:
        """Once one is redirected, they are in a file beside the shop's, and last as long as it does."""
        return json.loads(self._file.read_bytes()) if self._file.exists() else self._as_sent

    @property
    def _file(self) -> Path:
        return self._shop.path.with_name("parcels.json")

    def track_parcel(self, order_id: str) -> str:
        parcel = self._find("track_parcel", order_id)
        if parcel["status"] == "delivered":
            return _("Parcel {id} was delivered in {city}.", **parcel)
        return _("Parcel {id} is on the van to {city}.", **parcel)

    def redirect_parcel(self, order_id: str, city: str, door_code: str = "") -> str:
        parcel = self._find("redirect_parcel", order_id)
        if parcel["status"] == "delivered":
            return _("Parcel {id} was delivered in {city}.", **parcel)
        parcel = {**parcel, "city": city, "door_code": door_code}
        with self._writing:
            write_whole(self._file, json.dumps({**self.parcels, parcel["id"]: parcel}))
        return _("Parcel {id} is now going to {city}.", **parcel)

    def _find(self, request: str, order_id: str) -> dict[str, Any]:
        self.requests.append(request)
        if len(self.requests) <= self.outages:
            raise _refusal(_("The courier's system is busy."))
        if (parcel := self.parcels.get(order_id.strip().upper())) is None:
            raise _refusal(_("The courier has no parcel for order {id}.", id=order_id))
        return parcel


def _refusal(message: str) -> ToolError:
    # The server shares the notebook's stderr, where FastMCP would log each one as an error.
    return ToolError(message, log_level=logging.DEBUG)
