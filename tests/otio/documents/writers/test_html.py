"""The HTML writer, checked with lxml and a browser."""

import re

lazy from selenium import webdriver

from otio.documents import (
    to_html,
    write,
)
from support.documents import LABELS, build_document, extract_texts
from support.external import find_program


def test_html_escapes_labels():
    page = to_html(build_document())
    assert all(set(LABELS) <= texts for texts in extract_texts(page))
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert not re.search("<script|<body|<nav", to_html(build_document(), fragment=True))


def test_html_filters_inputs_in_browser(tmp_path):

    options = webdriver.ChromeOptions()
    options.binary_location = find_program("chromium", "chromium-browser", "google-chrome")
    for argument in ("--headless", "--no-sandbox", "--disable-background-networking"):
        options.add_argument(argument)
    write(build_document(), tmp_path / "report.html")
    with webdriver.Chrome(
        options, webdriver.ChromeService(find_program("chromedriver"))
    ) as browser:
        browser.get((tmp_path / "report.html").as_uri())

        def evaluate_script(script):
            return browser.execute_script(f"return {script}")

        rows = "[...document.querySelectorAll('[data-input]')].filter(row => row.offsetHeight)"
        assert evaluate_script(f"{rows}.length") == 3 * len(LABELS)
        browser.find_element("id", "filter").send_keys("<B")
        assert evaluate_script(f"{rows}.map(row => row.dataset.input)") == ["<b>"] * 3
        assert evaluate_script("[...document.images].map(image => image.naturalWidth > 0)") == [
            True,
            True,
        ]
        browser.find_element("link text", "=1+1").click()
        assert evaluate_script("scrollY") > 0
        assert browser.get_log("browser") == []
