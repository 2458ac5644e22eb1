// Finding and making elements. A name or a finding is only ever written as text.

/** @param {string} selector @param {ParentNode} [within] @returns {HTMLElement[]} */
export function all(selector, within = document) {
  return [.../** @type {NodeListOf<HTMLElement>} */ (within.querySelectorAll(selector))];
}

/** @param {string} selector @param {ParentNode} [within] */
export function one(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/** @param {string} selector */
export function field(selector) {
  return /** @type {HTMLInputElement} */ (one(selector));
}

/** @param {string} name @param {string} className @param {(Node | string)[]} children */
export function element(name, className, ...children) {
  const made = document.createElement(name);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * Fills a meter that markup.py or `newMeter` made. NaN stands for no answer.
 * @param {HTMLElement} meter @param {number} share of its width @param {string} text @param {string} [earlier]
 */
export function fillMeter(meter, share, text, earlier = "") {
  one(".bar", meter).style.width = `${100 * share || 0}%`;
  one(".value", meter).textContent = Number.isNaN(share) ? "–" : text;
  const was = meter.querySelector(".was");
  if (was) was.textContent = earlier && earlier !== text ? `${earlier} →` : "";
}

/** @param {string} name @param {string} label */
export function newMeter(name, label) {
  const parts = ["bar", "name", "was", "value"].map((part) => element("span", part, part === "name" ? label : ""));
  return element(name, "meter", ...parts);
}
