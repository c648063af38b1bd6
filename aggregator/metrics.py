"""Every metric of the aggregator."""

from prometheus_client import Counter, Gauge

from models.tasks import TASKS

ACCEPTED = Counter("vedette_updates_accepted", "Updates taken into a round", ["task"])
REFUSED = Counter("vedette_updates_refused", "Updates that were not taken", ["reason"])
ZEROED = Counter("vedette_updates_zeroed", "Updates in which values were zeroed", ["task"])
CLIPPED = Counter("vedette_updates_clipped", "Updates that were shortened", ["task"])
ROUNDS = Counter("vedette_rounds", "Rounds closed, by what the check said", ["task", "outcome"])
VERSION = Gauge("vedette_released_version", "The model that the fleet is to use", ["task"])
HEAD = Gauge("vedette_head_version", "The version from which agents train", ["task"])
DISTRUSTED = Counter("vedette_updates_distrusted", "Updates that the rule left out", ["task"])
WAITING = Gauge("vedette_round_awaited_senders", "Whom an open round still waits for", ["task"])
ROLLOUTS = Counter("vedette_rollouts", "What became of candidates", ["task", "outcome"])
EPSILON = Gauge("vedette_privacy_epsilon", "Privacy spent")
EXHAUSTED = Gauge("vedette_privacy_exhausted", "1 once the budget has stopped training")
HEARD = Gauge("vedette_site_heard_timestamp_seconds", "When a site last reported", ["site"])
EVENTS = Gauge("vedette_site_events", "Events that a site says it has processed", ["site"])
LAG = Gauge("vedette_site_lag_messages", "Messages that a site has not read yet", ["site"])
SITE_VERSION = Gauge("vedette_site_model_version", "The model that a site uses", ["site", "task"])
FINDINGS = Gauge("vedette_site_findings", "Findings that a site has raised", ["site"])
DEAD_LETTERS = Gauge("vedette_site_dead_letters", "Messages that a site could not read", ["site"])
LAST_EVENT = Gauge(
    "vedette_site_last_event_timestamp_seconds", "When a site last had an event", ["site"]
)
SITE_OUTBOX = Gauge(
    "vedette_site_outbox_messages", "Messages that a site has yet to send", ["site"]
)
SITE_REFUSED = Gauge("vedette_site_config_refused", "1 while a site refuses an edit", ["site"])
SITE_RESTART_KEYS = Gauge(
    "vedette_site_config_restart_keys", "Changed keys that need a site's restart", ["site"]
)
OUTBOX = Gauge("vedette_aggregator_outbox_messages", "Messages that Kafka has not confirmed")
OF_SITES = (
    HEARD,
    EVENTS,
    LAG,
    SITE_VERSION,
    FINDINGS,
    DEAD_LETTERS,
    LAST_EVENT,
    SITE_OUTBOX,
    SITE_REFUSED,
    SITE_RESTART_KEYS,
)
_REFUSALS = "malformed signature signer hash task schema round duplicate tensors tier privacy"


def start_at_zero() -> None:
    """Prometheus sees no increase in a counter that first appears at 1."""
    for reason in _REFUSALS.split():
        REFUSED.labels(reason)
    for task in TASKS:
        for counter in (ACCEPTED, ZEROED, CLIPPED, DISTRUSTED):
            counter.labels(task)
        for outcome in ("accepted", "rejected", "forwarded"):
            ROUNDS.labels(task, outcome)
        for outcome in ("released", "stopped", "rolled_back"):
            ROLLOUTS.labels(task, outcome)
