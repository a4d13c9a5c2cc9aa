// Labelling the frames and tiles that a device has saved in collect mode, with one tap for each.

import { deviceRoute, deviceUrl, post } from "./api.js";
import { jpegDataUrl, picture } from "./diagnosis.js";
import { button, emptyState, h, icon, setChildren, spinner } from "./dom.js";
import { translate } from "./i18n.js";
import { answerList, labelText, saveLabel } from "./labelling.js";

export function collectedScreen({ device }) {
  const element = h(".stack", h(".empty", spinner()));
  const previousCursors = []; // The `after` that fetched each earlier frame, so that the farmer can go back to it.

  // Show the frame whose name follows `after`. With null, carry on from the last frame that was labelled.
  async function showFrame(after) {
    const frame = await post(`${deviceUrl(device)}/collected`, { after });
    if (frame.name) setChildren(element, frameContent(frame));
    else setChildren(element, finishedContent());
  }

  function frameContent(frame) {
    const showNext = () => {
      previousCursors.push(frame.after);
      return showFrame(frame.name);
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
    const cursor = previousCursors[previousCursors.length - 1];
    return button("", [icon("back"), translate("previous")], () => {
      previousCursors.pop();
      return showFrame(cursor);
    });
  }

  showFrame(null).catch((error) => setChildren(element, emptyState("tag", error.message)));
  return { title: translate("collected"), back: deviceRoute(device), element };
}
