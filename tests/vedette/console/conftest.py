import pytest

from tests.vedette.console import browser


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as running:
        yield running


@pytest.fixture
def page(chromium):
    with browser.new_page(chromium) as opened:
        yield opened
