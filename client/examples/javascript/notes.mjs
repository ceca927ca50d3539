// Stores a few texts, then searches and classifies them over HTTP.
// Usage: node notes.mjs http://127.0.0.1:8080
const [server] = process.argv.slice(2);
const token = process.env.LOWDIM_TOKEN;

/** @param {string} model @param {string} verb @param {object} request */
async function call(model, verb, request) {
  const reply = await fetch(`${server}/v1/models/${encodeURIComponent(model)}:${verb}`, {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify(request),
  });
  const body = await reply.json();
  if (reply.ok) return body;
  const { reason } = body.details.find((detail) => detail["@type"].endsWith("ErrorInfo"));
  throw Object.assign(new Error(body.message), { reason });
}

const model = "examples/notes";
try {
  await call(model, "create", {});
} catch (error) {
  if (error.reason !== "ALREADY_EXISTS") throw error;
}

await call(model, "upsert", {
  records: [
    { id: "tea", label: "drink", text: "Brew green tea for two minutes." },
    { id: "coffee", label: "drink", text: "Brew coffee from freshly ground beans." },
    { id: "egg", label: "food", text: "Boil an egg for seven minutes." },
    { id: "rice", label: "food", text: "Rinse the rice, and boil it under a lid." },
  ],
});

const records = [{ text: "how long to boil eggs" }];
const found = await call(model, "search", { records, top: 2, withSnippet: true });
for (const hit of found.results[0].hits) console.log(`${hit.id}: ${hit.snippet.text}`);

const classified = await call(model, "classify", { records });
console.log(`label: ${classified.results[0].label}`);
