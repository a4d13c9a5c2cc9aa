// One tap, one action. A button often gives way to another, on which the second half of a double tap would land.

const DOUBLE_TAP_MS = 500;
const DOUBLE_TAP_PIXELS = 40;

let lastTap = null;

export function ignoreDoubleTaps() {
  document.addEventListener("click", onTap, { capture: true });
}

function onTap(event) {
  const tap = { time: Date.now(), x: event.clientX, y: event.clientY };
  const isRepeat =
    lastTap &&
    Math.abs(tap.time - lastTap.time) < DOUBLE_TAP_MS &&
    Math.hypot(tap.x - lastTap.x, tap.y - lastTap.y) < DOUBLE_TAP_PIXELS;
  // Tapping Back twice is meant to go up two screens. A label passes its tap on to its input, as a second click.
  if (event.target.closest("#top, input")) return;
  if (isRepeat) {
    event.stopPropagation();
    event.preventDefault();
  } else {
    lastTap = tap;
  }
}
