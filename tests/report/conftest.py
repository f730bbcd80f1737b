import shutil

import pytest

from pyagc.report import write_report

FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not on PATH")
    with api.sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=chromium, args=FLAGS))
        browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a model's page, or some HTML. It must log nothing, and fetch nothing but itself."""
    path, pages, noise, requests = tmp_path / "report.html", [], [], set()

    def show(model, address="", width=1280, rows=True, **options):
        if isinstance(model, str):
            path.write_text(model, encoding="utf-8")
        else:
            write_report(model, path, rows=rows)
        pages.append(page := browser.new_page(viewport={"width": width, "height": 900}, **options))
        page.set_default_timeout(10_000)
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", noise.append)
        page.on("request", lambda request: requests.add(request.url.partition("#")[0]))
        page.goto(f"{path.as_uri()}#{address}")
        return page

    yield show
    for page in pages:
        page.close()
    assert noise == []
    assert requests == {path.as_uri()}
