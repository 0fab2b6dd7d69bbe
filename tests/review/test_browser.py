"""The page in a real browser, as people use and misuse it."""

import os
import shutil
import threading
import time
from unittest import mock

import pandas as pd
import pytest

import pwim_keras
from pwim_keras.review.answers import Answers
from tests.people import ENTITIES, PEOPLE
from tests.tiny import rows_of, start_pwim, wait_until

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs Chromium and its driver"),
]
HOSTILE = '<img src=x onerror="document.title=1"> שלום'
NAME = "Zoë O’Hara"
ZOE = [
    {"id": f"z{at}", "name": NAME, "born": "1931-05-06", "street": f"9 Quay Road{'.' * at}"}
    | {"town": "Ely " * 60 * (at == 0), "phone": "020 1111 2222"}
    for at in range(14)
]
TABLE = pd.concat([PEOPLE, pd.DataFrame(ZOE)], ignore_index=True)


@pytest.fixture(scope="module")
def driver():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    flags = ["headless", "disable-background-networking", "disable-component-update"]
    flags += ["no-proxy-server", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as own:
        yield own


class Browser:
    def __init__(self, driver):
        self.driver, self.run = driver, driver.execute_script

    def open(self, url):
        self.driver.switch_to.new_window("tab")
        self.driver.get(url)
        self.shows("counts", "Labels")
        return self.driver.current_window_handle

    def text(self, name):
        return self.driver.find_element("id", name).text

    def shows(self, name, text):
        give_up = time.monotonic() + 90  # only so that a broken test says what is there
        while text not in self.text(name):
            assert time.monotonic() < give_up, self.driver.find_element("tag name", "body").text
            time.sleep(0.02)

    def press(self, keys, glance=True):
        from selenium.webdriver import ActionChains

        time.sleep(0.3 * glance)
        ActionChains(self.driver, duration=0).send_keys(keys).perform()

    def click(self, text):
        find = "[...document.querySelectorAll('button')].find((b) => b.textContent == arguments[0]"
        find += " && b.checkVisibility() && !b.disabled && !b.closest('[inert]'))"
        wait_until(lambda: self.run(f"const b = {find}; b?.click(); return Boolean(b)", text))

    def search(self, words):
        self.press("2")
        self.shows("summary", "most doubtful first")
        self.press(f"/{words}", False)
        self.shows("summary", "1 cluster,")
        self.run("document.activeElement.blur()")


@pytest.fixture
def browser(driver):
    first = driver.current_window_handle
    yield Browser(driver)
    for handle in {*driver.window_handles} - {first}:
        driver.switch_to.window(handle)
        driver.close()
    driver.switch_to.window(first)


@pytest.fixture
def labels(tmp_path):
    return tmp_path / "labels.csv"


@pytest.fixture
def url(labels, browser):
    with pwim_keras.Review(TABLE, labels=labels) as page:
        browser.open(page.url)
        yield page.url


def given(labels):
    return [row["label"] for row in rows_of(labels)]


def test_by_keyboard_with_hostile_text_and_through_a_kill(browser, tmp_path, labels):
    PEOPLE.assign(town=PEOPLE.town + HOSTILE).to_csv(tmp_path / "people.csv", index=False)
    with start_pwim("review", tmp_path / "people.csv", "--labels", labels) as process:
        try:
            browser.open(url := process.stdout.readline().strip())
            browser.shows("question", HOSTILE)
            for key, counts in (("s", "0 no, 1 unsure"), ("n", "1 no, 1 unsure"), ("u", "0 no, 1")):
                browser.press(key)
                browser.shows("counts", counts)
            browser.search(PEOPLE.name[ENTITIES == 0].iloc[0])
            browser.click("Why")
            browser.shows("dialog", "Score")
            assert len(browser.driver.find_elements("class name", "bar")) >= 4
            assert browser.run("return [document.title, document.images.length]") == [
                "pwim review",
                0,
            ]
            loaded = browser.run("return performance.getEntriesByType('resource')")
            assert all(each["name"].startswith(url) for each in loaded)
        finally:
            process.kill()
    assert given(labels) == ["unsure"]


def test_a_double_tap_answers_once_and_a_key_during_a_save_is_kept(browser, url, labels):
    browser.shows("ask", "same")
    saved, write, first = threading.Event(), Answers.write, browser.text("question")
    with mock.patch.object(Answers, "write", lambda *own: saved.wait() and write(*own)):
        time.sleep(0.3)
        browser.run("for (const key of 'ss') dispatchEvent(new KeyboardEvent('keydown', {key}))")
        assert browser.text("question") not in ("", first)
        browser.press("n")
        browser.shows("ask", "Saving")
        saved.set()
        browser.shows("counts", "1 no, 1 unsure")
    browser.shows("ask", "same")
    assert given(labels) == ["unsure", "no"]


def test_two_tabs_neither_overwrite_nor_undo_each_other(browser, url, labels):
    first, second = browser.driver.current_window_handle, browser.open(url)
    browser.press("s")
    browser.shows("counts", "1 unsure")
    browser.driver.switch_to.window(first)
    browser.press("y")  # to the same pair
    browser.shows("error", "changed elsewhere")
    browser.press("n")
    browser.shows("counts", "1 no")
    browser.driver.switch_to.window(second)
    browser.press("u")
    browser.shows("counts", "1 no, 0 unsure")
    assert given(labels) == ["no"]


def test_a_split_is_previewed_redrawn_and_undone_after_a_reload(browser, url, labels):
    browser.search("zoe ohara")
    browser.shows("clusters", "14 rows")
    assert "more characters]" in browser.text("clusters")
    assert browser.run("return document.querySelectorAll('#clusters [type=checkbox]').length") == 14
    browser.run("[...document.querySelectorAll('[type=checkbox]')].slice(-5).map((b) => b.click())")
    browser.click("Split")
    browser.shows("dialog", "No other row would change")
    assert not labels.exists()
    browser.click("Apply")
    browser.shows("summary", "2 clusters")
    assert {"9 rows", "5 rows"} <= {
        line.split(":")[0] for line in browser.text("clusters").split("\n")
    }
    browser.driver.refresh()
    browser.press("4")
    browser.shows("entries", "Split")
    browser.click("Undo")
    browser.shows("entries", "undone")
    assert given(labels) == []


def test_a_bad_cell_a_slip_and_a_failed_download_are_shown(browser, url, labels):
    a, b = (PEOPLE.id[entity == ENTITIES].iloc[0] for entity in (0, 1))
    labels.write_text(text := f"left_id,right_id,label\n{a},{b},yes\n")
    browser.shows("surprise", "Did you mean it?")
    labels.write_text(f"{text}z0,z1,perhaps\n")
    browser.shows("error", "'perhaps' is not yes, no or unsure")
    assert "1 yes" in browser.text("counts")
    labels.write_text(text)
    browser.click("Take it back")
    browser.shows("counts", "0 yes")
    browser.press("3")
    with mock.patch("pwim_keras.tables.sinks._XLSX_ROWS", 5):
        browser.click("Excel")
        browser.shows("error", "a workbook cannot hold")


def test_every_view_fits_a_phone(browser, url):
    size = {"width": 360, "height": 640, "deviceScaleFactor": 1, "mobile": False}
    browser.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    too_wide = "return [...document.querySelectorAll('html, .scroll')].some((own) =>"
    too_wide += " own.scrollWidth > own.clientWidth)"
    for key, name, text in (
        ("1", "ask", "same"),
        ("2", "clusters", "rows"),
        ("3", "merged", "CSV"),
    ):
        browser.press(key, False)
        browser.shows(name, text)
        assert not browser.run(too_wide)
