// A model's headline figures, and the rest of its fit report.
import { counted, element, make, rounded, table, wordOf } from "./dom.js";
import { readAs } from "./fit.js";

const MOST_ITEMS = 12;

function headlinesOf({ documents, classes, version, lacksMap, spec, report }) {
  const accuracy = report?.classifier?.accuracy;
  const digits = (value) => value.toFixed(3);
  return [
    ["Documents", counted(documents)],
    Number(classes) > 0 && ["Classes", counted(classes)],
    accuracy && [
      "Accuracy to expect",
      `${digits(accuracy.value)} (${digits(accuracy.low)} to ${digits(accuracy.high)})`,
    ],
    !lacksMap && ["Map", `${wordOf(spec.method, "METHOD")}, ${spec.dim} coordinates`],
    !lacksMap && ["Trustworthiness", digits(Number(report.trustworthiness))],
    ["Version", version],
  ].filter(Boolean);
}

// The fields are shown by their own names, so that a new method's report needs no code here.
function tree(value) {
  if (typeof value === "number") return Number.isInteger(value) ? String(value) : rounded(value);
  if (typeof value !== "object") return String(value);
  if (Array.isArray(value)) {
    const items = value.slice(0, MOST_ITEMS).map(tree);
    if (value.length > MOST_ITEMS) items.push(`and ${value.length - MOST_ITEMS} more`);
    return items.every((item) => typeof item === "string")
      ? items.join(", ")
      : make("div", {}, ...items);
  }
  const rows = Object.entries(value).flatMap(([name, inner]) => [
    make(
      "dt",
      {},
      name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`),
    ),
    make("dd", {}, tree(inner)),
  ]);
  return make("dl", { className: "tree" }, ...rows);
}

function columnsTable(columns) {
  const roleOf = ({ features }) => (features > 0 ? counted(features) : "none");
  const rows = columns.map((one) => [
    one.name,
    wordOf(one.type, "COLUMN_TYPE"),
    roleOf(one),
    counted(one.gaps),
  ]);
  return table("", ["Column", "Holds", "Features", "Gaps"], rows);
}

export function showReport(model) {
  const { warnings = [], columns = [], phases = [], spec: _, ...rest } = model.report ?? {};
  element("model-id").textContent = model.id;
  element("headlines").replaceChildren(
    ...headlinesOf(model).map(([name, value]) =>
      make("div", {}, make("dt", {}, name), make("dd", {}, value)),
    ),
  );
  element("warnings").replaceChildren(...warnings.map((warning) => make("li", {}, warning)));
  const part = (title, content) => make("details", {}, make("summary", {}, title), content);
  const times = phases.map(({ name, seconds }) => [name, seconds.toFixed(3)]);
  element("report").replaceChildren(
    make("h2", {}, "Report"),
    make("p", {}, readAs.get(model.id) ?? ""),
    columns.length > 0 ? part("Columns", columnsTable(columns)) : "",
    part("Settings", tree(model.spec ?? {})),
    part("The fit", tree(rest)),
    part("Time", table("", ["Phase", "Seconds"], times)),
    part("Changes since the fit", tree(model.drift ?? {})),
  );
}
