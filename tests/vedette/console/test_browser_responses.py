"""Blocks that fail, expire, wait and are lifted, in Chromium on real Kafka."""

import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from bench.enforcement.network import HOSTS, PEERS, Network
from bench.faults.witness import implant
from bench.rig import KAFKA_SCRIPT, real_kafka
from tests.edge_agent.response.test_gateway import apart, ruleset
from tests.vedette.console import browser
from tests.vedette.console.browser import Site, block_of, button, new_bus, press, sign_in
from vedette.demo.processes import stop

pytestmark = pytest.mark.deployment
REFUSED, UNANSWERED, TAKEN = "10.0.0.101", "10.0.0.102", "10.0.0.103"


class Firewall(BaseHTTPRequestHandler):
    def do_POST(self):
        order = self.rfile.read(int(self.headers["content-length"])).decode()
        if UNANSWERED not in order:
            self.send_response(500 if REFUSED in order else 204)
            self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def hooked_site(brokers, folder):
    """Its blocks go to a webhook, and last ten seconds."""
    (folder / "secret").write_text("only for this run on loopback")
    (folder / "playbook.yaml").write_text("- {id: block-peer, seconds: 10}")
    with ThreadingHTTPServer(("127.0.0.1", 0), Firewall) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hook = {"url": f"http://127.0.0.1:{server.server_port}/", "secret_file": "secret"}
        response = {"mode": "approve", "nftables": False}
        response["webhook"] = hook | {"responses": ["block-peer"]}
        try:
            with Site(
                new_bus(brokers), folder, response=response, playbook="playbook.yaml"
            ) as site:
                yield site
        finally:
            server.shutdown()


def test_failed_doubtful_expired_and_queued_are_all_in_sight(page, kafka_brokers, tmp_path):
    with hooked_site(kafka_brokers, tmp_path) as site:
        site.infect(REFUSED, UNANSWERED, TAKEN)
        sign_in(page, site.console, "/responses")
        waiting, failed, in_force = map(page.locator, ("#waiting", "#failed", "#in_force"))
        press(block_of(waiting, REFUSED), "Approve")
        expect(block_of(failed, REFUSED).locator(".tag")).to_have_text(["failed"])
        press(block_of(waiting, UNANSWERED), "Approve")
        expect(block_of(failed, UNANSWERED).locator(".tag")).to_have_text(["failed", "in doubt"])
        press(block_of(waiting, TAKEN), "Approve")
        expect(block_of(in_force, TAKEN)).to_be_visible()

        stop(site.agent)
        press(block_of(failed, REFUSED), "Reject")
        expect(page.locator("#queued")).to_contain_text(REFUSED)
        expect(page.locator("#unanswered")).to_contain_text("reject")
        expect(block_of(page.locator("#ended"), TAKEN).locator(".tag")).to_have_text("expired")
        expect(block_of(in_force, TAKEN)).to_have_count(0)

        site.start_agent()
        expect(block_of(page, REFUSED).locator(".tag")).to_have_text("rejected")
        expect(page.locator("#queued, #unanswered")).to_have_count(0)


def on_a_gateway(folder):
    network, (first, second) = Network(), HOSTS[:2]
    with (
        real_kafka() as brokers,
        Site(new_bus(brokers), folder, response={"mode": "enforce"}) as site,
        browser.chromium() as chromium,
        browser.new_page(chromium) as page,
    ):

        def beacon(host):
            site.send(implant(time.time() - 70, host, PEERS[host]))

        def wait_until(host, list_id, reaches):
            expect(block_of(page.locator(list_id), host)).to_be_visible()
            assert network.reaches(host) is reaches, ruleset()

        sign_in(page, site.console, "/responses")
        assert network.reaches(first)
        beacon(first)
        wait_until(first, "#in_force", reaches=False)

        press(page.locator("#site-lab"), "Lift")
        wait_until(first, "#ended", reaches=True)
        halt = page.get_by_role("alert").filter(has_text="lab is halted")
        expect(halt).to_contain_text("ana")
        beacon(second)
        wait_until(second, "#waiting", reaches=True)
        expect(button(page, "Accept advice")).to_have_count(0)

        press(halt, "Resume")
        expect(halt).to_have_count(0)
        assert network.reaches(first)
        press(block_of(page, second), "Approve")
        wait_until(second, "#in_force", reaches=False)
        press(block_of(page, first), "Put back")
        wait_until(first, "#in_force", reaches=False)

        press(block_of(page, second), "Undo")
        wait_until(second, "#ended", reaches=True)
        press(block_of(page, second), "Put back")
        wait_until(second, "#in_force", reaches=False)


def test_lift_resume_and_a_block_in_real_nftables_work_from_the_page(tmp_path):
    subprocess.run([KAFKA_SCRIPT, "fetch"], check=True)  # the namespace has no way out
    apart(on_a_gateway, tmp_path)
