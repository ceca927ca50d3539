// Users' text reaches the page only as text nodes, which these helpers make.

/** @param {string} id */
export const element = (id) => document.getElementById(id);

/** @param {string} tag @param {object} properties @param {...(Node | string)} children */
export function make(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} caption @param {string[]} head @param {(Node | string)[][]} rows */
export function table(caption, head, rows) {
  const row = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
  return make(
    "table",
    {},
    make("caption", {}, caption),
    make("thead", {}, row("th", head)),
    make("tbody", {}, ...rows.map((cells) => row("td", cells))),
  );
}

/** Spells JOB_STATE_RUNNING as "running". @param {string} name @param {string} prefix */
export const wordOf = (name, prefix) =>
  name
    .slice(prefix.length + 1)
    .toLowerCase()
    .replaceAll("_", " ");

/** @param {number | string} count */
export const counted = (count) => Number(count).toLocaleString("en");

/** @param {number | string} value */
export const rounded = (value) => String(Number(Number(value).toPrecision(4)));

/** @param {Error & {status?: number}} error */
export function showProblem(error) {
  if (error.status === 401) document.dispatchEvent(new Event("needs-token"));
  else element("problem").textContent = error.message.replace(/^./, (first) => first.toUpperCase());
}

/** Returns a handler of events that shows any error. @param {(event: Event) => unknown} work */
export const handler = (work) => async (event) => {
  event?.preventDefault();
  element("problem").textContent = "";
  try {
    await work(event);
  } catch (error) {
    showProblem(error);
  }
};
