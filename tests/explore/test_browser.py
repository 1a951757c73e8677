"""The report page in a real browser, with hostile text in it."""

import pytest
from test_view import THEMES, documents, fit

import scratchtopics as st

pytestmark = pytest.mark.slow

ATTACK = "</script><img src=x onerror=alert(1)>{{7*7}}"
LONG = "w" * 150


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    texts, labels = documents(120)
    odd = f" {ATTACK} {LONG} \ud83d"
    texts = [text + odd * (label == "money") for text, label in zip(texts, labels)]
    labels = [label.replace("sport", ATTACK) for label in labels]
    corpus = st.Corpus.from_texts(texts, labels, tokeniser="spaces", min_length=1)
    path = tmp_path_factory.mktemp("report") / "page.html"
    fit("lda", corpus).explore(corpus).to_html(path, title=ATTACK)
    return path.as_uri()


@pytest.fixture
def page(browser, report):
    page, trouble = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == report or trouble.append(request.url))
    page.goto(report)
    yield page
    page.close()
    assert not trouble


def test_the_keyboard_opens_the_largest_topic(page):
    assert not page.locator("mark:visible").count()
    for key in "Tab", "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    assert set(THEMES["space"].split()) <= set(page.locator("mark:visible").all_inner_texts())
    assert page.locator("details[open] .labels th").first.inner_text() == "space"


def test_a_search_leads_to_the_words_topic(page):
    page.get_by_label("Find a word's topics").fill("BUDG")
    assert page.locator("#found li").inner_text().startswith("budget: word ")
    page.keyboard.press("Enter")
    assert page.locator("details[open] .labels th").first.inner_text() == "money"
    page.fill("#search", "zebra")
    assert "No word" in page.inner_text("#found")


def test_hostile_text_stays_text_and_fits_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.fill("#search", "</scr")
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert page.inner_text("#found b") == "</script><img"
    assert page.title() == ATTACK and not page.locator("img").count()
    assert f"{ATTACK} {LONG} \\ud83d" in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
