"""Opening the page as a phone would, and acting on it."""

import base64
import json
import time
from contextlib import contextmanager

from tests.broker import TIMEOUT_SECONDS
from tests.device import diagnosis_message, leaf_jpeg

MARKUP = "<img src=x onerror=alert(1)>"
_FIND_BROKEN_WORDS = r"""() => {
  const broken = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); ) {
    for (const { 0: word, index } of text.data.matchAll(/\p{L}{2,20}/gu)) {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      const boxes = [...range.getClientRects()];
      if (boxes.length > 1 || boxes[0]?.right > innerWidth) broken.push(word);
    }
  }
  return broken;
}"""


@contextmanager
def open_phone(browser, address, init_script="", **options):
    """Open a fresh phone. Afterwards, check for script errors, requests to other servers, and sideways scrolling."""
    errors = []
    requests = []
    with browser.new_page(viewport={"width": 360, "height": 740}, **options) as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        page.add_init_script(init_script)
        page.goto(address)
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert errors == []
    port = address.split("/")[2].partition(":")[2]
    assert all(f":{port}/" in url or url.startswith("data:") for url in requests)


def tap(page, text, within="body"):
    """Tap a button or a link. The page's clock is first moved on, so that it is no double tap."""
    page.evaluate("{ const now = Date.now; Date.now = () => now() + 600; }")
    part = page.locator(within)
    part.get_by_role("button", name=text, exact=True).or_(part.get_by_role("link", name=text, exact=True)).click()


def double_tap(page, text):
    """Tap a button, wait for whatever replaces it, and tap there again while the page's clock stands still."""
    button = page.get_by_role("button", name=text, exact=True)
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    page.evaluate("{ window.runningClock = Date.now; const now = Date.now() + 600; Date.now = () => now; }")
    button.click()
    page.locator("dialog[open]").wait_for()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.evaluate("{ const now = runningClock; Date.now = () => now() + 600; }")


def find_broken_words(page):
    """Return the words that are split over two lines or run off the screen."""
    return page.evaluate(_FIND_BROKEN_WORDS)


def choose_photos(page, *photos):
    files = [
        {"name": f"leaf-{number}.jpg", "mimeType": "image/jpeg", "buffer": photo}
        for number, photo in enumerate(photos, 1)
    ]
    page.locator("input[multiple]").set_input_files(files)


def stored_labels(hub):
    return hub.call_in_loop(
        lambda hub: [(label.answer, *label.labels) for *_, label in hub.stores.labels.read_all().values()]
    )


def publish_picture(publisher, identifier, *verdict, **more):
    publisher.publish("leafedge/bed/diagnosis", diagnosis_message(identifier, time.time(), *verdict, **more))
    for kind in ("photo", "image"):
        publisher.publish(f"leafedge/bed/{kind}", leaf_jpeg(comment=identifier.encode()))


def answer_check(publisher, *leaves, device="bed", number=1):
    """Wait for a device's `number`th leaf check, and reply with these verdicts. The first is also the plant's."""
    request = publisher.wait_for(f"{device}/command/diagnose", number)[number - 1].json()["request"]
    image = base64.b64encode(leaf_jpeg(size=(64, 48))).decode()
    verdicts = [leaf | {"confidence": 0.97, "image": image} for leaf in leaves]
    reply = {"ok": True, "verdict": verdicts[0], "leaves": verdicts}
    publisher.publish(f"leafedge/{device}/reply/{request}", json.dumps(reply))
