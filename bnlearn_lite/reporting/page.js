// The page's behaviour. Names are read from the page and written back only as text.

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// As text.py's: a tiny chance never looks like zero, nor a near certainty like one.
function chance(p) {
  if (p === 0 || p === 1) return String(p);
  if (p < 1e-4) return p.toExponential(1).replace(/-(\d)$/, "-0$1");
  return p >= 0.99995 ? ">0.9999" : p.toFixed(4);
}

function chanceFromLog(log) {
  return log > -700 ? chance(Math.min(1, Math.exp(log))) : `about 1e${Math.round(log / Math.LN10)}`;
}

// NaN stands for no answer.
function showChance(meter, p) {
  meter.dataset.p = p;
  meter.querySelector(".bar").style.width = `${100 * p || 0}%`;
  meter.querySelector(".value").textContent = Number.isNaN(p) ? "–" : chance(p);
}

function takeEvidence(plans) {
  const networks = plans.filter((plan) => !plan.findings), tuned = plans.filter((plan) => plan.findings);
  const cards = all(".card").sort((a, b) => a.dataset.variable - b.dataset.variable);
  const states = cards.map((card) => all("button", card));
  const sizes = states.map((buttons) => buttons.length);
  const target = cards.findIndex((card) => "target" in card.dataset);
  const history = [new Map()];
  const nameIn = (element) => element.querySelector(".name").textContent;
  const words = ([variable, state]) => `${nameIn(cards[variable])} = ${nameIn(states[variable][state])}`;

  function change(findings) {
    history.push(findings);
    draw();
  }

  function toggle(variable, state) {
    const findings = new Map(history.at(-1));
    if (findings.get(variable) === state) findings.delete(variable);
    else findings.set(variable, state);
    change(findings);
  }

  function chip(finding) {
    const button = document.createElement("button");
    button.textContent = `${words(finding)} ×`;
    button.ariaLabel = `Remove ${words(finding)}`;
    button.onclick = () => {
      toggle(...finding);
      byId("undo").focus();
    };
    return button;
  }

  function explain(findings) {
    const clash = [...conflict(networks, findings)].map(words);
    const cause = clash.length > 1 ? `${clash.join(" and ")} never hold together` : `${clash[0]} never holds`;
    return `Impossible evidence: under this model, ${cause}. Undo, or remove a finding.`;
  }

  // A classifier's answer stays in sight, wherever its card may be.
  function prediction({ marginals }) {
    if (target < 0 || history.at(-1).has(target)) return "";
    const top = Math.max(...marginals[target]), best = marginals[target].findIndex((p) => p >= top * (1 - 1e-12));
    return ` Prediction: ${words([target, best])} (${chance(top)}).`;
  }

  function draw() {
    const findings = history.at(-1), answer = infer(networks, sizes, findings);
    if (answer && findings.size >= tuned[0]?.findings && !findings.has(target)) {
      answer.marginals[target] = infer(tuned, sizes, findings).marginals[target];
    }
    cards.forEach((card, variable) => {
      card.classList.toggle("given", findings.has(variable));
      states[variable].forEach((button, state) => {
        button.ariaPressed = findings.get(variable) === state;
        showChance(button, answer ? answer.marginals[variable][state] : NaN);
      });
    });
    const weights = new Map(networks.map(({ member }, k) => [member, answer?.weights[k]]));
    for (const row of all("[data-member]")) {
      showChance(row.lastElementChild, answer ? (weights.get(Number(row.dataset.member)) ?? 0) : NaN);
    }
    byId("findings").replaceChildren(...[...findings].map(chip));
    byId("evidence").classList.toggle("impossible", !answer);
    // Not `disabled`, which would take the focus from a keyboard's user.
    byId("undo").ariaDisabled = history.length === 1;
    byId("clear").ariaDisabled = !findings.size;
    if (!answer) byId("status").textContent = explain(findings);
    else if (!findings.size) byId("status").textContent = `No evidence is set.${prediction(answer)}`;
    else {
      const likelihood = `Probability of this evidence: ${chanceFromLog(answer.logEvidence)}.`;
      byId("status").textContent = likelihood + prediction(answer);
    }
  }

  states.forEach((buttons, variable) => buttons.forEach((b, state) => (b.onclick = () => toggle(variable, state))));
  byId("clear").onclick = () => history.at(-1).size && change(new Map());
  byId("undo").onclick = () => history.length > 1 && history.pop() && draw();
  draw();
}

// The graph shrinks to fit while it stays legible, and then scrolls. Where even that is poor, cards take its place.
function offerGraph(board, button) {
  const LEGIBLE = 0.7, PAPER = { width: 680, height: 770, legible: 0.45 };
  const { width, height } = board.querySelector("svg").viewBox.baseVal;
  const room = () => board.parentElement.clientWidth - 4;
  let wanted = room() >= Math.min(700, LEGIBLE * width);

  function arrange(drawn, zoom) {
    board.classList.toggle("drawn", drawn);
    board.style.zoom = drawn ? Math.min(1.25, zoom) : 1;
    button.textContent = drawn ? "Show as cards" : "Show as a graph";
  }

  const onScreen = () => matchMedia("print").matches || arrange(wanted, Math.max(LEGIBLE, room() / width));

  function present() {
    onScreen();
    board.parentElement.scrollLeft = (board.parentElement.scrollWidth - room()) / 2;
  }

  const onPaper = Math.min(1, PAPER.width / width, PAPER.height / height);
  button.onclick = () => {
    wanted = !wanted;
    present();
  };
  addEventListener("resize", onScreen);
  addEventListener("beforeprint", () => arrange(onPaper >= PAPER.legible, onPaper));
  addEventListener("afterprint", onScreen);
  matchMedia("print").onchange = onScreen;
  present();
}

let folded = [];
addEventListener("beforeprint", () => (folded = all("details:not([open])")).forEach((part) => (part.open = true)));
addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)));

if (byId("view")) offerGraph(byId("board"), byId("view"));
if (byId("program")) takeEvidence(JSON.parse(byId("program").textContent));
