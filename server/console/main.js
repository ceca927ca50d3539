// Shows the view that the address names, and keeps the lists current.
import { call, modelPath, useToken } from "./api.js";
import { element, handler } from "./dom.js";
import { setUpFit } from "./fit.js";
import { idInAddress, refreshLists } from "./lists.js";
import { showMap } from "./map.js";
import { showQuery } from "./query.js";
import { showReport } from "./report.js";

/** @param {string} shown */
function showView(shown) {
  for (const view of ["sign-in", "fit", "model"]) element(view).hidden = view !== shown;
}

async function navigate() {
  const id = idInAddress();
  await refreshLists();
  if (id === undefined) {
    showView("fit");
    element("fit").querySelector("h1").focus();
    return;
  }
  const { model } = await call(modelPath(id)).catch((error) => {
    if (error.status === 404) showView("fit");
    throw error;
  });
  if (id !== idInAddress()) return;
  showReport(model);
  showQuery(model);
  showView("model");
  element("model-id").focus();
  await showMap(model);
}

document.addEventListener("needs-token", () => {
  if (!element("sign-in").hidden) return;
  showView("sign-in");
  element("sign-in").elements.token.focus();
});

element("sign-in").onsubmit = handler(async ({ target }) => {
  useToken(encodeURI(target.elements.token.value.trim()));
  target.reset();
  await navigate().catch((error) => {
    throw error.status === 401 ? new Error("the server does not know this token") : error;
  });
});

window.onhashchange = handler(navigate);
await handler(() => Promise.all([setUpFit(), navigate()]))();
