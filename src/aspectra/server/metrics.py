"""What the service tells Prometheus. No label takes its value from a request."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from aspectra.types import Status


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
