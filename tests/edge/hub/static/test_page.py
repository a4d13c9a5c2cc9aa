"""The page in Chromium at phone size, against real Mosquitto and a real daemon."""

import base64
import json
import time
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from edge.config.camera import SimulatedConfig
from edge.hub.invitation import Invitation
from edge.vision.card import ONLY_ALARMS
from tests.broker import wait_until
from tests.device import diagnosis_message, leaf_jpeg, running_daemon
from tests.edge.hub.helpers import LAN, alert_message, hub_in_thread, publish_device
from tests.edge.hub.ntfy_servers import running_mock_ntfy
from tests.edge.hub.static.phone import (
    MARKUP,
    answer_check,
    choose_photos,
    double_tap,
    find_broken_words,
    open_phone,
    publish_picture,
    stored_labels,
    tap,
)

STRETCH_LONG_TIMEOUTS = """{
  const original = window.setTimeout;
  window.setTimeout = (callback, delay) => original(callback, delay >= 3000 ? delay * 100 : delay);
}"""
COUNT_BEEPS = """{
  window.beeps = 0;
  const start = OscillatorNode.prototype.start;
  OscillatorNode.prototype.start = function (when) { beeps += 1; start.call(this, when); };
}"""


def test_pairing_by_qr_code_by_typing_and_revoking(tmp_path, broker, publisher, browser):
    with (
        hub_in_thread(tmp_path, broker.port, host=LAN, name="found") as hub,
        # The page allows three seconds for looking up the hub's name, which a busy machine may overrun.
        open_phone(browser, hub.address, STRETCH_LONG_TIMEOUTS) as first,
        open_phone(browser, Invitation("22222-22222", hub.address, "unknown").link) as second,
    ):
        publish_device(publisher)
        tap(first, "Kiswahili")
        expect(first.get_by_text("Unganisha simu hii")).to_be_visible()
        first.goto(Invitation(hub.create_code(), hub.address, "found").link)
        expect(first.locator(".headline")).to_have_text("Mimea ina afya")
        assert first.url == f"http://found.local:{hub.hub.port}/"
        tap(first, "Mipangilio")
        tap(first, "English")
        tap(first, "Pair another phone")
        first.get_by_label("Whose phone").fill("Guest")
        tap(first, "Show the code")
        expect(first.locator(".qr")).not_to_have_js_property("naturalWidth", 0)

        # This phone cannot look the name up, so it stays with the IP address.
        expect(second.get_by_role("alert")).to_contain_text("That code is wrong")
        second.get_by_label("Or type the code").fill(first.locator("p.code").inner_text())
        tap(second, "Pair")
        expect(second.locator(".headline")).to_have_text("Healthy")
        assert second.url == hub.address

        tap(first, "Close")
        tap(first, "Remove", within=".phone:has(.this-phone)")
        expect(first.locator("dialog")).to_contain_text("This is the phone in your hand")
        tap(first, "Cancel")
        tap(first, "Rename", within=".phone:has-text('Guest')")
        first.get_by_label("The phone's name").fill(MARKUP)
        tap(first, "Save")
        tap(first, "Remove", within=f".phone:has-text('{MARKUP}')")
        tap(first, "Remove", within="dialog")
        expect(second.get_by_text("Pair this phone")).to_be_visible()
        expect(second.locator(".card")).to_have_count(0)


def test_live_diagnosis_correction_language_and_going_offline(tmp_path, broker, hub, page):
    with running_daemon(tmp_path, broker.port, name=MARKUP):
        expect(page.locator(".verdict")).to_have_text("Waiting for the first picture")
        expect(page.locator(".overline")).to_have_text(MARKUP)
        (tmp_path / "photos/a.jpg").write_bytes(leaf_jpeg("bean_rust", size=(400, 300)))
        expect(page.locator(".verdict")).to_have_text("Bean rust")
        expect(page.locator(".headline")).to_have_text("Possible disease")
        tap(page, "Marks")
        expect(page.locator("img[src*='clean.jpg']")).to_have_js_property("naturalWidth", 400)

        tap(page, "What to do")
        expect(page.locator("h1")).to_have_text(MARKUP)
        expect(page.get_by_text("Advice: bean rust")).to_be_visible()
        double_tap(page, "Wrong")
        tap(page, "Angular leaf spot")
        expect(page.locator(".advice h2")).to_have_text(["Advice: angular leaf spot"])
        expect(page.locator(".labelling")).to_contain_text("You said: Angular leaf spot")
        assert stored_labels(hub) == [("diseased", "angular_leaf_spot")]
        expect(page.locator(".evidence")).to_contain_text("Marked as wrong: bean rust")
        expect(page.locator(".headline")).to_have_text("Not known")
        tap(page, "Undo")

        tap(page, "Settings")
        tap(page, "Español")
        tap(page, "Cultivos")
        expect(page.locator(".headline")).to_have_text("Posible enfermedad")
        expect(page.locator(".verdict")).to_contain_text("Roya")
        tap(page, "Ajustes")
        tap(page, "English")
        tap(page, "Crops")

        for seed in range(5):
            (tmp_path / f"photos/b{seed}.jpg").write_bytes(leaf_jpeg(seed=seed))
        expect(page.locator(".headline")).to_have_text("Healthy")
        expect(page.locator(".timestamp")).to_have_text("Latest picture · just now")
    expect(page.locator(".headline")).to_have_text("Offline")
    assert "healthy" not in page.locator("main").inner_text().lower()
    expect(page.locator(".healthy, img[src=x]")).to_have_count(0)


def test_upload_and_the_tools_of_a_fixed_camera(tmp_path, broker, hub, page):
    with running_daemon(tmp_path, broker.port, camera=SimulatedConfig(), interval=1000, collect=True):
        tap(page, "Check a leaf")
        choose_photos(page, b"not a photo")
        expect(page.get_by_role("alert")).to_contain_text("not a photo")
        choose_photos(page, leaf_jpeg("angular_leaf_spot", size=(480, 640)))
        expect(page.locator(".result .headline")).to_have_text("Angular leaf spot")
        tap(page, "Right")
        expect(page.locator(".labelling")).to_contain_text("You said")
        choose_photos(page, leaf_jpeg(seed=1), leaf_jpeg("angular_leaf_spot", seed=2))
        expect(page.locator(".result .overline")).to_contain_text("3 of 3 leaves judged")
        expect(page.get_by_text("You said")).to_have_count(1)

        page.goto(f"{hub.address}#/device/bed-1")
        for _ in range(2):
            tap(page, "Check now")
        expect(page.locator(".headline")).to_have_text("Disease found")
        expect(page.locator(".entry")).to_have_count(3)
        tap(page, "Treated")
        expect(page.locator(".card .alert .mark")).to_have_text("Treated")
        tap(page, "Undo")
        expect(page.locator(".card .alert.new")).to_be_visible()

        tap(page, "Aim the camera")
        expect(page.get_by_text("Leaves in view")).to_be_visible()
        tap(page, "Back")
        tap(page, "Label pictures")
        expect(page.locator(".cell .emphasis")).to_have_count(5)  # Three frames and two checked leaves have guesses.
        tap(page, "Tick all")
        tap(page, "Accept guesses (5)")
        expect(page.get_by_text("There are no pictures to label")).to_be_visible()
        tap(page, "Undo (5)")
        expect(page.locator(".cell")).to_have_count(5)
        page.locator(".cell", has_text="Healthy").get_by_role("checkbox").first.check()
        tap(page, "Label as… (1)")
        tap(page, "A new disease…")
        page.get_by_label("The disease's name").fill("Halo blight")
        tap(page, "Save")
        tap(page, "2 Labelled")
        expect(page.locator(".tally > *")).to_have_text(["Halo blight (1)", "Angular leaf spot (1)"])
        tap(page, "Back")
        tap(page, "Ignore a spot")
        expect(page.locator(".spot-editor img")).not_to_have_js_property("naturalWidth", 0)
        page.locator(".spot-editor img").click(position={"x": 84, "y": 60})
        tap(page, "Save")
        expect(page.locator(".spots circle")).to_have_count(1)
        tap(page, "Ignore a spot")
        page.get_by_role("slider").fill("0.2")
        page.locator(".spot-editor img").click(position={"x": 250, "y": 180})
        tap(page, "Save")
        first, second = hub.card(lambda card: len(card["spots"]) == 2)["spots"]
    assert (first["x"], first["radius"], second["radius"]) == (pytest.approx(0.25, abs=0.01), 0.08, 0.2)
    assert sorted(stored_labels(hub)) == [("diseased", "Halo blight"), ("diseased", "angular_leaf_spot")]


def test_unsuited_model_offers_collecting_and_aiming_says_how_much_closer(publisher, hub, page):
    device = {"commands": ["aim", "collect"], "fault_codes": {"view": "unsuited"}}
    publish_device(publisher, state="unknown", **device)
    tap(page, "Start collecting")
    assert publisher.wait_for("bed/command/collect")[0].json()["on"] is True
    publish_device(publisher, state="unknown", collect=True, **device)
    expect(page.locator(".offer").get_by_role("link")).to_have_text("Label pictures")
    page.goto(f"{hub.address}#/device/bed/aim")
    request = publisher.wait_for("bed/command/aim")[0].json()["request"]
    image = base64.b64encode(leaf_jpeg(size=(64, 48))).decode()
    verdict = {"status": "poor_image", "reason": "too_far", "confidence": 0.5, "image": image}
    reply = {"ok": True, "verdict": verdict, "leaf_size": 0.05, "closer": 2.2}
    publisher.publish(f"leafedge/bed/reply/{request}", json.dumps(reply))
    expect(page.locator(".detail")).to_contain_text("Move about 2.5 times closer")


def test_history_pages_and_several_diseases_as_one_label(publisher, hub, page):
    publish_device(publisher, multi_label=True, labels=["bean_rust", MARKUP], healthy_labels=[])
    for number in range(1, 16):
        verdict = ["diseased", MARKUP] if number == 2 else ["poor_image"]
        publisher.publish("leafedge/bed/diagnosis", diagnosis_message(f"a-{number}", time.time(), *verdict))
        publisher.publish("leafedge/bed/photo", leaf_jpeg(comment=b"a-%d" % number, size=(64, 48)))
    wait_until(lambda: hub.count_rows("photos") == 15)
    page.goto(f"{hub.address}#/device/bed/history")
    tap(page, "Show more")
    expect(page.locator(".entry")).to_have_count(15)
    page.locator(".entry", has_text=MARKUP).click()
    for text in ("Wrong", "Several diseases…", "Bean rust", MARKUP, "Save"):
        tap(page, text)
    expect(page.locator(".advice h2")).to_have_text(["Advice: bean rust", f"Advice: {MARKUP}"])
    expect(page.get_by_text("There is no advice for this yet")).to_be_visible()
    expect(page.locator(".labelling")).to_contain_text("You said")
    tap(page, "Back")
    expect(page.locator(".entry")).to_have_count(15)
    tap(page, "With disease")
    expect(page.locator(".entry")).to_have_count(1)
    assert stored_labels(hub) == [("diseased", "bean_rust", MARKUP)]


def check_leaf(page, publisher, **verdict):
    choose_photos(page, leaf_jpeg())
    answer_check(publisher, verdict)


def test_declined_pictures_get_their_own_title_and_remedy(publisher, hub, page):
    publish_device(publisher, state="unknown")
    cases = [
        ("unsure", None, "Not sure", "a disease that the model does not know"),
        ("poor_image", "strange_light", "Unusual light", "not grow lamps or night mode"),
        ("unsure", "unfamiliar", "Unfamiliar leaf", "did not learn from pictures like this"),
    ]
    for number, (status, reason, title, remedy) in enumerate(cases, 1):
        publish_picture(publisher, f"a-{number}", status, reason=reason)
        expect(page.locator(".verdict")).to_have_text(title)
        expect(page.locator(".detail")).to_contain_text(remedy)
    page.goto(f"{hub.address}#/device/bed")
    expect(page.locator(".entry .status-line")).to_have_text(["Unfamiliar leaf", "Unusual light", "Not sure"])
    expect(page.locator(".advice")).to_contain_text("photos from your field")
    page.locator(".entry", has_text="Unusual light").click()
    expect(page.locator(".banner + .warning")).to_contain_text("not grow lamps or night mode")
    tap(page, "Check a leaf")
    check_leaf(page, publisher, status="poor_image", reason="strange_light")
    expect(page.locator(".result .headline")).to_have_text("Unusual light")
    expect(page.locator(".advice")).to_contain_text("Turn off night mode")


def test_model_that_can_only_alarm_is_never_shown_as_finding_a_disease(publisher, hub, page):
    publish_device(publisher, state="unknown", labels=["bean_rust"], healthy_labels=[], faults={"labels": ONLY_ALARMS})
    publish_picture(publisher, "a-1", "diseased", "bean_rust")
    expect(page.locator(".verdict")).to_have_text("Cannot tell if it is diseased")
    expect(page.locator(".headline")).to_have_text("Cannot tell")
    expect(page.locator(".warning")).to_contain_text("does not know healthy leaves")
    page.goto(f"{hub.address}#/device/bed")
    expect(page.locator(".advice h2")).to_have_text("Advice: cannot tell if it is diseased")
    expect(page.locator(".diseased")).to_have_count(0)
    tap(page, "Check a leaf")
    check_leaf(page, publisher, status="diseased", labels=["bean_rust"])
    expect(page.locator(".result .uncertain .headline")).to_have_text("Cannot tell if it is diseased")
    expect(page.locator(".result .warning")).to_contain_text("Its nearest match is bean rust")
    expect(page.locator(".advice h2")).to_have_text(["Advice: cannot tell if it is diseased", "Advice: bean rust"])
    assert "% sure" not in page.locator("main").inner_text()


def test_disease_with_no_heat_map_has_a_picture_and_no_marks_switch(publisher, page):
    publish_device(publisher, crop="photos")
    publish_picture(publisher, "a-1", "diseased", "Tomato___Tomato_Yellow_Leaf_Curl_Virus", crop="photos")
    expect(page.locator(".verdict")).to_have_text("Tomato yellow leaf curl virus")
    expect(page.locator(".frame img")).to_have_js_property("naturalWidth", 320)
    expect(page.get_by_role("button", name="Marks")).to_have_count(0)


def test_worst_comes_first_alerts_sound_and_a_lost_connection_is_shown(tmp_path, broker, publisher, browser):
    publish_device(publisher, "b-offline", name="w" * 300)
    publisher.publish("leafedge/b-offline/availability", "offline", retain=True)
    publish_device(publisher, "c-diseased", "diseased", diseases=[MARKUP])
    with ExitStack() as stack:
        with hub_in_thread(tmp_path, broker.port) as hub:
            publish_device(publisher, "a-healthy")
            page = stack.enter_context(open_phone(browser, hub.address))
            expect(page.locator(".headline")).to_have_text(["Disease found", "Offline", "Healthy"])
            expect(page.get_by_text("No alerts reach this phone")).to_be_visible()
            publisher.publish("leafedge/c-diseased/alert", alert_message("a-1", labels=[MARKUP]))
            expect(page.locator(".toast")).to_have_text(f"c-diseased: Confirmed: {MARKUP}")
            tap(page, "Seen")
            expect(page.locator(".alert")).to_have_count(0)
        expect(page.get_by_role("alert")).to_contain_text("cannot reach the hub")
        expect(page.locator(".headline")).to_have_text(["Disease found", "No connection", "No connection"])
        with hub_in_thread(tmp_path, broker.port, port=hub.hub.port):
            expect(page.locator(".headline")).to_have_text(["Disease found", "Waiting for the device", "Offline"])
            publish_device(publisher, "a-healthy")
            expect(page.locator(".headline")).to_have_text(["Disease found", "Offline", "Healthy"])
            broker.stop()
            expect(page.get_by_role("alert")).to_contain_text("cannot reach the devices")
            expect(page.locator(".banner.healthy")).to_have_count(0)


def test_other_crop_is_offered_and_a_check_is_kept_and_not_green_while_a_leaf_is_declined(publisher, hub, page):
    healthy, dark, no_leaf = {"status": "healthy"}, {"status": "poor_image", "reason": "dark"}, {"status": "no_leaf"}
    publish_device(publisher)
    publish_device(publisher, "hill", crop="coffee", model="coffee")
    expect(page.locator(".card")).to_have_count(2)
    tap(page, "Check a leaf")
    choose_photos(page, leaf_jpeg(), b"damaged", leaf_jpeg(seed=1))
    answer_check(publisher, no_leaf, no_leaf)
    answer_check(publisher, healthy, dark, device="hill")
    expect(page.get_by_role("alert")).to_contain_text("leaf-2.jpg was left out")
    tap(page, "Check as: Coffee · hill")
    answer_check(publisher, healthy, dark, device="hill", number=2)
    expect(page.locator(".leaf-grid .status-line")).to_have_text(["Healthy", "Picture too dark"])
    page.reload()
    expect(page.locator(".result .banner.uncertain")).to_contain_text("1 of 2 leaves judged")
    expect(page.locator(".result .warning")).to_contain_text("Take photo no. 2 again.")
    page.locator(".retake input").set_input_files(
        {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": leaf_jpeg(seed=2)}
    )
    answer_check(publisher, healthy, healthy, device="hill", number=3)
    expect(page.locator(".result .headline")).to_have_text("These leaves look healthy")
    publisher.publish("leafedge/hill/availability", "offline")
    expect(page.get_by_role("alert")).to_contain_text("hill is out of contact")
    expect(page.get_by_label("Crop")).to_have_value("hill")


def test_screens_opened_while_the_hub_is_down_fill_by_themselves(tmp_path, broker, publisher, browser):
    publish_device(publisher, newest={"diagnosis": "a-8"})
    publisher.publish("leafedge/bed/availability", "offline", retain=True)
    with ExitStack() as stack:
        with hub_in_thread(tmp_path, broker.port) as hub:
            for number in range(9):
                publish_device(publisher, f"plot-{number}", "diseased", diseases=["bean_rust"], blind=True)
            publisher.publish("leafedge/plot-0/availability", "offline", retain=True)
            publish_picture(publisher, "a-8")
            page = stack.enter_context(open_phone(browser, hub.address))
            expect(page.locator(".count.offline")).to_have_text("2No contact")
            expect(page.get_by_text("No usable picture for a day")).to_have_count(8)
            page.get_by_role("searchbox").fill("nothing")
            expect(page.get_by_text("No device has that name")).to_be_visible()
            page.get_by_role("searchbox").fill("plot")
            page.locator(".banner", has_text="plot-8").click()
            tap(page, "Back")
            expect(page.locator(".banner", has_text="plot-8")).to_be_in_viewport()
            expect(page.get_by_role("searchbox")).to_have_value("plot")
            wait_until(lambda: hub.count_rows("photos"))
        expect(page.get_by_role("alert")).to_contain_text("cannot reach the hub")
        page.goto(f"{hub.address}#/device/bed/history")
        with hub_in_thread(tmp_path, broker.port, port=hub.hub.port):
            expect(page.locator(".warning")).to_contain_text("missing here: 7")
            publish_picture(publisher, "a-9", "diseased", "bean_rust")
            expect(page.locator(".entry .status-line")).to_have_text(["Bean rust", "No disease seen"])


def test_push_status_stays_true_and_an_alert_shows_over_a_sheet(tmp_path, broker, publisher, browser):
    publish_device(publisher)
    with (
        running_mock_ntfy() as ntfy,
        hub_in_thread(tmp_path, broker.port, ntfy=ntfy.config()) as hub,
        open_phone(browser, f"{hub.address}#/settings", COUNT_BEEPS + STRETCH_LONG_TIMEOUTS) as page,
    ):
        tap(page, "Send a test alert")
        expect(page.get_by_text("Sent.")).to_be_visible()
        assert page.evaluate("beeps") == 3
        tap(page, "Get alerts on this phone")
        expect(page.locator(".toast")).to_contain_text("Only the hub itself can reach its ntfy server")
        hub.call_in_loop(lambda hub: hub.stores.pairing.redeem_code(hub.stores.pairing.create_code(), "Android"))
        page.reload()
        tap(page, "Remove")
        expect(page.locator("dialog")).to_contain_text("change hub.ntfy.topic")
        ntfy.status = 403
        publisher.publish("leafedge/bed/alert", alert_message("a-1"))
        page.locator(".toast", has_text="Confirmed").click()  # This fails if anything lies over it.
        tap(page, "Cancel")
        expect(page.locator(".warning")).to_contain_text("refuses the hub")
        ntfy.status = 200
        expect(page.locator(".warning")).to_have_count(0)


def test_no_word_is_broken_on_a_narrow_phone_with_large_text(publisher, browser, hub):
    for name in ("bed", "b", "c"):
        publish_device(publisher, name, suspected=["angular_leaf_spot"], collect=True)
    publish_picture(publisher, "a-1", "diseased", "angular_leaf_spot")
    publisher.publish("leafedge/bed/alert", alert_message("a-1"))
    wait_until(lambda: hub.count_rows("alerts"))
    with open_phone(browser, hub.address, locale="es") as page:
        page.set_viewport_size({"width": 320, "height": 640})
        page.evaluate("document.documentElement.style.fontSize = '125%'")
        for route, last_part in {
            "": ".alert",
            "device/bed": ".entry",
            "settings": "a[download]",
            "status": "dl",
        }.items():
            page.goto(f"{hub.address}#/{route}")
            page.locator(last_part).first.wait_for()
            assert find_broken_words(page) == []


def test_device_page_offers_what_the_device_can_do_and_words_its_codes(publisher, hub, page):
    evidence = [{"label": "bean_rust", "confirmed": True, "progress": 0.4}, {"label": "mould", "pictures": ["a-1"]}]
    faults = {"faults": {"heat": "over 75", "new": "odd"}, "fault_codes": {"heat": "too_hot", "view": "too_far"}}
    publish_device(publisher, state="diseased", evidence=evidence, commands=["capture"], **faults)
    publish_picture(publisher, "a-1", "diseased", "mould")
    expect(page.locator(".evidence").first).to_have_text("Bean rust: 40% of the way to being cleared")
    expect(page.locator(".warning")).to_contain_text("Move the camera closer")
    tap(page, "Possible mould: see the picture")
    expect(page.locator(".headline")).to_have_text("Mould")
    page.goto(f"{hub.address}#/device/bed")
    expect(page.locator(".tools > *")).to_have_text(["Check now", "Label pictures"])
    expect(page.locator(".warning > p")).to_contain_text(["too hot", "reports a fault"])
    tap(page, "Check now")
    request = publisher.latest("capture").json()["request"]
    publisher.publish(f"leafedge/bed/reply/{request}", '{"ok": false, "error": "English", "code": "camera_timeout"}')
    expect(page.locator(".toast")).to_have_text("The camera gave no picture. Check its cable.")
