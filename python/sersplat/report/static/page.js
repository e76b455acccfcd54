// Unpacking data and drawing charts: what both kinds of report need.
"use strict";

const CHART_CONFIG = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  toImageButtonOptions: { scale: 2 },
};

function inflated(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

/** The inverse of `packing.pack`. */
async function unpack(packed) {
  return inflated(packed).json();
}

/** The inverse of `packing.pack_arrays`. */
async function unpackArrays(packed) {
  const bytes = new Uint8Array(await inflated(packed).arrayBuffer());
  const end = bytes.indexOf(0);
  const text = new TextDecoder().decode(bytes.subarray(0, end));
  return JSON.parse(text, (_, value) => (value?.planes ? decoded(value, bytes.subarray(end + 1)) : value));
}

function decoded({ start, step, at, count, planes, width }, bytes) {
  let level = 0;
  const values = Array.from({ length: count }, (_, i) => {
    let code = 0;
    for (let plane = 0; plane < planes; plane++) code += bytes[at + plane * count + i] * 256 ** plane;
    return code ? start + step * (level += code % 2 ? (code - 1) / 2 : -code / 2) : null;
  });
  return width ? Array.from({ length: count / width }, (_, j) => values.slice(j * width, (j + 1) * width)) : values;
}

/** One at a time, so that the page answers meanwhile. All are drawn, seen or not, so that all print. */
async function drawCharts(root) {
  for (const element of root.querySelectorAll(".chart[data-packed]")) {
    const chart = await unpackArrays(element.dataset.packed);
    if (!element.isConnected) return;
    element.style.height = `${chart.layout.height}px`;
    delete element.dataset.packed;
    await Plotly.newPlot(element, chart.data, chart.layout, CHART_CONFIG);
    element.dispatchEvent(new Event("drawn", { bubbles: true }));
  }
}

/** Marks the page as busy until all the work handed in has ended. */
let unsettled = 0;
async function settled(work) {
  unsettled += 1;
  document.body.ariaBusy = "true";
  try {
    await work;
  } finally {
    unsettled -= 1;
    document.body.ariaBusy = String(unsettled > 0);
  }
}

addEventListener("beforeprint", () => {
  for (const svg of document.querySelectorAll(".main-svg")) {
    const [width, height] = ["width", "height"].map((name) => svg.getAttribute(name));
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    svg.parentElement.style.setProperty("--aspect", `${width} / ${height}`);
  }
});
addEventListener("afterprint", () => {
  for (const svg of document.querySelectorAll(".main-svg")) svg.removeAttribute("viewBox");
});
