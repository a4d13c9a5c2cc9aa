// Labelling the frames and tiles that a device has saved in collect mode, with one tap for each.

import { deviceRoute, deviceUrl, post } from "./api.js";
import { jpegDataUrl, picture } from "./diagnosis.js";
import { button, emptyState, h, icon, setChildren, slot } from "./dom.js";
import { fleet } from "./fleet.js";
import { translate } from "./i18n.js";
import { answerList, labelText, saveLabel } from "./labelling.js";
import { liveData } from "./live.js";

export function collectedScreen({ device }) {
  const content = slot();
  const previousCursors = []; // The `after` that fetched each earlier frame, so that the farmer can go back to it.
  let cursor = null; // The frame to show is the one whose name follows this. Null carries on from the last label.
  const frameData = liveData(
    () => post(`${deviceUrl(device)}/collected`, { after: cursor }),
    (frame) => {
      cursor = frame.after ?? cursor;
      content.inert = false;
      setChildren(content, frame.name ? frameContent(frame) : finishedContent());
    },
  );

  function showFrame(after) {
    cursor = after;
    content.inert = true; // An answer must not go to a frame that has been answered already.
    frameData.reload();
  }

  function frameContent(frame) {
    const showNext = () => {
      previousCursors.push(frame.after);
      showFrame(frame.name);
    };
    const choose = (answer, diseases) => saveLabel(device, { held: frame.held }, answer, diseases).then(showNext);
    const remaining = h("span.badge", translate("collected_left", { count: frame.remaining }));
    const prompt = h("p.emphasis", frame.label ? labelText(frame.label) : translate("what_is_it"));
    return [
      h(
        "article.card",
        h(".frame", picture(jpegDataUrl(frame.image)), remaining),
        h(".labelling", prompt, answerList(frame.choices, choose)),
      ),
      h(".actions", previousButton(), button("", [translate("skip"), icon("next")], showNext)),
    ];
  }

  function finishedContent() {
    const restart = button("", translate("start_again"), () => showFrame(""));
    return [emptyState("tag", translate("collected_done")), h(".actions", previousButton(), restart)];
  }

  function previousButton() {
    if (!previousCursors.length) return null;
    return button("", [icon("back"), translate("previous")], () => showFrame(previousCursors.pop()));
  }

  const update = () => frameData.update(fleet.cards.get(device).link);
  const element = h(".stack", frameData.status, content);
  return { title: translate("collected"), back: deviceRoute(device), element, update };
}
