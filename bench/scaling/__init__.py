"""What ten times the events, hosts or agents cost, and what two agents of one site find."""

from pathlib import Path


def run(data: Path) -> dict[str, object]:
    # Not at the top: the process in which the aggregator's memory is measured imports this too.
    from bench.scaling import aggregator, pipeline, shares
    from bench.truth import recordings

    public = recordings(data)
    return {**pipeline.run(public), "agents": aggregator.run(), "shares": shares.run(public)}
