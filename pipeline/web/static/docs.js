// Shows the OpenAPI document, with a form that tries each operation.

import { $, element } from "./dom.js";

const { paths, components } = await (await fetch("openapi.json")).json();

const prose = (text) => text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

const table = (rows) =>
  element("table", {}, ...rows.map(([name, ...cells]) =>
    element("tr", {}, element("td", {}, element("code", {}, name)),
      ...cells.map((cell) => element("td", {}, ...prose(cell))))));

function trial(method, path, parameters) {
  const boxes = parameters.map(({ name, schema }) =>
    element("input", { type: "checkbox", name, checked: schema.default }));
  const file = element("input", { type: "file", required: true, ariaLabel: "Photo" });
  const answer = element("pre", { id: "answer", role: "status" });
  async function onsubmit(event) {
    event.preventDefault();
    answer.textContent = "…";
    const query = new URLSearchParams(boxes.map((box) => [box.name, box.checked]));
    answer.textContent = await fetch(`${path}?${query}`, { method, body: file.files[0] })
      .then(async (response) => `${response.status}\n${await response.text()}`, String);
  }
  const labels = boxes.map((box) => element("label", {}, box, box.name));
  const send = element("button", { className: "primary" }, "Send");
  return [element("form", { className: "row", onsubmit }, file, ...labels, send), answer];
}

for (const [path, operations] of Object.entries(paths)) {
  for (const [verb, operation] of Object.entries(operations)) {
    const { description, parameters, requestBody, responses: { 200: success, ...refusals } } = operation;
    const method = verb.toUpperCase();
    const answer = components.schemas[success.content["application/json"].schema.$ref.split("/").pop()];
    $("article").append(
      element("h2", {}, `${method} ${path}`),
      element("p", {}, ...prose(`${description} ${requestBody.description}`)),
      element("pre", {}, `curl --data-binary @photo.jpg ${location.origin}${path}`),
      element("h3", {}, "Query"),
      table(parameters.map((p) => [`${p.name}=${p.schema.default}`, p.description])),
      element("h3", {}, "Answer"),
      table(Object.entries(answer.properties).map(([name, p]) => [name, p.type, p.description])),
      element("h3", {}, "Refusals, as {\"detail\": cause}"),
      table(Object.entries(refusals).map(([status, refusal]) => [status, refusal.description])),
      element("h3", {}, "Try it"),
      ...trial(method, path, parameters),
    );
  }
}
