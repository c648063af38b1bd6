"""Chooses a finding's response: the zero-shot paper's Algorithm 1.

A known attack takes its known response. Any other takes the one that the mapper finds likeliest
to fit what was observed. People's decisions, here and in the fleet, move both.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from edge_agent.response.advice.playbook import KnownAttack, Response
from edge_agent.response.advice.usable import is_drastic, is_usable, usable_for
from models.examples import Examples
from models.mapper import knowledge
from models.mapper.lexicon import WIDTH
from models.mapper.observed import BEHAVIOURAL, Observed, observed_in
from models.mapper.reader import IS_OWN, Reader
from models.runtime.inference import Scorer
from models.weights import Floats
from streams.schema.actions import Method, Proposal, Target, target_of
from streams.schema.commands import Outcome
from streams.schema.findings import Finding, stable_id

NEIGHBOURS = 3
SURE = 0.7  # below this chance that the best response fits, a person is asked
FLEET, SITE = 4.0, 4.0  # what decisions add to a response's log-odds, at most
KNOWN = 3.3  # above the best other response: two rejections here outweigh it, and one does not
MAX_OUTCOMES = 256
ASK = Response("ask-a-person", "Ask a person: no known response is near", "", "investigate", "host")


class _Choice(NamedTuple):
    """The responses that suit some observations, the best first, and how they were found."""

    method: Method
    ranked: list[int]  # responses
    chance: float  # that the first fits; zero for a known one, which the mapper did not choose
    similarity: float
    nearest: dict[str, float]


class Selector:
    """Proposes a playbook response for a finding, and learns from how responses turned out."""

    def __init__(
        self, responses: Sequence[Response], attacks: Sequence[KnownAttack], reader: Reader
    ) -> None:
        self._responses, self._attacks, self._reader = responses, attacks, reader
        self._places = {response.id: place for place, response in enumerate(responses)}
        self._known = np.array([reader.finding(attack.traits).meaning for attack in attacks])
        self._row = lru_cache(MAX_OUTCOMES * 2)(self._read)
        self.recall([])

    def use(self, mapper: Scorer) -> None:
        self._mapper, self._choice = mapper, lru_cache(1024)(self._choose)

    def learn(self, outcome: Outcome) -> None:
        """An action's newest outcome takes the place of its earlier one."""
        others = [known for known in self.outcomes if known.id != outcome.id]
        self.recall([*others, outcome][-MAX_OUTCOMES:])

    def recall(self, outcomes: list[Outcome]) -> None:
        self.outcomes = outcomes
        kept = [outcome for outcome in outcomes if outcome.response in self._places]
        values = np.array([outcome.value for outcome in kept], np.float32)
        read = (self._row(outcome.traits, outcome.response) for outcome in kept)
        rows = np.vstack([self._reader.rows((), []), *read])
        self.cases = np.column_stack([rows[:, : 2 * WIDTH], values])
        # What people decided, for the mapper to train on.
        self.examples = Examples(rows, (values > 0).astype(np.int64))[np.abs(values) == 1]
        self._choice = lru_cache(1024)(self._choose)

    def propose(self, finding: Finding) -> Proposal | None:
        """None when the finding names nothing that a response could be about."""
        usable, is_minor = usable_for(finding, self._responses), not finding.is_serious
        observed = _observed(finding)
        if is_minor:
            choice = self._choice(finding.traits, "minor", tuple(usable))
        else:
            choice = self._choice(observed, finding.behaviour, tuple(usable))
        if choice.ranked:
            response, target = self._responses[choice.ranked[0]], usable[choice.ranked[0]]
        elif not is_minor and (about := target_of(finding, "host") or target_of(finding, "file")):
            response, target = ASK, about
        else:
            return None
        title, is_direct = response.title, "dns" in finding.traits and finding.dst_ip
        if target.scope == "domain" and is_direct and "shared" not in finding.cautions:
            title += f" (and send the host's DNS there: it asks {finding.dst_ip} itself)"
        if choice.method == "ask" and response is not ASK:
            title += " (unsure: check first)"
        return replace(
            _proposal(finding, observed, response, target, choice.method),
            title=title,
            chance=choice.chance,
            similarity=choice.similarity,
            nearest=choice.nearest,
            runners_up=tuple(self._responses[place].id for place in choice.ranked[1:3]),
        )

    def planned(self, finding: Finding, host: str, name: str) -> Proposal | None:
        """A response for one of the finding's hosts. None if the playbook does not allow it."""
        if name not in self._places:
            return None
        response = self._responses[self._places[name]]
        target = target_of(replace(finding, host=host), response.scope)
        if not target or not is_usable(response, finding, target):
            return None
        proposal = _proposal(finding, _observed(finding), response, target, "plan")
        is_of_client = proposal.is_block and target.scope == "connection" and target.src != host
        title = f"Block {target.src} from this host" if is_of_client else response.title
        return replace(proposal, id=stable_id(proposal.id, host), host=host, title=title)

    def _choose(self, observed: Observed, behaviour: str, usable: tuple[int, ...]) -> _Choice:
        meaning = self._reader.finding(observed).meaning
        nearness = (self._known @ meaning).round(3)
        order = np.argsort(-nearness, kind="stable").tolist()
        nearest = {self._attacks[n].id: round(float(nearness[n]), 3) for n in order[:NEIGHBOURS]}
        like = (self._attacks[n] for n in order if self._attacks[n].is_like(behaviour, observed))
        known = self._known_response(behaviour, like, usable)
        if known is None:  # a guess is no ground for the worst
            usable = tuple(n for n in usable if not is_drastic(self._responses[n], observed))
        if behaviour == "minor" or (known is None and not meaning.any()):
            usable = () if known is None else (known,)
        if not usable:
            return _Choice("ask", [], 0.0, 0.0, nearest)
        rows = self._reader.rows(observed, [self._responses[place] for place in usable])
        odds, scores = self._scores(rows, None if known is None else usable.index(known))
        best = np.argsort(-scores, kind="stable")
        ranked = [usable[at] for at in best]
        similarity = round(float(rows[best[0], WIDTH : 2 * WIDTH] @ meaning), 3)
        if ranked[0] == known:
            return _Choice("known", ranked, 0.0, similarity, nearest)
        chance = round(float(1 / (1 + np.exp(-odds[best[0]]))), 2)
        is_sure = chance >= SURE and not BEHAVIOURAL.isdisjoint(observed)
        return _Choice("blend" if is_sure else "ask", ranked, chance, similarity, nearest)

    def _known_response(
        self, behaviour: str, like: Iterable[KnownAttack], usable: Sequence[int]
    ) -> int | None:
        own = (n for n, response in enumerate(self._responses) if behaviour in response.answers)
        listed = (self._places.get(name, -1) for attack in like for name in attack.responses)
        return next((place for place in (*own, *listed) if place in usable), None)

    def _scores(self, rows: Floats, known: int | None) -> tuple[Floats, Floats]:
        """The log-odds that each row's response fits, and the scores by which they rank."""
        both = np.vstack([rows, rows])
        both[len(rows) :, IS_OWN] = 0
        apart, fitting = np.log(self._mapper(both).clip(min=1e-6)).T
        odds = (fitting - apart).reshape(2, -1)
        meanings = rows[0, :WIDTH], rows[:, WIDTH : 2 * WIDTH]
        if known is None:
            fleet = self._mapper.model.weights[knowledge.KNOWLEDGE]
            odds += FLEET * knowledge.advice(fleet, *meanings)
        elif len(rows) > 1:
            odds[:, known] = np.delete(odds, known, axis=1).max() + KNOWN
        calibrated, even = (odds + SITE * knowledge.advice(self.cases, *meanings)).round(2)
        return calibrated, even

    def _read(self, observed: Observed, response: str) -> Floats:
        return self._reader.rows(observed, [self._responses[self._places[response]]])


def _observed(finding: Finding) -> Observed:
    """Empty for a minor finding: those are many, and their signals would change nothing."""
    return observed_in(finding) if finding.is_serious else ()


def _proposal(
    finding: Finding, observed: Observed, response: Response, target: Target, method: Method
) -> Proposal:
    return Proposal(
        id=stable_id(finding.id, response.id),
        finding_id=finding.id,
        host=finding.host,
        behaviour=finding.behaviour,
        traits=finding.traits,
        observed=observed,
        cautions=finding.cautions,
        seen=finding.end,
        minor=not finding.is_serious,
        confidence=finding.confidence,
        domain=finding.domain,
        response=response.id,
        title=response.title,
        verb=response.action,
        target=target,
        effect=response.effect,
        seconds=response.seconds,
        cost=response.cost,
        reversible=response.reversible,
        method=method,
        similarity=0.0,
        nearest={},
        runners_up=(),
    )
