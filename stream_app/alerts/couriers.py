"""Hands each notice to the client for its destination."""

from __future__ import annotations

from typing import TYPE_CHECKING

from stream_app.alerts.attempts import Attempt
from stream_app.alerts.networks import Networks
from stream_app.alerts.notices import Notice
from stream_app.alerts.subscriptions import Destination

if TYPE_CHECKING:
    from aiohttp import ClientSession


class Couriers:
    """The clients are imported at their first use, which spares most starts half a second."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._session: ClientSession | None = None

    async def send(self, destination: Destination, notice: Notice) -> Attempt:
        if destination.service != "webhook":
            from stream_app.alerts import services

            return await services.send(self._networks, destination, notice)
        from stream_app.alerts import webhooks

        self._session = self._session or webhooks.open_session(self._networks)
        return await webhooks.post(self._session, destination, notice)

    async def close(self) -> None:
        if self._session:
            await self._session.close()
