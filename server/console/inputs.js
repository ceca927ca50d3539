// The fields in which a query is typed, which follow the kind of input that a model takes.
import { make } from "./dom.js";

const MOST_FIELDS = 100;
const FEATURES = ["COLUMN_TYPE_NUMBERS", "COLUMN_TYPE_DATES", "COLUMN_TYPE_CATEGORIES"];

/** @typedef {{fields: Node[], read: () => Blob | object}} Inputs `read` gives a file or a record. */

const labelled = (text, field) => make("label", {}, text, field);

/** @returns {Inputs} */
function textInputs() {
  const field = make("input", { type: "search", required: true });
  return { fields: [labelled("Text", field)], read: () => ({ text: field.value }) };
}

/** @returns {Inputs} */
function fileInputs(text) {
  const field = make("input", { type: "file", required: true });
  return { fields: [labelled(text, field)], read: () => field.files[0] };
}

// The server reads a cell of a row as it would one of a table, so numbers stay as they were typed.
/** @returns {Inputs} */
function rowInputs(names) {
  const fields = names.map(() => make("input"));
  const cells = () => names.map((name, place) => [name, fields[place].value.trim() || null]);
  return {
    fields: [
      ...names.map((name, place) => labelled(name, fields[place])),
      make("small", {}, "Write 3300.5 and 2024-01-31."),
    ],
    read: () => ({ row: Object.fromEntries(cells()) }),
  };
}

/** @returns {Inputs} */
function vectorInputs(size) {
  const field = make("textarea", { rows: 4, required: true });
  return {
    fields: [labelled(`${size} numbers`, field)],
    read: () => ({ vector: field.value.split(/[\s,[\]]+/).filter(Boolean) }),
  };
}

/** @returns {Inputs} */
export function inputsFor(model) {
  if (model.inputKind === "INPUT_KIND_IMAGE") return fileInputs("Image");
  if (model.inputKind === "INPUT_KIND_SPARSE") return fileInputs("A file with the query");
  if (!["INPUT_KIND_TABLE", "INPUT_KIND_VECTOR"].includes(model.inputKind)) return textInputs();
  const features = (model.report?.columns ?? []).filter(({ type }) => FEATURES.includes(type));
  const names = features.length > 0 ? features.map(({ name }) => name) : model.columnNames;
  if (names.length > 0 && names.length <= MOST_FIELDS) return rowInputs(names);
  return model.inputKind === "INPUT_KIND_TABLE"
    ? fileInputs("A table with the query in its first row")
    : vectorInputs(model.inputSize);
}
