"""Lesson 16's last panel, and the service that it starts."""

import socket
from urllib.parse import urlsplit

import pytest

from tests.commands import solved, thorough

expect = pytest.importorskip("playwright.sync_api").expect

pytestmark = [thorough, pytest.mark.xdist_group("JupyterLab")]
LESSON = "16_serving_an_agent"


def signed_in_as(panel, name):
    with panel.page.expect_popup() as popup:
        panel.get_by_role("link", name=name).click()
    expect(popup.value.locator("#who")).to_contain_text(name)
    return popup.value


def say(tab, text):
    tab.get_by_label("Message").fill(text)
    tab.get_by_role("button", name="Send").click()


def is_listening(tab):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(tab.url).port)) == 0


def test_a_refund_goes_from_sam_to_sue_and_the_service_ends_with_its_cell(lab):
    lab.open("service.ipynb", solved(LESSON))
    lab.run_all()
    panel = lab.panel("Your service")
    panel.get_by_role("button", name="Start the service").dblclick()
    with signed_in_as(panel, "sam") as sam, signed_in_as(panel, "sue") as sue:
        lab.picture("service", panel)
        say(sam, "Refund order A101.")
        expect(sam.get_by_text("Waiting for a supervisor")).to_be_visible()
        say(sam, "Hello?")
        expect(sam.get_by_role("alert")).to_contain_text("waiting for approval")
        sue.get_by_role("button", name="Approve").click()
        expect(sam.locator(".ai")).to_contain_text("Refunded 45.50")

        assert is_listening(sam)
        lab.begin("service_panel(")
        expect(lab.panel("Your service")).to_contain_text("not running")
        assert not is_listening(sam)
