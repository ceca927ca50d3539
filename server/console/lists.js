// The lists of models and jobs.
import { call } from "./api.js";
import { counted, element, handler, make, showProblem, wordOf } from "./dom.js";

const PREFIX = "#model/";
const MOST_JOBS = 8;

/** @param {string} id */
export const addressOf = (id) => PREFIX + encodeURIComponent(id);

/** @returns {string | undefined} */
export const idInAddress = () =>
  location.hash.startsWith(PREFIX)
    ? decodeURIComponent(location.hash.slice(PREFIX.length))
    : undefined;

/** @param {{state: string}} job */
export const isActive = (job) => ["JOB_STATE_QUEUED", "JOB_STATE_RUNNING"].includes(job.state);

// An item is kept while its key is the same, so that a refresh does not take the focus from it.
function update(list, things, keyOf, makeItem) {
  const old = new Map([...list.children].map((item) => [item.dataset.key, item]));
  const items = things.map((thing) => {
    const item = old.get(keyOf(thing)) ?? makeItem(thing);
    old.delete(keyOf(thing));
    item.dataset.key = keyOf(thing);
    return item;
  });
  for (const item of old.values()) item.remove();
  for (const [place, item] of items.entries()) {
    if (list.children[place] !== item) list.insertBefore(item, list.children[place] ?? null);
  }
  return items;
}

function showModels(models) {
  const items = update(
    element("models"),
    models,
    (model) => model.id,
    (model) => make("li", {}, make("a", { href: addressOf(model.id) }, model.id), make("small")),
  );
  for (const [place, { id, documents }] of models.entries()) {
    items[place].firstChild.ariaCurrent = id === idInAddress() ? "page" : null;
    items[place].lastChild.textContent =
      `${counted(documents)} document${documents === "1" ? "" : "s"}`;
  }
}

function jobItem(job) {
  const item = make("li", {}, `${wordOf(job.kind, "JOB_KIND")} ${job.modelId}`, make("small"));
  if (!isActive(job)) return item;
  const cancel = handler(async () => {
    await call(`jobs/${job.id}:cancel`, {});
    element("jobs").focus();
    await refreshLists();
  });
  item.append(
    make("progress", { ariaLabel: "Progress" }),
    make("button", { type: "button", className: "link", onclick: cancel }, "Cancel"),
  );
  return item;
}

function showJobs(all) {
  const jobs = all.filter((job, place) => place < MOST_JOBS || isActive(job));
  const items = update(element("jobs"), jobs, (job) => `${job.id} ${isActive(job)}`, jobItem);
  for (const [place, job] of jobs.entries()) {
    const state = wordOf(job.state, "JOB_STATE");
    const detail = job.state === "JOB_STATE_FAILED" ? job.error.message : job.phase;
    items[place].querySelector("small").textContent = detail ? `${state}: ${detail}` : state;
    if (isActive(job)) items[place].querySelector("progress").value = job.fractionDone;
  }
}

async function allModels() {
  const models = [];
  let token = "";
  do {
    const page = await call(`models?pageSize=1000&pageToken=${encodeURIComponent(token)}`);
    models.push(...page.models);
    token = page.nextPageToken;
  } while (token);
  return models;
}

let timer;

/** Shows both lists now, and again while the page is open: often if a job is under way. */
export async function refreshLists() {
  // A hidden tab gets no frames, and so makes no calls.
  const again = () => requestAnimationFrame(() => refreshLists().catch(showProblem));
  let wait = 5000;
  try {
    const [models, { jobs }] = await Promise.all([allModels(), call("jobs?pageSize=70")]);
    showModels(models);
    showJobs(jobs);
    if (jobs.some(isActive)) wait = 500;
  } finally {
    clearTimeout(timer);
    timer = setTimeout(again, wait);
  }
}
