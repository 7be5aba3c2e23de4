"use strict";

const DONE = 2, BUSY = 1, RESET_NEEDED = 201;
const FRONTS = { modbus: "PLC", line: "robot" };
const element = (id) => document.getElementById(id);
const put = (id, text) => { element(id).textContent = text; };
const number = (value) => Math.round(value).toLocaleString("en");

async function ask(path, method = "GET") {
  const response = await fetch(path, { method, signal: AbortSignal.timeout(5000) });
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

function showAlarm(state, kind, faults) {
  put("state", state);
  element("state").className = `badge ${kind}`;
  element("alarm").hidden = !faults.length;
  if (element("faults").textContent === faults.join("")) return;
  element("faults").replaceChildren(...faults.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
}

function showStatus(status) {
  const { pace, scanner, faults, queue } = status;
  const needsReset = status.state === RESET_NEEDED;
  if (faults.length) showAlarm(needsReset ? "Reset needed" : "Fault", needsReset ? "waiting" : "refused", faults);
  else if (scanner && !scanner.streaming) showAlarm("Starting", "waiting", []);
  else showAlarm("Running", "ok", []);
  element("reset").hidden = !needsReset;
  put("about", `Recipe ${status.selected_recipe}: ${status.recipes[status.selected_recipe - 1]} · model ${status.model} · ` +
    (status.calibration ? `calibration ${status.calibration}` : "not calibrated"));
  put("rate", `${number(pace.per_minute)} a minute`);
  put("counts", `${number(pace.accepted)} accepted and ${number(pace.refused)} refused since the start`);
  put("latency", pace.median_ms === null ? "–" : `${number(pace.median_ms)} ms`);
  put("slowest", pace.p99_ms === null ? "" : `Median, from scan to path\n99 % within ${number(pace.p99_ms)} ms`);
  put("scanner", !scanner ? "None" : scanner.streaming ? "Streaming" : scanner.fault ? "Lost" : "Connecting");
  put("link", !scanner ? "Scans come over HTTP" :
    `${scanner.url}\n${number(scanner.profiles)} profiles, ${scanner.link_faults || "no faults"}`);
  put("handover", status.no_handover ? "Off" : `${queue.length} in transit`);
  put("clients", status.no_handover ?? Object.entries(status.heard_s_ago).map(([front, seconds]) =>
    `${FRONTS[front]} ${seconds === null ? "not heard yet" : `heard ${number(seconds)} s ago`}`).join(", "));
  element("queue").hidden = Boolean(status.no_handover);
  element("queue").replaceChildren(...queue.map((sole) => {
    const mark = document.createElement("i");
    mark.className = sole.status === DONE ? "ok" : sole.status === BUSY ? "waiting" : "refused";
    mark.style.left = `${92 * sole.past_laser_mm / status.work_window_mm}%`;
    mark.title = `Job ${sole.job ?? "being planned"}, ${sole.past_laser_mm} mm past the laser`;
    return mark;
  }));
  put("disk", `Kept scans take ${number(status.kept_mb)} of ${number(status.scan_budget_mb)} MB.`);
}

function fillCard(card, { job, kept, drawn }) {
  const part = (selector) => card.querySelector(selector);
  const time = new Date(job.time), today = time.toDateString() === new Date().toDateString();
  card.dataset.job = job.id;
  part(".name").textContent = `Job ${job.id}`;
  part(".badge").textContent = job.status;
  part(".badge").className = `badge ${job.status}`;
  part("time").textContent = today ? time.toLocaleTimeString() : time.toLocaleString();
  part(".verdict").textContent = job.reason ?? `${job.side === "unknown" ? "" : job.side} sole, ${number(job.length_mm)} mm long`.trim();
  part(".facts span").textContent = [job.code, job.recipe, `${number(job.latency_ms)} ms`, job.fate, job.source.includes("://") ? "" : job.source]
    .filter(Boolean).join(" · ") + (kept ? " ·" : "");
  part(".scan").hidden = !kept;
  part(".scan").href = `jobs/${job.id}/scan`;
  part(".picture").hidden = !drawn;
  part(".picture").href = `jobs/${job.id}/picture.png`;
  if (drawn && !part("img").src) part("img").src = `jobs/${job.id}/sketch.svg`;
  return card;
}

// Cards are reused, so that their pictures are fetched once.
function showJobs(id, jobs) {
  const list = element(id), old = new Map([...list.children].map((card) => [Number(card.dataset.job), card]));
  const cards = jobs.map((entry) => fillCard(old.get(entry.job.id) ?? document.importNode(element("card").content.firstElementChild, true), entry));
  if (cards.length !== old.size || cards.some((card, place) => card !== list.children[place])) list.replaceChildren(...cards);
}

async function refresh() {
  try {
    showStatus(await ask("status"));
    document.body.classList.remove("stale");
  } catch {
    showAlarm("No connection", "refused", ["the service does not answer, so what is shown below is out of date"]);
    element("reset").hidden = true;
    document.body.classList.add("stale");
    return;
  }
  // A log that cannot be read is among the faults already.
  await Promise.allSettled([
    ask("jobs?limit=9").then((jobs) => showJobs("latest", jobs)),
    ask("jobs?limit=5&only_refused=true").then((jobs) => showJobs("refusals", jobs)),
  ]);
}

element("reset").addEventListener("click", () => {
  if (confirm("Is there no sole between the laser and the robot?")) ask("queue/reset", "POST").finally(refresh);
});
(async function poll() {
  await refresh();
  setTimeout(poll, 1000);
})();
