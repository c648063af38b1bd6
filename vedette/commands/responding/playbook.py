"""`playbook`: list the responses, check them, and try the choice on described behaviour."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from edge_agent.response.advice.imagined import imagined
from edge_agent.response.advice.playbook import known_attacks, read_playbook, shipped_responses
from edge_agent.response.advice.selection import Selector
from edge_agent.response.assembly import check_names
from models.mapper.lexicon import shipped_lexicon
from models.mapper.observed import ROLES
from models.mapper.reader import Reader
from models.mapper.traits import PHRASES
from models.model import starting_models
from models.network.signals import WORDS
from models.runtime.inference import Scorer
from models.tasks import MAPPER
from streams.errors import BadConfiguration, VedetteError
from vedette.config import Config
from vedette.terminal import report_result


class Playbook:
    """Runs the `playbook` commands for one site's settings."""

    def __init__(self, config: Config, site: str | None, file: Path | None, as_json: bool) -> None:
        name, settings = config.served_site(site)
        settings = replace(settings, playbook=file or settings.playbook)
        check_names(name, settings)
        self._responses, self._config, self._as_json = (
            read_playbook(settings.playbook),
            config,
            as_json,
        )

    def list(self) -> None:
        lines = [
            f"{r.id:<22} {r.effect or 'by hand':<10} {r.cost + ' cost':<11} {r.d3fend:<8} "
            f"{r.mitigation:<5}  {r.title}{'' if r.reversible else ' (cannot be undone)'}"
            for r in self._responses
        ]
        report_result(self._responses, lines, self._as_json)

    def check(self) -> None:
        own = [response for response in self._responses if response not in shipped_responses()]
        unread = {response.id: shipped_lexicon().unknown(response.text) for response in own}
        lines = [f"{len(self._responses)} responses are in order, {len(own)} of them your own."]
        lines += [
            f"{name}: the mapper passes over {', '.join(words)}"
            for name, words in unread.items()
            if words
        ]
        report_result(
            {"responses": len(self._responses), "unknown_words": unread}, lines, self._as_json
        )

    def choose(self, traits: Sequence[str], behaviour: str) -> None:
        behaviours = ["unknown", *dict.fromkeys(attack.behaviour for attack in known_attacks())]
        if behaviour not in behaviours:
            raise BadConfiguration(f"{behaviour!r} is not one of {', '.join(behaviours)}")
        if wrong := [word for word in traits if word not in (*PHRASES, *ROLES, *WORDS)]:
            known = ", ".join([*PHRASES, *ROLES])
            raise BadConfiguration(f"{wrong[0]!r} is no signal's name, and not one of {known}")
        selector = Selector(self._responses, known_attacks(), Reader(shipped_lexicon()))
        selector.use(Scorer(starting_models(self._config.models)[MAPPER.name]))
        proposal = selector.propose(imagined(traits, behaviour))
        if proposal is None:
            raise VedetteError("no response applies")
        nearest = ", ".join(f"{name} ({near:.2f})" for name, near in proposal.nearest.items())
        chance = f", {proposal.chance:.0%} that it fits" if proposal.chance else ""
        lines = [
            f"{proposal.response}: {proposal.title} ({proposal.method}{chance})",
            f"  Nearest known attacks: {nearest}",
            f"  Runners-up: {', '.join(proposal.runners_up) or 'none'}",
        ]
        shown = ("response", "title", "method", "chance", "similarity", "nearest", "runners_up")
        report_result({name: getattr(proposal, name) for name in shown}, lines, self._as_json)
