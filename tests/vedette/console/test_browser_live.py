"""A page that updates itself under a pointer and a keyboard, in Chromium on real Kafka."""

import pytest
from playwright.sync_api import expect

from bench.faults.witness import START, implant
from bench.rig import wait_for
from tests.vedette.console.browser import (
    APPROVING,
    Site,
    block_of,
    button,
    click_without_moving,
    move_away,
    new_bus,
    rest_on,
    row_of,
    sign_in,
)

pytestmark = pytest.mark.deployment
LATER = START + 600


@pytest.fixture(scope="module")
def site(kafka_brokers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with Site(new_bus(kafka_brokers), folder, response=APPROVING) as running:
        yield running


def test_a_new_proposal_does_not_move_approve_from_under_the_pointer(page, site):
    _, (meant, newer) = site.hosts(2)
    site.infect(meant)
    sign_in(page, site.console, "/responses")
    rest_on(button(block_of(page, meant), "Approve"))
    site.infect(newer, start=LATER)
    expect(page.locator("#held")).to_contain_text("1 new")
    click_without_moving(page)
    expect(block_of(page, meant).locator(".tag.active")).to_be_visible()

    click_without_moving(page)  # an impatient second click
    expect(page.locator("#toast")).to_contain_text("nothing was sent")
    assert [site.action(host)["state"] for host in (meant, newer)] == ["active", "pending"]
    move_away(page)
    expect(button(block_of(page, newer), "Approve")).to_be_enabled()
    expect(page.locator("#held")).to_be_hidden()
    expect(page.locator("[data-stale]")).to_have_count(0)


def test_a_banner_does_not_move_a_button_from_under_the_pointer(page, site):
    subnet, (host,) = site.hosts(1)
    site.infect(host)
    sign_in(page, site.console, f"/?q={subnet}")
    rest_on(true := button(row_of(page, host), "True"))
    place = true.bounding_box()
    for verb, banners in (("lift", 1), ("resume", 0)):
        assert site.client.post(f"/api/sites/lab/{verb}").is_success
        expect(page.get_by_text("lab is halted")).to_have_count(banners)
        assert true.bounding_box() == pytest.approx(place, abs=1)
    click_without_moving(page)
    wait_for(lambda: site.incident(host)["verdict"] == "true")


def test_a_button_that_another_person_has_overtaken_sends_nothing(page, site):
    _, (host,) = site.hosts(1)
    site.infect(host)
    sign_in(page, site.console, site.path(host))
    rest_on(button(page.locator("[data-subject]"), "Authorised"))
    site.judge(host, "true")
    expect(page.locator("h1 .tag.true")).to_be_visible()
    expect(page.locator("#held")).to_be_visible()
    click_without_moving(page)
    expect(page.locator("#toast")).to_contain_text("nothing was sent")
    assert site.incident(host)["verdict"] == "true"


def test_a_button_that_has_just_moved_takes_no_click(page, site):
    subnet, (first, second) = site.hosts(2)
    site.infect(first)
    sign_in(page, site.console, f"/?q={subnet}")
    # In the page, since no click from outside could be sure to come within the moment.
    page.evaluate("""() => new MutationObserver((_, observer) => {
        if (document.querySelectorAll("[data-row]").length < 2) return;
        observer.disconnect();
        const click = new MouseEvent("click", {bubbles: true, detail: 1});
        document.querySelector("[data-row] button").dispatchEvent(click);
    }).observe(document.body, {subtree: true, childList: true})""")
    site.infect(second, start=LATER)
    expect(page.locator("#toast")).to_contain_text("had just moved")
    assert not any(site.incident(host)["verdict"] for host in (first, second))


def test_open_details_and_a_half_filled_form_stay_while_the_page_goes_on(page, site):
    _, (first, second) = site.hosts(2)
    site.infect(first)
    sign_in(page, site.console, "/responses")
    block_of(page, first).get_by_text("Traffic that it cuts").click()
    page.get_by_text("Suppress something").click()
    page.get_by_label("Host or range").press_sequentially("10.99.")
    site.infect(second, start=LATER)
    expect(block_of(page, second)).to_be_visible()
    expect(block_of(page, first).locator("details")).to_have_attribute("open", "")
    page.keyboard.type("0.1")
    expect(page.get_by_label("Host or range")).to_have_value("10.99.0.1")


def test_a_key_judges_the_focused_row_also_after_an_update(page, site):
    subnet, (*hosts, newer) = site.hosts(4)
    site.infect(*hosts)
    sign_in(page, site.console, f"/?q={subnet}")
    top, middle, bottom = page.locator("[data-row] .host a").all_inner_texts()
    page.keyboard.press("j")
    for _ in range(4):  # past its three verdicts
        page.keyboard.press("Tab")
    site.infect(newer, start=LATER)
    expect(row_of(page, newer)).to_be_visible()
    expect(row_of(page, middle).get_by_role("link")).to_be_focused()
    page.keyboard.press("t")
    expect(row_of(page, middle)).to_have_count(0)
    assert [host for host in (*hosts, newer) if site.incident(host)["verdict"]] == [middle]
    expect(row_of(page, bottom).get_by_role("link")).to_be_focused()

    site.judge(bottom, "true")  # someone else is quicker
    expect(row_of(page, bottom)).to_have_attribute("data-stale", "item")
    page.keyboard.press("f")
    expect(page.locator("#toast")).to_contain_text("nothing was sent")
    page.keyboard.press("k")
    expect(row_of(page, top).get_by_role("link")).to_be_focused()
    expect(row_of(page, bottom)).to_have_count(0)


def test_filters_keep_the_focus_and_q_keeps_the_filters(page, site):
    subnet, hosts = site.hosts(2)
    site.infect(*hosts, *site.hosts(1)[1])
    sign_in(page, site.console)
    page.keyboard.press("/")
    page.keyboard.type(subnet)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("2 incidents")
    expect(page.get_by_role("searchbox")).to_be_focused()
    for key in ("Tab", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("0 incidents")
    page.keyboard.press("End")
    expect(page.locator("h1")).to_have_text("2 incidents")
    for key in ("Escape", "j", "j"):
        page.keyboard.press(key)
    opened = page.locator(":focus").inner_text()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text(opened)
    page.keyboard.press("q")
    expect(page.get_by_role("searchbox")).to_have_value(subnet)
    expect(page.get_by_label("State")).to_have_value("all")
    expect(row_of(page, opened).get_by_role("link")).to_be_focused()


def clipped(graph):
    return graph.evaluate("""svg => {
        const all = svg.getBoundingClientRect();
        return [...svg.querySelectorAll("text")].filter((text) => {
            const box = text.getBoundingClientRect();
            return box.left < all.left - 1 || box.right > all.right || box.bottom > all.bottom;
        }).map((text) => text.textContent);
    }""")


def test_the_graph_shows_whole_addresses_and_counts_the_peers_that_it_leaves_out(page, site):
    host = "fd12:3456:789a:bcde:f012:3456:789a:bcde"
    peers = [f"2001:db8:aaaa:bbbb:cccc:dddd:eeee:{0x1000 + number:x}" for number in range(15)]
    site.send(call for peer in peers for call in implant(START, host, peer))
    wait_for(lambda: (site.incident(host) or {}).get("findings") == len(peers))
    sign_in(page, site.console, site.path(host))
    graph = page.get_by_role("img", name="Hosts and peers")
    expect(graph).to_contain_text("and 3 more targets")
    names = graph.locator(".address").all_text_contents()
    assert (names[0], len({*names} & {*peers})) == (host, 12)
    assert clipped(graph) == []
