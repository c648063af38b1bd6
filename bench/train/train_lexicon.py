"""Distil the shipped lexicon. No stored mapper fits another, so a release keeps the one it has."""

from pathlib import Path

from bench.zeroshot.attack import Catalogue
from bench.zeroshot.teacher import Teacher
from edge_agent.response.advice.playbook import shipped_responses
from models.mapper.lexicon import FILE
from models.training.lexicon import distil

EVERYDAY = 5000  # words


def run(data: Path) -> dict[str, object]:
    teacher, catalogue = Teacher(), Catalogue.read(data)
    articles = [*catalogue.techniques, *catalogue.mitigations, *catalogue.defences]
    everyday = [*teacher.words[:EVERYDAY], *(response.text for response in shipped_responses())]
    lexicon = distil(teacher, catalogue.sentences, articles, everyday)
    FILE.write_bytes(lexicon.to_bytes())
    return {"words": len(lexicon.vocabulary), "sentences": len(catalogue.sentences)}
