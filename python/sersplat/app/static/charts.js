// The spectra that are ticked, drawn over each other.
"use strict";

const overlay = document.getElementById("overlay");
let latestOverlay = 0;

async function drawOverlay() {
  const request = ++latestOverlay;
  const url = new URL(overlay.dataset.source, location);
  const ticked = [...document.querySelectorAll("[name=show]:checked")];
  for (const box of ticked) url.searchParams.append("show", box.value);
  if (document.getElementById("scaled").checked) url.searchParams.set("scaled", "");
  const scope = document.getElementById("scope");
  if (scope) scope.textContent = ticked.length ? `replicate ${ticked.map((box) => box.value).join(", ")}` : "all replicates";
  const chart = await unpackArrays((await (await fetch(url)).json()).packed);
  if (request === latestOverlay) await Plotly.react(overlay, chart.data, chart.layout, CHART_CONFIG);
}

if (overlay) {
  document.addEventListener("change", ({ target }) => target.type === "checkbox" && settled(drawOverlay()));
  addEventListener("pageshow", () => settled(drawOverlay()));
}
settled(drawCharts(document));
