"""`serve` as a process. `OTSUITE_WORKBENCH_PROGRAM` names an installed launcher to test instead."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from selenium.webdriver.support.select import Select

import otio
from support.cli_runner import run_in_process
from support.paths import SAMPLES
from support.workbench import TIMEOUT_SECONDS, Client, open_browser, wait_until

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and $BROWSER")


@contextmanager
def start_workbench(directory, *arguments):
    """Yield the process and its address. As its browser, it calls a script that saves that."""
    browser_path = directory / "browser.sh"
    browser_path.write_text(f'#!/bin/sh\necho "$1" > {shlex.quote(str(directory / "url"))}\n')
    browser_path.chmod(0o700)
    environment = os.environ | {
        "BROWSER": str(browser_path),
        "OTSUITE_WORKBENCH_DIRECTORY": str(directory / "workspaces"),
    }
    command = [sys.executable, "-m", "otsuite", "serve"]
    if program := environment.get("OTSUITE_WORKBENCH_PROGRAM"):
        command = [program]
        environment.pop("PYTHONPATH", None)
    options = {"cwd": directory, "env": environment, "text": True}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, *arguments], **options, **pipes) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def test_serve_opens_file_in_browser_and_quits(tmp_path):
    path = shutil.copy(SAMPLES / "nasals.xlsx", tmp_path)
    with start_workbench(tmp_path, "nasals.xlsx") as (process, url), open_browser(tmp_path) as page:
        url_path = tmp_path / "url"
        assert wait_until(lambda: url_path.exists() and url_path.read_text().strip()) == url
        page.driver.get(url)
        page.find_cell(2, 2).click()
        page.press_keys("5\n")
        page.click_text("Learn")
        Select(page.find_element("form select")).select_by_value("rcd")
        page.click_text("Run")
        page.click_text("Download report")
        page.click_text("Download", "dialog button")
        report_path = tmp_path / "nasals-report.xlsx"
        wait_until(lambda: report_path.exists() and report_path.stat().st_size, report_path)
        assert otio.read(report_path).frequencies[0] == 5
        page.click_text("Close")
        page.click_text("Open")
        page.click_text("A gang effect")
        page.wait_for_text(".file-name", "gang_effect.txt")
        page.click_text("Quit")
        page.driver.switch_to.alert.accept()
        assert process.wait(TIMEOUT_SECONDS) == 0
        assert "Traceback" not in process.stderr.read()
    assert otio.read(path) == otio.read(SAMPLES / "nasals.xlsx")


@pytest.mark.parametrize("number", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_serve_leaves_no_worker_after_signal(tmp_path, number):
    with start_workbench(tmp_path, "--no-browser") as (process, url):
        client = Client(url)
        client.open_file(SAMPLES / "nasals.txt")
        job = client.call_workspace("start_analysis", name="cd", values={"runs": "50000"})
        wait_until(lambda: client.get_job(job)["progress"], "progress")
        assert psutil.Process(process.pid).children()
        process.send_signal(number)
        # The workers inherit the pipes, which therefore close only after all have exited.
        _, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert "Traceback" not in stderr
    assert not (tmp_path / "url").exists()


def test_serve_reports_busy_port_and_missing_file(tmp_path, monkeypatch):
    monkeypatch.setenv("OTSUITE_WORKBENCH_DIRECTORY", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert "--port" in run_in_process("serve", "--port", port, status=1).stderr
    assert "no such file" in run_in_process("serve", tmp_path / "a.txt", status=1).stderr
