// Uploads a file, which the server reads as the command line would, and follows the fit.
import { call, modelPath, send } from "./api.js";
import { element, handler, make, wordOf } from "./dom.js";
import { addressOf, isActive, refreshLists } from "./lists.js";

const form = element("fit");

/** How each file that was fitted from this page was understood, by the ID of its model. */
export const readAs = new Map();

async function listChoices() {
  const { components } = await (await fetch("openapi.json")).json();
  for (const select of form.querySelectorAll("[data-enum]")) {
    const [unset, ...names] = components.schemas[select.dataset.enum].enum;
    const prefix = unset.replace("_UNSPECIFIED", "");
    const options = names.map((name) => make("option", { value: name }, wordOf(name, prefix)));
    select.replaceChildren(make("option", { value: "" }, "default"), ...options);
  }
}

let suggestedId = "";

// The names are only suggestions, so a rough split of the first line will do.
async function suggestNames() {
  const [file] = form.elements.file.files;
  if (!file) return;
  const { model } = form.elements;
  const wasTyped = model.value !== "" && model.value !== suggestedId;
  suggestedId = file.name.replace(/\.[^.]*$/, "");
  if (!wasTyped) model.value = suggestedId;
  const [line] = (await file.slice(0, 8192).text()).split(/[\r\n]/);
  const names = line.split(/[,;\t|]/).map((name) => name.replaceAll('"', "").trim());
  const isTable = /\.(csv|tsv|txt)$/i.test(file.name);
  element("columns").replaceChildren(
    ...(isTable ? names : []).map((value) => make("option", { value })),
  );
}

async function follow(started) {
  let job = started;
  while (isActive(job)) {
    element("fit-status").textContent = `Fitting: ${job.phase || wordOf(job.state, "JOB_STATE")}`;
    await new Promise((done) => setTimeout(done, 200));
    try {
      ({ job } = await call(`jobs/${job.id}`));
    } catch (error) {
      // The job outlives a server that is busy, or that restarts.
      if (![0, 429, 502, 503].includes(error.status)) throw error;
    }
  }
  return job;
}

async function upload() {
  const { file, model, ...settings } = Object.fromEntries(new FormData(form));
  const given = Object.entries(settings).filter(([, value]) => value !== "");
  const query = new URLSearchParams([...given, ["fileName", file.name], ["wait", "false"]]);
  const button = form.querySelector("[type=submit]");
  element("fit-status").textContent = "Uploading";
  button.disabled = true;
  const reply = await send(`${modelPath(model)}:fit?${query}`, file).finally(() => {
    button.disabled = false;
  });
  return [(await reply.json()).job, reply.headers.get("Lowdim-Read-As") ?? ""];
}

// The server names parameters, and this user sees the labels of fields. Quoted text is the user's.
function withLabels(message) {
  return message.replace(/"[^"]*"|the parameter encoding|\b[a-z]+Columns?\b/g, (words) => {
    const field = form.elements.namedItem(words.replace("the parameter ", ""));
    if (!field) return words;
    field.closest("details")?.setAttribute("open", "");
    return `“${field.labels[0].textContent.trim()}”`;
  });
}

async function fit() {
  try {
    const [started, summary] = await upload();
    await refreshLists();
    const job = await follow(started);
    await refreshLists();
    if (job.state === "JOB_STATE_FAILED") throw new Error(job.error.message);
    if (job.state !== "JOB_STATE_SUCCEEDED") return;
    readAs.set(job.modelId, decodeURIComponent(summary));
    if (!form.hidden) location.hash = addressOf(job.modelId);
  } catch (error) {
    error.message = withLabels(error.message);
    throw error;
  } finally {
    element("fit-status").textContent = "";
  }
}

export async function setUpFit() {
  form.elements.file.onchange = handler(suggestNames);
  form.onsubmit = handler(fit);
  await listChoices();
}
