import { visible } from "../text/plain.js";
import { button, form, h } from "../ui/dom.js";

// questionView draws a request for permission, or a form, to go under a heading. It calls answer with the request's result.
export function questionView(question, heading, answer) {
  const content = question.options ? choices(question.options, answer) : formView(question, answer);
  for (const caption of content.querySelectorAll(".prompt, legend, .field > span")) caption.classList.toggle("said", caption.textContent === heading);
  return h(".question", { role: "group", "aria-label": "A question for you", tabindex: -1 }, content);
}

function choices(options, answer) {
  const choose = (optionId) => () => answer({ outcome: { outcome: "selected", optionId } });
  return h(".choices", options.map(({ optionId, name, kind }, i) => button(visible(name), choose(optionId), i === 0 && kind === "allow_once" ? "primary" : "")));
}

function formView({ message, requestedSchema: { properties, required = [] } }, answer) {
  // The server sorts the names as text, which puts q10 before q2.
  const names = Object.keys(properties).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const fields = names.map((name) => ({ name, ...fieldOf(name, properties[name], required.includes(name)) }));
  const accept = () => answer({ action: "accept", content: Object.fromEntries(fields.map(({ name, value }) => [name, value()])) });
  const node = form(
    "",
    accept,
    !names.some((name) => properties[name].title === message) && h("p.prompt", message),
    fields.map((field) => field.node),
    h(".choices", h("button.button.primary", "Answer"), button("Decline", () => answer({ action: "decline" }))),
  );
  // A single choice and the text field after it are alternatives.
  node.addEventListener("input", ({ target }) => {
    if (target.type === "radio" && names.includes(target.name + "_other")) node.elements[target.name + "_other"].value = "";
    for (const radio of node.querySelectorAll("[type=radio]")) if (target.name === radio.name + "_other" && target.value) radio.checked = false;
  });
  node.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches("input")) return;
    const question = event.target.name.replace(/_other$/, "");
    const next = names.slice(names.indexOf(event.target.name) + 1).find((name) => name !== question + "_other");
    if (!next) return;
    event.preventDefault();
    [...node.querySelectorAll("input")].find((input) => input.name === next)?.focus();
  });
  return node;
}

// fieldOf returns a node, and a function that gives its value, or undefined if it was left empty.
function fieldOf(name, schema, required) {
  const label = schema.title ?? name;
  const hint = schema.description && h("small", schema.description);
  const options = optionsOf(schema.items ?? schema);
  if (options) return optionsField(name, schema, options, required, [h("legend", label), hint]);
  if (schema.type === "boolean") {
    const box = h("input", { type: "checkbox", name, checked: schema.default === true });
    return { node: h("label.option", box, label, hint), value: () => box.checked };
  }
  const numeric = schema.type === "number" || schema.type === "integer";
  const input = h("input", {
    name,
    required,
    type: numeric ? "number" : ({ email: "email", uri: "url", date: "date" }[schema.format] ?? "text"),
    step: schema.type === "number" && "any",
    min: schema.minimum,
    max: schema.maximum,
    minlength: schema.minLength,
    maxlength: schema.maxLength,
    value: schema.default,
    autocomplete: "off",
  });
  const value = () => (input.value === "" ? undefined : numeric ? input.valueAsNumber : input.value);
  return { node: h(name.endsWith("_other") ? "label.field.other" : "label.field", h("span", label), input, hint), value };
}

const optionsOf = (schema) =>
  schema.enum?.map((value, i) => ({ value, label: schema.enumNames?.[i] ?? value })) ??
  (schema.oneOf ?? schema.anyOf)?.map((option) => ({ value: option.const, label: option.title ?? option.const }));

function optionsField(name, schema, options, required, heading) {
  const several = schema.type === "array";
  const boxes = options.map(({ value }) =>
    h("input", { name, type: several ? "checkbox" : "radio", required: required && !several, checked: [schema.default].flat().includes(value) }),
  );
  const chosen = () => options.filter((_, i) => boxes[i].checked).map((option) => option.value);
  const checkCount = () => {
    const { minItems = 0, maxItems = options.length } = schema;
    const n = chosen().length;
    boxes[0]?.setCustomValidity((n || required) && (n < minItems || n > maxItems) ? `Choose from ${minItems} to ${maxItems}.` : "");
  };
  checkCount();
  return {
    node: h("fieldset", { onchange: checkCount }, heading, options.map(({ label }, i) => h("label.option", boxes[i], String(label)))),
    value: () => (several && (required || chosen().length) ? chosen() : chosen()[0]),
  };
}
