// Reads a chart's values at the time under the pointer or the finger, or at the one that the arrow keys reach.
const readings = new WeakMap();

/** Gives each line's values by time, all their times in order, and the place among those that is being read. */
function readingOf(chart) {
  if (!readings.has(chart)) {
    const lines = [...chart.querySelectorAll("[data-points]")].map((row) => ({
      output: row.querySelector("output"),
      values: new Map(JSON.parse(row.dataset.points)),
    }));
    const times = [...new Set(lines.flatMap((line) => [...line.values.keys()]))].sort((a, b) => a - b);
    readings.set(chart, { lines, times, place: -1 });
  }
  return readings.get(chart);
}

function read(chart, place) {
  const reading = readingOf(chart);
  reading.place = Math.min(Math.max(place, 0), reading.times.length - 1);
  const time = reading.times[reading.place];
  const { start, end, unit } = chart.dataset;
  for (const x of ["x1", "x2"]) chart.querySelector(".cursor").setAttribute(x, `${(100 * (time - start)) / (end - start)}%`);
  chart.querySelector(".moment").textContent = new Date(time * 1000).toISOString().replace("T", " ").slice(0, 19) + " UTC";
  for (const { output, values } of reading.lines) {
    const value = values.get(time)?.toLocaleString("en-US", { maximumSignificantDigits: 7 });
    output.textContent = value === undefined ? "not measured" : value + unit;
  }
  chart.classList.add("reading");
  chart.toggleAttribute("data-keep", true);
}

function stop(chart) {
  chart.classList.remove("reading");
  chart.removeAttribute("data-keep");
  chart.querySelector(".moment").textContent = "";
  readings.delete(chart);
}

function readAtPointer(chart, event) {
  const box = chart.querySelector(".plot > svg").getBoundingClientRect();
  const start = Number(chart.dataset.start);
  const pointed = start + ((event.clientX - box.left) / box.width) * (chart.dataset.end - start);
  const distances = readingOf(chart).times.map((time) => Math.abs(time - pointed));
  read(chart, distances.reduce((nearest, distance, place) => (distance < distances[nearest] ? place : nearest), 0));
}

function readByKey(chart, event) {
  const { place, times } = readingOf(chart);
  const wanted = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: times.length - 1 }[event.key];
  if (wanted === undefined) return;
  event.preventDefault();
  read(chart, wanted);
}

/** A finger leaves the chart when it lifts, and its reading must stay. */
function stopAsMouseLeaves(chart, event) {
  if (event.pointerType === "mouse" && !event.target.closest(".plot").contains(event.relatedTarget)) stop(chart);
}

function listen(type, handle) {
  document.addEventListener(type, (event) => {
    const chart = event.target.closest?.(".plot[tabindex]")?.parentElement;
    if (chart) handle(chart, event);
  });
}

listen("pointerdown", readAtPointer);
listen("pointermove", readAtPointer);
listen("pointerout", stopAsMouseLeaves);
listen("keydown", readByKey);
listen("focusout", stop);
