// A sample's fit, shown when its row or its point on a map is clicked.

const MORE_CARDS = 20;
let latestView = 0;

function notice(text) {
  return Object.assign(document.createElement("p"), { className: "notice", textContent: text });
}

function clearViewer() {
  for (const chart of byId("viewed").querySelectorAll(".js-plotly-plot")) Plotly.purge(chart);
  byId("viewed").replaceChildren();
}

/** A sample whose fit was left out shows its own answer, and then the fit of `nearby`, named as another's. */
async function view(row, nearby) {
  const request = ++latestView;
  const kept = cards.has(row);
  const packed = cards.get(kept ? row : nearby);
  const [card, entry] = await Promise.all([packed && unpack(packed), kept ? null : entryAt(row)]);
  if (request !== latestView) return;
  clearViewer();
  const viewed = byId("viewed");
  if (entry) viewed.innerHTML = `<table class="answer">${byId("samples").tHead.outerHTML}<tbody>${entry.html}</tbody></table>`;
  if (!kept) {
    const instead = card ? " Below is another sample: the nearest point whose fit was kept, ringed on the map." : "";
    viewed.append(notice(`The fit of ${entry?.name ?? "this point"} was left out to keep the report small.${instead}`));
  }
  if (card) viewed.insertAdjacentHTML("beforeend", card);
  byId("viewer").hidden = false;
  byId("viewer").scrollTop = 0;
  for (const element of tableBody.rows) element.classList.toggle("chosen", Number(element.dataset.row) === row);
  await drawCharts(viewed);
}

function closeViewer() {
  latestView += 1;
  byId("viewer").hidden = true;
  clearViewer();
}

/** The pixel of a map nearest to (i, j) whose sample has a fit. */
function nearestKept({ x, y, rows }, i, j) {
  let best = null;
  rows.forEach((line, b) =>
    line.forEach((row, a) => {
      if (!cards.has(row)) return;
      const distance = Math.hypot(x[a] - x[i], y[b] - y[j]);
      if (!best || distance < best.distance) best = { row, distance, x: x[a], y: y[b] };
    }),
  );
  return best;
}

function mark(type, x, y, size) {
  const box = { xsizemode: "pixel", ysizemode: "pixel", x0: -size, x1: size, y0: -size, y1: size };
  return { type, xanchor: x, yanchor: y, ...box, line: { color: "#ff3b30", width: 2 } };
}

async function viewPoint(map, image, [j, i]) {
  map.positions ??= unpackArrays(map.dataset.positions);
  const positions = await map.positions;
  const row = positions.rows[j][i];
  if (row < 0) return;
  const nearby = cards.has(row) ? null : nearestKept(positions, i, j);
  await view(row, nearby?.row);
  const hidden = image.getBoundingClientRect().bottom - byId("viewer").getBoundingClientRect().top;
  if (hidden > 0) scrollBy(0, Math.min(hidden, image.getBoundingClientRect().top));
  const shapes = [mark("rect", positions.x[i], positions.y[j], 4), ...(nearby ? [mark("circle", nearby.x, nearby.y, 8)] : [])];
  for (const other of map.querySelectorAll(".js-plotly-plot")) await Plotly.relayout(other, { shapes });
}

async function layOutMore() {
  const start = byId("cards").children.length;
  byId("more").disabled = true;
  for (const [, packed] of report.cards.slice(start, start + MORE_CARDS)) {
    byId("cards").insertAdjacentHTML("beforeend", await unpack(packed));
    await drawCharts(byId("cards").lastElementChild);
  }
  byId("more").disabled = false;
  byId("more").hidden = start + MORE_CARDS >= cards.size;
}

function chooseRow(event) {
  const row = event.target.closest("tr")?.dataset.row;
  if (row && (event.type === "click" || event.key === "Enter")) settled(view(Number(row)));
}

tableBody.addEventListener("click", chooseRow);
tableBody.addEventListener("keydown", chooseRow);
byId("close").addEventListener("click", closeViewer);
addEventListener("keydown", (event) => event.key === "Escape" && closeViewer());
byId("more")?.addEventListener("click", () => settled(layOutMore()));
for (const map of document.querySelectorAll(".map")) {
  map.addEventListener("drawn", ({ target }) =>
    target.on("plotly_click", ({ points }) => settled(viewPoint(map, target, points[0].pointNumber))),
  );
}
settled(drawCharts(document));
