"""The real API server, made to answer discovery as servers before 1.27 did."""

from lab.serving import Exchange
from support.fault_proxy import FaultProxy


class OldDiscoveryProxy(FaultProxy):
    def _route(self, exchange: Exchange) -> None:
        if exchange.path in ("/api", "/apis"):
            exchange.headers.replace_header("Accept", "application/json")
        super()._route(exchange)
