"""What the service tells Prometheus and its log. Neither gets anything that a request holds."""

import logging
import traceback

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from aspectra.types import Status

_log = logging.getLogger("aspectra.server")


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "aspectra_requests", "Requests to analyse, by status code.", ["code"], registry=registry
        )
        self.in_flight = Gauge(
            "aspectra_requests_in_flight", "Requests being uploaded, waiting or analysed.", registry=registry
        )
        self.seconds = Histogram(
            "aspectra_request_seconds",
            "Time from a request's headers to its results.",
            buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
            registry=registry,
        )
        self.documents = Counter(
            "aspectra_documents", "Texts analysed, by status.", ["status"], registry=registry
        )
        self.batch_requests = Histogram(
            "aspectra_batch_requests",
            "Requests that shared a batch.",
            buckets=(1, 2, 4, 8, 16, 32, 64),
            registry=registry,
        )
        for status in Status:
            self.documents.labels(status)


def logged(error: Exception) -> str:
    """Log where `error` arose, and return what to tell the client. Its message could quote a review."""
    name = type(error).__name__
    _log.error("Unexpected %s at:\n%s", name, "".join(traceback.format_tb(error.__traceback__)).rstrip())
    return f"The server failed unexpectedly ({name}). Its log says where."
