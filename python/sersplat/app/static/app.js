// Sending forms, and following a run. Users' text is only ever set as text, or comes escaped from the server.
"use strict";

const GONE = "The app does not answer. Start sersplat again.";

// The cookie has the token now, and an address without it can be shown or bookmarked.
const address = new URL(location);
address.searchParams.delete("token");
history.replaceState(null, "", address);

function refuse(form, message) {
  const text = message[0].toUpperCase() + message.slice(1);
  const notice = Object.assign(document.createElement("p"), { className: "notice alarm refusal", role: "alert", textContent: text });
  const actions = form.querySelector(".actions");
  if (actions) actions.before(notice);
  else form.after(notice);
  notice.scrollIntoView({ block: "nearest" });
}

/** Not with `fetch`, which tells nothing of an upload's progress. */
function post(url, body, onProgress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", url);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = () => resolve(request.response ?? { error: GONE });
    request.send(body);
  });
}

async function send(form, button) {
  const body = new FormData(form, button);
  const zones = [...form.querySelectorAll(".drop")].filter((zone) => !zone.closest("[hidden]"));
  const files = zones.flatMap((zone) => dropped.get(zone).map(([path, file]) => [zone.dataset.field, file, path]));
  const { mostBytes, mostFiles, limit } = document.body.dataset;
  if (files.length > mostFiles || files.reduce((sum, [, file]) => sum + file.size, 0) > mostBytes) {
    return { error: `At most ${limit} can be dropped at once. Put more in the app's folder, and choose them from there.` };
  }
  for (const entry of files) body.append(...entry);
  if ("ticked" in form.dataset) for (const box of document.querySelectorAll("[name=show]:checked")) body.append("show", box.value);
  const label = button.textContent;
  const answer = await post(form.getAttribute("action"), body, (done) => {
    if (files.length) button.textContent = done < 1 ? `Copying: ${Math.floor(100 * done)}%` : "Reading…";
  });
  button.textContent = label;
  return answer;
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  for (const notice of document.querySelectorAll(".refusal")) notice.remove();
  const answer = await send(form, event.submitter);
  if (answer.go) return location.assign(answer.go);
  form.ariaBusy = "false";
  if (answer.error) refuse(form, answer.error);
  if (answer.closed) {
    document.body.replaceChildren(document.createElement("main"));
    document.body.firstChild.append(Object.assign(document.createElement("h1"), { textContent: "sersplat has quit. You can close this tab." }));
  }
});

for (const select of document.querySelectorAll("[data-shows]")) {
  const show = () => {
    for (const part of select.parentElement.querySelectorAll("[data-when]")) part.hidden = part.dataset.when !== select.value;
  };
  select.addEventListener("change", show);
  addEventListener("pageshow", show);
  show();
}

document.querySelector("[data-copy]")?.addEventListener("click", async ({ target }) => {
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.textContent = "Copied";
});

document.querySelector("[data-find]")?.addEventListener("input", ({ target }) => {
  for (const row of target.parentElement.querySelector("tbody").rows) {
    row.hidden = !row.querySelector("a").textContent.toLowerCase().includes(target.value.toLowerCase());
  }
});

function showProgress({ task, done, total }) {
  const bar = document.querySelector("progress");
  if (!bar) return;
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
  const count = done ? `: ${done.toLocaleString("en")}${total ? ` of ${total.toLocaleString("en")}` : ""}` : "…";
  document.getElementById("task").textContent = task + count;
}

async function follow(panel) {
  let shown;
  while (panel.isConnected) {
    const state = await fetch(panel.dataset.state).then((response) => response.json()).catch(() => null);
    if (!state) return panel.isConnected && refuse(panel, GONE);
    if (!state.running) return location.reload();
    showProgress(state.progress);
    if (state.live !== shown) document.getElementById("live").innerHTML = shown = state.live;
    for (const link of document.querySelectorAll("[data-file]")) link.hidden = !state.files.includes(link.dataset.file);
    await new Promise((resolve) => setTimeout(resolve, panel.dataset.pause));
  }
}

for (const panel of document.querySelectorAll("[data-state]")) follow(panel);
