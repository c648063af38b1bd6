from contextlib import closing

from bench.rig import wait_for
from edge_agent.response.assembly import responder_of
from edge_agent.response.post import Post
from edge_agent.settings import AgentSettings, SiteSettings
from edge_agent.state import SiteState
from edge_agent.worker import SiteWorker
from models.model import starting_models
from streams.publisher import Publisher
from tests.rig import new_pipeline, port_scan


def test_offsets_are_not_saved_until_delivery_is_confirmed(embedded, tmp_path, monkeypatch):
    publisher, state = Publisher(embedded), SiteState(tmp_path, "lab")
    with new_pipeline("lab") as pipeline:
        post = Post("lab", responder_of("lab", SiteSettings(), tmp_path), dict, publisher)
        worker = SiteWorker("lab", (), pipeline, state, post, publisher, AgentSettings())
        with closing(worker):
            worker.connect(5, [])
            for probe in port_scan():
                publisher.send(embedded.site_topic("events.network", "lab"), probe, partition=0)
            with monkeypatch.context() as away:
                away.setattr(publisher, "unconfirmed", lambda seconds: 1)
                wait_for(lambda: worker.step(starting_models(), 0.05) or pipeline.events == 40)
                assert not worker.checkpoint(patience=0)
                assert state.progress().offsets == ()
            assert worker.checkpoint(patience=10)
            assert [offset for _, offset in state.progress().offsets] == [40]
