// The map is the page that Plot draws. It runs in a frame with no origin, and so cannot reach the
// token; the two talk by messages.
import { modelPath, send } from "./api.js";
import { element, make } from "./dom.js";

let frame;
let loaded;

/** @param {{id: string, lacksMap: boolean, documents: string}} model */
export async function showMap(model) {
  const own = make("iframe", { title: "Map of the documents" });
  own.sandbox = "allow-scripts";
  frame = own;
  loaded = new Promise((done) => own.addEventListener("load", done));
  const say = (text) => element("map").replaceChildren(make("p", { className: "hint" }, text));
  if (model.lacksMap) return say("This model has no map until it is refitted.");
  say("Drawing the map");
  try {
    own.srcdoc = await (await send(`${modelPath(model.id)}:plot?format=html&title=`)).text();
    if (frame === own) element("map").replaceChildren(own);
  } catch (error) {
    if (frame === own) say(`There is no map: ${error.message}.`);
  }
}

/**
 * Marks a query and its neighbours. A point with no coordinates is left out.
 * @param {number[]} query
 * @param {{id: string, coordinates: number[], weight?: number}[]} neighbors
 */
export function markOnMap(query, neighbors) {
  const own = frame;
  const placed = neighbors.filter(({ coordinates }) => coordinates.length > 0);
  loaded.then(() => own.contentWindow?.postMessage({ query, neighbors: placed }, "*"));
}

/** @param {(id: string) => void} react It is given the ID of each point that is clicked. */
export function onPick(react) {
  window.onmessage = ({ source, data }) => {
    if (source === frame?.contentWindow && typeof data === "string") react(data);
  };
}
