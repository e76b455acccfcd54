// Drop zones. Each holds its files, with their paths, until its form is sent.
"use strict";

const dropped = new Map();

/** Every file below an entry of a drop, as [path, file]. */
async function filesBelow(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader();
  const entries = [];
  // A reader gives a hundred at a time.
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) entries.push(...some);
  return (await Promise.all(entries.map(filesBelow))).flat();
}

function describe(zone) {
  const files = dropped.get(zone);
  const place = zone.querySelector("select")?.value ?? "";
  const tops = [...new Set(files.map(([path]) => path.split("/")[0]))];
  const names = tops.slice(0, 3).join(", ") + (tops.length > 3 ? ", …" : "");
  const count = files.length > 1 ? `${files.length.toLocaleString("en")} files: ` : "";
  zone.querySelector(".picked").textContent = files.length ? count + names : place;
  zone.querySelector("[data-clear]").hidden = !zone.classList.toggle("filled", Boolean(files.length || place));
}

/** Later drops add to earlier ones, but a file that is dropped twice counts once. */
function take(zone, files) {
  const before = zone.querySelector("[multiple]") ? dropped.get(zone) : [];
  const byIdentity = new Map([...before, ...files].map((each) => [[each[0], each[1].size, each[1].lastModified].join("/"), each]));
  hold(zone, [...byIdentity.values()]);
}

function hold(zone, files) {
  dropped.set(zone, files);
  for (const select of zone.querySelectorAll("select")) select.value = "";
  describe(zone);
}

for (const zone of document.querySelectorAll(".drop")) {
  dropped.set(zone, []);
  describe(zone);
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", async ({ dataTransfer }) => {
    zone.classList.remove("over");
    const items = [...dataTransfer.items].filter((item) => item.kind === "file");
    const lists = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? filesBelow(entry) : [[file.name, file]];
    });
    take(zone, (await Promise.all(lists)).flat());
  });
  zone.addEventListener("click", ({ target }) => {
    if (target.dataset.pick) zone.querySelector(`[data-input="${target.dataset.pick}"]`).click();
    if ("clear" in target.dataset) {
      hold(zone, []);
      zone.querySelector("button").focus();
    }
  });
  zone.addEventListener("change", ({ target }) => {
    if (target.files) {
      take(zone, [...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
      target.value = "";
    } else {
      dropped.set(zone, []);
      describe(zone);
    }
  });
}

// A file that misses a zone must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
