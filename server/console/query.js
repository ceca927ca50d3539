// Tries Search and Classify, and shows where the query lands and which neighbours rebuild it.
import { call, modelPath } from "./api.js";
import { element, handler, make, rounded, table } from "./dom.js";
import { inputsFor } from "./inputs.js";
import { markOnMap, onPick } from "./map.js";

const MOST_SNIPPET = 320;

// An answer is shown only if nothing has been asked since.
let latest = 0;

// Offsets count code points, and a string's indices do not.
function marked({ text, matches }) {
  const letters = Array.from(text);
  const first = Math.max(0, (matches[0]?.start ?? 0) - MOST_SNIPPET / 4);
  const last = Math.min(letters.length, first + MOST_SNIPPET);
  const between = (start, end) => letters.slice(start, end).join("");
  const parts = [first > 0 ? "…" : ""];
  let done = first;
  for (const { start, end } of matches) {
    if (start < done || end > last) continue;
    parts.push(between(done, start), make("mark", {}, between(start, end)));
    done = end;
  }
  return make("span", {}, ...parts, between(done, last), last < letters.length ? "…" : "");
}

function metadataOf({ metadata }) {
  const plain = (value) => value.stringList?.values.join(", ") ?? Object.values(value)[0];
  const pairs = Object.entries(metadata).map(([key, value]) => `${key}: ${plain(value)}`);
  return pairs.sort().join("; ");
}

function hitsTable(hits, searchLike) {
  if (hits.length === 0) return make("p", {}, "No document matches.");
  const columns = [
    [
      "ID",
      ({ id }) =>
        make("button", { type: "button", className: "link", onclick: () => searchLike(id) }, id),
    ],
    ["Label", (hit) => hit.label],
    ["Score", (hit) => rounded(hit.score)],
    ["Weight", (hit) => hit.weight?.toFixed(3) ?? ""],
    ["Passage", (hit) => (hit.snippet ? marked(hit.snippet) : "")],
    ["Metadata", metadataOf],
  ].filter(([, cell]) => hits.some((hit) => cell(hit) !== ""));
  return table(
    "The best documents. Their weights sum to 1, and rebuild the query as well as they can.",
    columns.map(([name]) => name),
    hits.map((hit) => columns.map(([, cell]) => cell(hit))),
  );
}

function verdict({ label, scores }) {
  const rows = scores.map((one) => [
    one.label,
    make(
      "span",
      {},
      make("meter", { value: one.score, ariaHidden: "true" }),
      ` ${one.score.toFixed(3)}`,
    ),
  ]);
  return [make("h2", {}, `Label: ${label || "none"}`), table("", ["Class", "Probability"], rows)];
}

/** Returns the first row's answer, or throws why it has none. */
function firstResult(reply) {
  const error = reply.rowErrors.find(({ row }) => row === 0);
  if (error) throw new Error(error.message);
  return reply.results[0];
}

export function showQuery(model) {
  const path = modelPath(model.id);
  const inputs = inputsFor(model);
  const options = { withWeights: true, withSnippet: true };

  function ask(verb, input, fields = {}) {
    if (!(input instanceof Blob)) return call(`${path}:${verb}`, { records: [input], ...fields });
    return call(
      `${path}:${verb}?${new URLSearchParams({ fileName: input.name, ...fields })}`,
      input,
    );
  }

  async function placesOf(ids) {
    if (ids.length === 0 || model.lacksMap) return new Map();
    const { documents } = await call(`${path}/documents:get`, { ids });
    return new Map(documents.map(({ id, coordinates }) => [id, coordinates]));
  }

  async function answer(find) {
    const turn = ++latest;
    const { hits, point, heading } = await find().catch((error) => {
      if (turn === latest) element("answer").replaceChildren();
      throw error;
    });
    const places = await placesOf(hits.map(({ id }) => id));
    if (turn !== latest) return;
    element("answer").replaceChildren(...heading, hitsTable(hits, searchLike));
    markOnMap(
      point,
      hits.map(({ id, weight }) => ({ id, weight, coordinates: places.get(id) ?? [] })),
    );
  }

  function searchLike(id) {
    element("like").elements.document.value = id;
    const find = async () => {
      const { hits } = firstResult(await call(`${path}:search`, { documentIds: [id], ...options }));
      const [point = []] = (await placesOf([id])).values();
      return { hits, point, heading: [make("h2", {}, `Documents like ${id}`)] };
    };
    return handler(() => answer(find))();
  }

  async function findFor(input, classifies) {
    const [found, embedded, classified] = await Promise.all([
      ask("search", input, options),
      model.lacksMap ? undefined : ask("embed", input),
      classifies ? ask("classify", input) : undefined,
    ]);
    return {
      hits: firstResult(found).hits,
      point: embedded?.coordinates[0].values ?? [],
      heading: classified ? verdict(firstResult(classified)) : [make("h2", {}, "Results")],
    };
  }

  latest++;
  element("inputs").replaceChildren(...inputs.fields);
  element("answer").replaceChildren();
  element("like").reset();
  element("classify").hidden = Number(model.classes) === 0;
  element("query").onsubmit = handler(({ submitter }) =>
    answer(() => findFor(inputs.read(), submitter?.value === "classify")),
  );
  element("like").onsubmit = handler(({ target }) => searchLike(target.elements.document.value));
  onPick(searchLike);
}
