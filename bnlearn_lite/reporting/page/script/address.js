// Keeping a case: in the page's address, as #ask=NAME&if.NAME=VALUE, or in a copy of the file.
import { element } from "./dom.js";
import { findingOf, textOf } from "./values.js";

const FINDING = "if.";
const UNTOUCHED = /** @type {HTMLElement} */ (document.documentElement.cloneNode(true));

/** @param {Model} model @param {Case} asked */
function spellCase({ variables }, { target, findings }) {
  const pairs = [...findings].map(([at, value]) => [FINDING + variables[at].name, textOf(variables[at], value)]);
  return new URLSearchParams([["ask", variables[target].name], ...pairs]).toString();
}

/**
 * The case of the address, or else of the file; and the parts of it that fit nothing in this model.
 * @param {Model} model
 */
export function keptCase({ variables, target }) {
  /** @type {Case} */
  const asked = { target, findings: new Map() };
  const strays = [];
  const text = location.hash.includes("=") ? location.hash.slice(1) : document.body.dataset.case;
  for (const [key, value] of new URLSearchParams(text)) {
    const at = variables.findIndex(({ name }) => (key === "ask" ? name === value : FINDING + name === key));
    const finding = at < 0 ? null : findingOf(variables[at], value);
    if (key === "ask" && at >= 0 && variables[at].takes !== "text") asked.target = at;
    else if (key !== "ask" && finding !== null && !asked.findings.has(at)) asked.findings.set(at, finding);
    else strays.push(`${key.replace(FINDING, "")}: ${value}`.slice(0, 80));
  }
  return { asked, strays };
}

/** @param {Model} model @param {Case} asked */
export function keepInAddress(model, asked) {
  try {
    history.replaceState(null, "", `#${spellCase(model, asked)}`);
  } catch {
    // A preview in a sandbox has no address of its own, and the page must still answer.
  }
}

/** @param {Model} model @param {Case} asked */
export function saveCopy(model, asked) {
  /** @type {HTMLElement} */ (UNTOUCHED.querySelector("body")).dataset.case = spellCase(model, asked);
  const link = /** @type {HTMLAnchorElement} */ (element("a", ""));
  link.href = URL.createObjectURL(new Blob([`<!DOCTYPE html>\n${UNTOUCHED.outerHTML}`], { type: "text/html" }));
  link.download = `${document.title.slice(0, 80)} case.html`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
