import { projectField } from "../shell/actions.js";
import { dialog, field } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { inWords, localZone, presets } from "./schedule.js";

export const modes = {
  "": "As for a new session",
  default: "Ask before edits and commands",
  acceptEdits: "Accept edits",
  auto: "Accept edits and sandboxed commands",
  plan: "Plan, and change nothing",
  bypassPermissions: "Bypass permissions",
};

const units = { days: 86_400, hours: 3600, minutes: 60, seconds: 1 };

// waitOf gives a number of the largest unit that leaves no rest.
export function waitOf({ waitSeconds = units.hours }) {
  const unit = Object.keys(units).find((name) => waitSeconds % units[name] === 0);
  return { number: waitSeconds / units[unit], unit };
}

const line = (name, value, attributes) => h("input", { name, value, spellcheck: "false", autocapitalize: "off", autocomplete: "off", ...attributes });
const choice = (name, options, chosen, attributes) =>
  h("select", { name, ...attributes }, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));

// automationForm adds an automation, or with `old` replaces that one.
export function automationForm(app, old, saved) {
  const start = old ?? { cron: "0 9 * * 1-5", timeZone: localZone() };
  const name = line("name", start.name, { required: true, disabled: Boolean(old), placeholder: "nightly-tests" });
  const prompt = h("textarea", { name: "prompt", required: true, rows: 4, placeholder: "Run the tests, and mend what fails" }, start.prompt);
  const project = projectField(app, start.cwd);
  const schedule = scheduleFields(start.cron);
  const zone = line("timeZone", start.timeZone, { list: "zones", placeholder: "The server's" });
  const zones = h("datalist", { id: "zones" }, Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })));
  const model = line("model", start.model, { placeholder: "As for a new session" });
  const mode = choice("mode", Object.entries(modes), start.mode);
  const cost = line("maxCost", start.maxCost, { type: "number", min: 0, step: "any", placeholder: "None" });
  const wait = line("wait", waitOf(start).number, { type: "number", min: 1, required: true });
  const unit = choice("unit", Object.keys(units).map((unit) => [unit, unit]), waitOf(start).unit, { "aria-label": "Unit" });

  const readValues = () => ({
    name: name.value,
    prompt: prompt.value,
    cwd: project.input.value.trim(),
    cron: schedule.cron.value,
    timeZone: zone.value,
    model: model.value.trim(),
    mode: mode.value,
    maxCost: Number(cost.value),
    waitSeconds: wait.value * units[unit.value],
  });
  const initial = readValues();
  let lastSeen = old;

  // mergeWithStored keeps what has been changed elsewhere in the fields that the user has not edited.
  async function mergeWithStored() {
    const { automations } = await app.connection.call("_acpd/automations/list");
    const stored = automations.find((automation) => automation.name === old.name) ?? lastSeen;
    const values = readValues();
    const edited = Object.keys(values).filter((key) => values[key] !== initial[key]);
    const conflicts = edited.filter((key) => stored[key] !== lastSeen[key] && stored[key] !== values[key]);
    lastSeen = stored;
    if (conflicts.length) throw new Error(`This was changed elsewhere too: ${conflicts.join(", ")}. Save again to overwrite it.`);
    return Object.fromEntries(Object.keys(values).map((key) => [key, edited.includes(key) ? values[key] : stored[key]]));
  }

  dialog({
    title: old ? "Edit " + old.name : "New automation",
    wide: true,
    body: h(
      ".fields",
      field("Name", name, "Letters, digits, - and _"),
      project.node,
      h(".across", field("Prompt", prompt)),
      schedule.nodes,
      field("Time zone", [zone, zones]),
      field("Mode", mode),
      field("Model", model, "connection/model"),
      h(".pair", field("Cost limit", cost, "US dollars a run"), field("Wait for a person", h(".pair", wait, unit), "At each question")),
    ),
    action: old ? "Save" : "Add",
    async act() {
      const values = old ? await mergeWithStored() : readValues();
      const automation = await app.connection.call("_acpd/automations/" + (old ? "replace" : "add"), values);
      await saved(automation);
    },
  });
}

function scheduleFields(start) {
  const meaning = h("span");
  const explain = () => {
    preset.value = presets.includes(cron.value) ? cron.value : "";
    meaning.textContent = (!preset.value && inWords(cron.value)) || "Minute, hour, day, month, weekday";
  };
  const choose = () => (preset.value ? ((cron.value = preset.value), explain()) : cron.focus());
  const cron = line("cron", start, { required: true, oninput: explain });
  const preset = choice("preset", [...presets.map((cron) => [cron, inWords(cron)]), ["", "Custom"]], "", { onchange: choose });
  explain();
  return { cron, nodes: [field("Schedule", preset), field("Cron line", cron, meaning)] };
}
