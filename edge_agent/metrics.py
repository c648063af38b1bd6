"""Every metric of the agent."""

from prometheus_client import Counter, Gauge, Histogram

MESSAGES = Counter("vedette_messages_received", "Messages read from the input topics", ["site"])
EVENTS = Counter("vedette_events_processed", "Events that went through the pipeline", ["site"])
DEAD_LETTERS = Counter("vedette_dead_letters", "Messages that could not be read", ["site"])
FINDINGS = Counter("vedette_findings", "Findings raised", ["site", "behaviour", "severity"])
PROPOSALS = Counter("vedette_actions_proposed", "Responses proposed", ["site", "response"])
ACTIONS = Counter("vedette_actions", "Actions that came into a state", ["site", "state"])
ACTIVE = Gauge("vedette_actions_in_force", "Actions that are in force", ["site"])
HALTED = Gauge("vedette_response_halted", "1 after a tripped breaker or a lift", ["site"])
COMMANDS_REFUSED = Counter("vedette_commands_refused", "Commands not obeyed", ["site", "reason"])
LAG = Gauge("vedette_lag_messages", "Messages on the input topics that are not read yet", ["site"])
BATCH = Histogram("vedette_batch_seconds", "Time from a batch's arrival to its findings", ["site"])
CHECKPOINT = Gauge("vedette_checkpoint_timestamp_seconds", "When state was last saved", ["site"])
MODEL = Gauge("vedette_model_version", "Version in use; 0 is from a file", ["site", "task"])
DEVICE = Gauge("vedette_device_info", "Where each model runs", ["task", "device"])
MODELS_REFUSED = Counter("vedette_models_refused", "Releases that were not adopted", ["reason"])
UPDATES = Counter("vedette_updates_sent", "Updates handed to the fleet bus", ["task"])
TRAINING_FAILURES = Counter("vedette_training_failures", "Local training runs that failed")
EXAMPLES = Gauge("vedette_training_examples", "Examples at hand for training", ["task"])
