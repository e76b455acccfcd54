// The table of samples: search, filter and pages. All HTML here was escaped when the report was written.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const cards = new Map(report.cards);
const tableBody = byId("samples").tBodies[0];

const FILTERS = {
  all: () => true,
  flagged: (entry) => entry.flagged,
  doubtful: (entry) => entry.doubtful,
  kept: (entry) => cards.has(entry.row),
  omitted: (entry) => !cards.has(entry.row),
};

function entriesOf(block) {
  block.entries ??= unpack(block.packed).then((columns) =>
    columns.html.map((html, i) => ({
      html,
      row: block.first + i + columns.skipped[i],
      name: columns.names[i],
      text: `${columns.names[i]} ${columns.words[i]}`.toLowerCase(),
      flagged: columns.flagged[i],
      doubtful: columns.doubtful[i],
    })),
  );
  return block.entries;
}

/** A sample's entry, if the table lists it. */
async function entryAt(row) {
  const entries = await entriesOf(report.blocks.findLast((block) => block.first <= row));
  return entries.find((entry) => entry.row === row);
}

let firstShown = 0;
let latestQuery = 0;

async function showRows(first) {
  const query = ++latestQuery;
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const which = byId("which").value;
  const everything = which === "all" && !words.length;
  const matches = [];
  for (const block of report.blocks) {
    // Without a filter the total is known, so the page opens on one block however many there are.
    if (everything && matches.length >= first + report.pageSize) break;
    const entries = await entriesOf(block);
    if (query !== latestQuery) return;
    matches.push(...entries.filter((entry) => FILTERS[which](entry) && words.every((word) => entry.text.includes(word))));
  }
  const total = everything ? report.listed : matches.length;
  const shown = matches.slice(first, first + report.pageSize);
  tableBody.innerHTML = shown.map((entry) => entry.html).join("");
  shown.forEach((entry, i) => {
    const element = tableBody.rows[i];
    element.dataset.row = entry.row;
    element.tabIndex = 0;
    element.classList.toggle("kept", cards.has(entry.row));
  });
  firstShown = first;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + shown.length >= total;
  byId("previous").hidden = byId("next").hidden = total <= report.pageSize;
  const [from, to, of] = [first + 1, first + shown.length, total].map((count) => count.toLocaleString("en"));
  const filter = [which === "all" ? "" : byId("which").selectedOptions[0].text, words.join(" ")].filter(Boolean).join(", ");
  const range = `${total ? `Rows ${from} to ${to} of ${of}` : "No rows"}${filter && ` matching: ${filter}`}`;
  byId("range").textContent = everything && total <= report.pageSize ? "" : range;
  byId("samples").parentElement.scrollTop = 0;
}

byId("filter").addEventListener("input", () => settled(showRows(0)));
byId("filter").addEventListener("submit", (event) => event.preventDefault());
byId("previous").addEventListener("click", () => settled(showRows(Math.max(firstShown - report.pageSize, 0))));
byId("next").addEventListener("click", () => settled(showRows(firstShown + report.pageSize)));
settled(showRows(0));
