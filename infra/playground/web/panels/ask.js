// The form that asks a panel. A question keeps its Idempotency-Key until every
// spark has answered it, so asking it again pays only for those that have not.

import { ApiError, randomId, request } from "../api/client.js";
import { readEvents } from "../api/events.js";
import { load, save } from "../saved.js";
import { field, form, required, select, submitButton, valuesOf } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { loading } from "../ui/feedback.js";

const TYPE_LABELS = { "": "Let the model decide", scale: "A scale", categorical: "A choice", qualitative: "Open answers" };

/**
 * @param {string} address of the panel
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} onResult
 */
export function askForm(address, signal, onResult) {
  const storageName = `ask.${address}`;
  /** @type {Record<string, string>} */
  const draft = { min: "1", max: "5", key: randomId(), ...load(storageName) };
  const question = required(el("textarea", { name: "question", rows: 2 }, draft.question));
  const type = select("type", TYPE_LABELS, draft.type);
  const number = (/** @type {string} */ name) => el("input", { name, type: "number", required: true, value: draft[name] });
  const details = {
    scale: el("fieldset", { class: "bare range" }, field("From", number("min")), field("To", number("max"))),
    categorical: el("fieldset", { class: "bare" }, field("Choices", required(el("textarea", { name: "options", rows: 3 }, draft.options)), "One on each line.")),
  };
  const progress = el("div", { class: "problem" });

  const showDetails = () => {
    for (const [name, fields] of Object.entries(details)) fields.hidden = fields.disabled = name !== type.value;
  };
  const keepDraft = () => {
    showDetails();
    save(storageName, Object.assign(draft, valuesOf(element), { key: randomId() }));
  };
  const submit = async (/** @type {Record<string, string>} */ values) => {
    const { key } = draft;
    const options = { body: bodyOf(values), headers: { "Idempotency-Key": key }, signal };
    const showProgress = (/** @type {string} */ label) => fill(progress, loading(label));
    try {
      showProgress("Asking…");
      const result = await readResult(await request("POST", `${address}/ask`, options), showProgress);
      // The next question may have been begun meanwhile.
      if (result.failed.length === 0 && draft.key === key) {
        question.value = "";
        keepDraft();
      }
      await onResult();
    } finally {
      fill(progress);
    }
  };
  const element = form(submit,
    [field("Question", question), el("div", { class: "pair" }, field("Kind of answer", type), Object.values(details)), progress], [submitButton("Ask")]);
  element.addEventListener("input", keepDraft);
  showDetails();
  return element;
}

/** @param {Record<string, string>} values */
function bodyOf({ question, type, min, max, options }) {
  return {
    question: question.trim(),
    type: type || undefined,
    ...(type === "scale" && { min: Number(min), max: Number(max) }),
    ...(type === "categorical" && { options: options.split("\n").map((option) => option.trim()).filter(Boolean) }),
  };
}

/**
 * @param {Response} response
 * @param {(label: string) => void} showProgress
 * @returns {Promise<Wire.PanelResult>}
 */
async function readResult(response, showProgress) {
  let [ended, total] = [0, 0];
  for await (const { name, data } of readEvents(response)) {
    if (name === "error") throw new ApiError(data.statusCode, data);
    if (data.type === "result") return data.outputData;
    if (data.type === "start") total = data.total;
    if (data.type === "answer" || data.type === "failed") ended++;
    showProgress(data.type === "aggregating" ? "Adding up…" : `${ended} of ${total} have answered…`);
  }
  throw new Error("The connection broke. Ask again: the answers so far are kept.");
}
