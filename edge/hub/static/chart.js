// A stacked bar chart of what the pictures showed: by day, or by hour if the device is less than a day old.

import { h, section } from "./dom.js";
import { formatDate, formatTime, translate } from "./i18n.js";

const SERIES = ["diseased", "healthy", "declined"];
const HOURLY_BARS = 24;
const DAILY_BARS = 14;
const SECONDS_PER_HOUR = 3600;

const sum = (numbers) => numbers.reduce((a, b) => a + b);

// Each row of `hourlyCounts` is an hour since 1970, and then a count for each series. `now` is in seconds since 1970.
// `note` goes under the chart. Returns null if there is nothing to show.
export function trendChart(hourlyCounts, now, note) {
  const firstHour = Math.floor(now / SECONDS_PER_HOUR) - (HOURLY_BARS - 1);
  const byHour = hourlyCounts.every(([hour]) => hour >= firstHour);
  const bars = sumIntoBars(hourlyCounts, byHour ? hourStarts(firstHour) : dayStarts(now), now);
  const tallest = Math.max(...bars.map(({ counts }) => sum(counts)));
  if (!tallest) return null;

  const title = translate(byHour ? "trend_hours" : "trend_days");
  const formatStart = byHour ? formatTime : formatDate;
  const columns = bars.map(({ counts }) => barElement(counts, tallest));
  const ticks = [0, bars.length / 2, bars.length - 1].map((index) => h("span", formatStart(bars[index].start)));
  const legend = SERIES.map((series, index) => {
    const total = sum(bars.map(({ counts }) => counts[index]));
    return h("span", h(`i.${series}`), translate(`trend_${series}`), h("strong", String(total)));
  });
  return section(
    title,
    h(".chart", { role: "img", "aria-label": title }, columns),
    h(".axis", ticks),
    h(".legend", legend),
    note,
  );
}

function hourStarts(firstHour) {
  return Array.from({ length: HOURLY_BARS }, (_, index) => (firstHour + index) * SECONDS_PER_HOUR);
}

// Days are in the phone's time zone, which is why they are summed here and not at the hub.
function dayStarts(now) {
  const today = new Date(now * 1000);
  const firstDay = today.getDate() - (DAILY_BARS - 1);
  const midnight = (day) => new Date(today.getFullYear(), today.getMonth(), day).getTime() / 1000;
  return Array.from({ length: DAILY_BARS }, (_, index) => midnight(firstDay + index));
}

function sumIntoBars(hourlyCounts, starts, now) {
  const bars = starts.map((start) => ({ start, counts: SERIES.map(() => 0) }));
  for (const [hour, ...counts] of hourlyCounts) {
    const time = hour * SECONDS_PER_HOUR;
    const bar = bars.filter(({ start }) => start <= time).pop();
    if (bar && time <= now) bar.counts = bar.counts.map((total, index) => total + counts[index]);
  }
  return bars;
}

function barElement(counts, tallest) {
  const segments = counts.map((count, index) => {
    if (!count) return null;
    const segment = h(`i.${SERIES[index]}`);
    segment.style.height = `${(100 * count) / tallest}%`;
    return segment;
  });
  return h(".bar", segments);
}
